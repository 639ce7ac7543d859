/* Sniffs and splits text as the command does, compares the result with a plain model, and parses
 * the keys. The input is a key rule, a field, a delimiter, a number of repeats, and the text. */
#include "fuzz.h"
#include "input/sniff.h"
#include "key_checks.h"
#include "line_model.h"

enum {
    MOST_KEYS_PARSED = 8,
};

struct comparison {
    mmb_key_rule rule;
    struct syntax format;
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
        model->line = model_line(model->format, model->next, model->end, model->keys);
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
            check_key(model->rule, keys[i]);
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

static void check_splitting(mmb_key_rule rule, struct syntax format, const char *text, size_t size)
{
    static struct batch batch;
    struct comparison model = {.rule = rule, .format = format, .next = text, .end = text + size};
    model.keys = malloc((size + 1) * sizeof *model.keys);
    REQUIRE(model.keys);

    struct splitter splitter;
    splitter_start(&splitter, &format, (struct line_context){0}, text, size);
    while (splitter_next(&splitter, &batch))
        compare_batch(&model, &batch);
    REQUIRE(!model.continues && !advance_model(&model));
    REQUIRE(splitter.newline_count == model.lines_seen - (size > 0 && text[size - 1] != '\n'));
    free(model.keys);
}

static struct syntax choose_format(mmb_key_rule rule, struct choices *choices)
{
    static const uint32_t fields[] = {0, UINT32_MAX, 1, 2, 3, 7, 600, UINT32_MAX - 1};
    const uint32_t field = fields[choose_byte(choices) % (sizeof fields / sizeof *fields)];
    char delimiter = (char)choose_byte(choices);
    /* The command refuses these. */
    if (!field || delimiter == '\n' || delimiter == '\r')
        delimiter = 0;
    const struct fields chosen = {field == UINT32_MAX, field && field < UINT32_MAX, {field}};
    return syntax_for(FOR_STORING, rule, &chosen, delimiter);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct choices choices = {data, size};
    const mmb_key_rule rule = MMB_KEYS_TEXT + choose_byte(&choices) % 5;
    const struct syntax format = choose_format(rule, &choices);
    const uint8_t repeats = choose_byte(&choices);
    size_t text_size;
    char *text = repeat_rest(choices, repeats, &text_size);

    check_sniffing(text, text_size);
    /* The model has neither semicolons, nor ranges, nor stray carriage returns. */
    if (!memchr(text, ';', text_size) && format.delimiter != '#' &&
        !(format.fields.count && (memchr(text, '\r', text_size) || memchr(text, '-', text_size))))
        check_splitting(rule, format, text, text_size);
    free(text);
    return 0;
}
