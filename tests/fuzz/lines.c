/* Sniffs and splits text as the command does, compares the result with a plain model, and parses
 * the keys. The input is the options, what came before the text, a number of repeats, and the text.
 */
#include "fuzz.h"
#include "input/sniff.h"
#include "key_checks.h"
#include "line_model.h"

enum {
    MOST_KEYS_PARSED = 8,
};

struct comparison {
    struct model_reader reader;
    const char *next; /* The model's next line. */
    const char *end;
    uint32_t lines_seen;
    struct model_line line;
    mmb_key *keys;
    size_t keys_matched; /* Of that line. */
    bool continues;
    size_t keys_parsed;
};

static void check_sniffing(const char *text, size_t size)
{
    const char *refusal = sniff_refusal(text, size);
    REQUIRE(refusal == sniff_refusal(text, size < SNIFF_SIZE ? size : SNIFF_SIZE));

    /* A reader that waits only while it is told to learns the same as one that sees everything. */
    size_t seen = 0;
    while (seen < size && may_start_compression(text, seen))
        seen++;
    REQUIRE(sniff_compression(text, seen) == sniff_compression(text, size));
    REQUIRE(!seen || !memchr(text, '\n', seen - 1));

    /* Of printable text, only the ten bytes that open a bzip2 stream are refused. */
    size_t printable = 0;
    while (printable < size && text[printable] >= ' ' && text[printable] <= '~')
        printable++;
    REQUIRE(!refusal || printable < size || strstr(refusal, "bzip2"));
}

/* False if the model has no more lines that belong in a batch. */
static bool advance_model(struct comparison *model)
{
    while (model->next < model->end) {
        model->line = model_line(&model->reader, model->next, model->end, model->keys);
        model->next = model->line.text + model->line.size;
        model->lines_seen++;
        model->keys_matched = 0;
        if (model->line.kept)
            return true;
    }
    return false;
}

static void compare_line(struct comparison *model, const struct line *line, const mmb_key *keys,
                         size_t key_count)
{
    REQUIRE(model->continues || advance_model(model));
    REQUIRE(line->text == model->line.text && line->size == model->line.size);
    REQUIRE(line->index == model->lines_seen - 1 && line->flaw == model->line.flaw);
    REQUIRE(key_count <= model->line.key_count - model->keys_matched);

    for (size_t i = 0; i < key_count; i++) {
        const mmb_key expected = model->keys[model->keys_matched++];
        REQUIRE(keys[i].data == expected.data && keys[i].size == expected.size);
        if (model->keys_parsed++ < MOST_KEYS_PARSED)
            check_key(model->reader.options->rule, keys[i]);
    }
    model->continues = model->keys_matched < model->line.key_count;
    REQUIRE(line->continues == model->continues);
}

static void compare_batch(struct comparison *model, const struct batch *batch)
{
    REQUIRE(batch->line_count <= BATCH_SIZE && batch->key_count <= BATCH_SIZE);
    size_t first_key = 0;
    bool flawed = false;
    for (size_t i = 0; i < batch->line_count; i++) {
        const struct line *line = &batch->lines[i];
        REQUIRE(line->key_end >= first_key && (!line->continues || i == batch->line_count - 1));
        compare_line(model, line, batch->keys + first_key, line->key_end - first_key);
        first_key = line->key_end;
        flawed |= line->flaw != LINE_SOUND;
    }
    REQUIRE(first_key == batch->key_count && flawed == batch->flawed);
}

/* What the reader learns of a block without splitting it must hold wherever the block ends. */
static void check_adblock_signs(const struct syntax *syntax, const char *text, size_t size)
{
    static struct batch batch;
    bool shown = false;

    for (const char *at = text, *end = text + size, *next; at < end; at = next) {
        next = find_byte(at, end, '\n');
        next += next < end;
        const size_t line_size = (size_t)(next - at);
        char *line = exact_copy(at, line_size);
        struct splitter splitter;

        splitter_start(&splitter, syntax, (struct line_context){0}, line, line_size);
        while (splitter_next(&splitter, &batch))
            continue;
        REQUIRE(splitter.context.in_adblock_list == shows_adblock_list(line, line_size));
        shown |= splitter.context.in_adblock_list;
        REQUIRE(shown == shows_adblock_list(text, (size_t)(next - text)));
        free(line);
    }
}

static void check_splitting(const struct line_options *options, struct line_context context,
                            const char *text, size_t size)
{
    static struct batch batch;
    const struct syntax syntax = syntax_of(options);
    struct comparison model = {
        .reader = {.options = options, .context = context}, .next = text, .end = text + size};
    model.keys = malloc((size + 1) * sizeof *model.keys);
    REQUIRE(model.keys);

    struct splitter splitter;
    splitter_start(&splitter, &syntax, context, text, size);
    while (splitter_next(&splitter, &batch))
        compare_batch(&model, &batch);
    REQUIRE(!model.continues && !advance_model(&model));
    REQUIRE(splitter.newline_count == model.lines_seen - (size > 0 && text[size - 1] != '\n'));
    REQUIRE(splitter.lossy_lines == model.reader.lossy_lines);
    REQUIRE(splitter.context.in_adblock_list == model.reader.context.in_adblock_list);
    free(model.keys);

    if (syntax.selection == SELECT_HOSTS && !syntax.prints_lines)
        check_adblock_signs(&syntax, text, size);
}

/* The reader cuts a line only where each field is a key, and just before a separator. */
static bool may_resume_line(const struct syntax *syntax, const char *text, size_t size)
{
    if (!syntax->fields.all || syntax->prints_lines || !size)
        return false;
    return syntax->selection == SELECT_ADDRESSES ? is_blank(*text) || is_any_of(*text, ",;|\"")
                                                 : is_separator(*text, syntax->delimiter);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct choices choices = {data, size};
    const struct line_options options = choose_line_options(&choices);
    const struct syntax syntax = syntax_of(&options);
    const uint8_t past = choose_byte(&choices);
    const uint8_t repeats = choose_byte(&choices);
    size_t text_size;
    char *text = repeat_rest(choices, repeats, &text_size);
    const struct line_context context = {
        .in_adblock_list = past & 2 && !syntax.prints_lines,
        .mid_line = past & 1 && may_resume_line(&syntax, text, text_size),
    };

    check_sniffing(text, text_size);
    check_splitting(&options, context, text, text_size);
    free(text);
    return 0;
}
