/* Splits JSON as lines and as a document, whole and in pieces, and compares the keys with a
 * model's. The input is the paths, some flags, the size of a piece, a depth, a number of repeats,
 * and the text. */
#include "fuzz.h"
#include "input/json/split.h"
#include "input/scan.h"
#include "json_model.h"

#include <sys/param.h>

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

enum {
    ONE_KEY = 1,
    EMPTY_LAST_PIECE = 2,
    MOST_PATHS = 4,
};

struct options {
    struct json_paths paths;
    const char *model_paths[MOST_JSON_PATHS + 1];
    uint8_t flags;
    size_t piece_size;
};

/* Copies of the keys that a splitter has given, and what it said of each line of the text. */
struct outcome {
    size_t count;
    mmb_key *keys;
    uint32_t *key_lines;
    uint8_t *flaws;
    bool *listed;

    uint32_t newlines;
    uint32_t found;
    enum line_flaw fatal_flaw;
    uint32_t fatal_line;
};

static struct outcome outcome_for(mmb_key text)
{
    const size_t most = text.size + 1;
    const struct outcome outcome = {.keys = calloc(most, sizeof(mmb_key)),
                                    .key_lines = calloc(most, sizeof(uint32_t)),
                                    .flaws = calloc(most, 1),
                                    .listed = calloc(most, sizeof(bool))};

    REQUIRE(outcome.keys && outcome.key_lines && outcome.flaws && outcome.listed);
    return outcome;
}

static void release(struct outcome *outcome)
{
    for (size_t i = 0; i < outcome->count; i++)
        free((void *)outcome->keys[i].data);
    free(outcome->keys);
    free(outcome->key_lines);
    free(outcome->flaws);
    free(outcome->listed);
}

static void note_batch(struct outcome *outcome, const struct batch *batch)
{
    size_t key = 0;
    bool flawed = false;

    REQUIRE(batch->line_count <= BATCH_SIZE && batch->key_count <= BATCH_SIZE);
    for (size_t i = 0; i < batch->line_count; i++) {
        const struct line *line = &batch->lines[i];
        const uint32_t index = outcome->newlines + line->index;

        REQUIRE(!line->continues || i == batch->line_count - 1);
        REQUIRE(line->flaw == LINE_SOUND ? line->key_end >= key : line->key_end == key);
        outcome->listed[index] = true;
        outcome->flaws[index] = line->flaw;
        flawed |= line->flaw != LINE_SOUND;
        for (; key < line->key_end; key++) {
            const mmb_key given = batch->keys[key];
            REQUIRE(given.size);
            outcome->key_lines[outcome->count] = index;
            outcome->keys[outcome->count++] =
                (mmb_key){exact_copy(given.data, given.size), given.size};
        }
    }
    REQUIRE(key == batch->key_count && flawed == batch->flawed);
}

static void split_piece(struct json_splitter splitter, mmb_key piece, struct outcome *outcome)
{
    static struct batch batch;
    char *copy = exact_copy(piece.data, piece.size);

    splitter.cursor = copy;
    splitter.end = copy + piece.size;
    while (json_split(&splitter, &batch))
        note_batch(outcome, &batch);
    REQUIRE(!splitter.token_too_long && !splitter.parser->keys.count);
    REQUIRE(splitter.fatal_flaw || splitter.newline_count == count_newlines(copy, splitter.end));

    outcome->fatal_flaw = splitter.fatal_flaw;
    outcome->fatal_line = outcome->newlines + splitter.unfinished.index;
    outcome->newlines += splitter.newline_count;
    outcome->found = splitter.parser->found;
    free(copy);
}

static struct outcome split_lines(const struct options *options, mmb_key text)
{
    struct json_parser parser = {.paths = &options->paths};
    struct outcome outcome = outcome_for(text);

    split_piece((struct json_splitter){.parser = &parser, .one_key = options->flags & ONE_KEY},
                text, &outcome);
    REQUIRE(!outcome.fatal_flaw);
    json_parser_end(&parser);
    return outcome;
}

static mmb_key take_line(mmb_key *rest)
{
    const char *end = end_of(*rest);
    const char *newline = find_byte(rest->data, end, '\n');
    const mmb_key line = key_between(rest->data, newline + (newline < end));

    *rest = key_between(end_of(line), end);
    return line;
}

static mmb_key without_mark(mmb_key text)
{
    return starts_with(text, BYTE_ORDER_MARK)
               ? key_between((const char *)text.data + BYTE_ORDER_MARK_SIZE, end_of(text))
               : text;
}

static void compare_keys(const struct outcome *outcome, const struct model_value *model,
                         mmb_key text)
{
    REQUIRE(outcome->count == json_array_size(model->keys) && outcome->found == model->found);
    for (size_t i = 0; i < outcome->count; i++) {
        const json_t *value = json_array_get(model->keys, i);
        const mmb_key key = outcome->keys[i];
        REQUIRE(model_spells(key, value));
        REQUIRE(json_is_string(value) || memmem(text.data, text.size, key.data, key.size));
    }
}

static void compare_line(const struct options *options, mmb_key line, const struct outcome *alone)
{
    struct model_value model = model_value(without_mark(line), options->model_paths);
    const enum line_flaw flaw = alone->flaws[0];

    REQUIRE(alone->listed[0] == (trim_blanks(without_mark(line)).size > 0));
    if (model.verdict == MODEL_NOT_JSON)
        REQUIRE(flaw == LINE_NOT_JSON || flaw == LINE_TOO_DEEP);
    if (model.verdict != MODEL_JSON)
        return;

    if (model.flaw == LINE_SOUND && options->flags & ONE_KEY && json_array_size(model.keys) > 1)
        model.flaw = LINE_HAS_SEVERAL_KEYS;
    REQUIRE(flaw == model.flaw);
    if (flaw == LINE_SOUND)
        compare_keys(alone, &model, line);
    json_decref(model.keys);
}

/* Blocks are parsed side by side, so a line must give the same alone as after any others. */
static void check_lines(const struct options *options, mmb_key text)
{
    struct outcome all = split_lines(options, text);
    size_t key = 0;

    for (uint32_t index = 0; text.size; index++) {
        const mmb_key line = take_line(&text);
        struct outcome alone = split_lines(options, line);

        compare_line(options, line, &alone);
        REQUIRE(all.listed[index] == alone.listed[0] && all.flaws[index] == alone.flaws[0]);
        for (size_t i = 0; i < alone.count; i++, key++)
            REQUIRE(key < all.count && all.key_lines[key] == index &&
                    same_bytes(all.keys[key], alone.keys[i]));
        release(&alone);
    }
    REQUIRE(key == all.count);
    release(&all);
}

static size_t longest_line(mmb_key text)
{
    size_t longest = 0;

    while (text.size) {
        const size_t size = take_line(&text).size;
        longest = MAX(longest, size);
    }
    return longest;
}

/* The reader cuts only a line that fills a block, so never within the mark that starts one. */
static mmb_key take_piece(mmb_key *rest, size_t size)
{
    const char *start = rest->data;
    const char *end = end_of(*rest);
    const char *cut = start + MIN(size, rest->size);
    const char *newline = memrchr(start, '\n', (size_t)(cut - start));
    const char *line = newline ? newline + 1 : start;

    if (cut > line && starts_with(key_between(line, end), BYTE_ORDER_MARK))
        cut = MAX(cut, line + BYTE_ORDER_MARK_SIZE);
    *rest = key_between(cut, end);
    return key_between(start, cut);
}

static struct outcome split_document(const struct options *options, mmb_key text, size_t piece_size,
                                     bool ends_empty)
{
    struct json_document document = {.parser.paths = &options->paths,
                                     .longest_token = longest_line(text)};
    struct json_splitter splitter = {.parser = &document.parser, .document = &document};
    struct outcome outcome = outcome_for(text);

    while (!splitter.ends_input && !outcome.fatal_flaw) {
        const mmb_key piece = take_piece(&text, piece_size);
        splitter.ends_input = ends_empty ? !piece.size : !text.size;
        split_piece(splitter, piece, &outcome);
    }
    json_parser_end(&document.parser);
    return outcome;
}

/* The earlier pieces of a line that fails have by then given their keys. */
static void check_pieces(const struct options *options, mmb_key text, const struct outcome *whole)
{
    const bool ends_empty = options->flags & EMPTY_LAST_PIECE;
    struct outcome cut = split_document(options, text, options->piece_size, ends_empty);

    REQUIRE(!cut.fatal_flaw == !whole->fatal_flaw);
    if (whole->fatal_flaw)
        REQUIRE(cut.count >= whole->count && (cut.fatal_line == whole->fatal_line ||
                                              (ends_empty && cut.fatal_line == whole->newlines)));
    else
        REQUIRE(cut.count == whole->count && cut.found == whole->found);
    for (size_t i = 0; i < whole->count; i++)
        REQUIRE(same_bytes(cut.keys[i], whole->keys[i]) && cut.key_lines[i] == whole->key_lines[i]);
    release(&cut);
}

static void check_opening(const struct options *options, mmb_key text, bool is_one_value)
{
    mmb_key rest = without_mark(text);
    rest = key_between(skip_blanks(rest.data, end_of(rest)), end_of(rest));
    const struct model_value first = model_value(take_line(&rest), options->model_paths);
    const bool opens = opens_json_document(text);

    if (first.verdict == MODEL_JSON)
        REQUIRE(!opens);
    else if (is_one_value)
        REQUIRE(opens);
    json_decref(first.keys);
}

static void check_document(const struct options *options, mmb_key text)
{
    struct outcome whole = split_document(options, text, text.size, false);
    const struct model_value model = model_value(without_mark(text), options->model_paths);
    const bool is_json = model.verdict == MODEL_JSON;

    /* Of two flaws, the one on the earlier line stops a document. */
    if (is_json)
        REQUIRE(whole.fatal_flaw == model.flaw ||
                (model.flaw == LINE_TOO_DEEP && whole.fatal_flaw == LINE_HOLDS_OBJECT));
    if (is_json && model.flaw == LINE_SOUND)
        compare_keys(&whole, &model, text);
    /* The reader passes over a mark at the start of any line. */
    if (model.verdict == MODEL_NOT_JSON && !memmem(text.data, text.size, "\n" BYTE_ORDER_MARK, 4))
        REQUIRE(whole.fatal_flaw);

    check_pieces(options, text, &whole);
    check_opening(options, text, is_json && model.flaw != LINE_TOO_DEEP);
    json_decref(model.keys);
    release(&whole);
}

static void choose_options(struct choices *choices, struct options *options)
{
    /* As a user writes it, and as the model takes it. */
    static const char *const paths[][2] = {
        {"a", ".a"},        {"a.b", ".a.b"}, {".b", ".b"},      {"a[].b[].c", ".a.b.c"},
        {"[].ab[]", ".ab"}, {".", ""},       {"a..b", ".a..b"}, {"\u00E9", ".\u00E9"},
    };
    const uint8_t chosen = choose_byte(choices);

    options->flags = choose_byte(choices);
    options->piece_size = 1 + (size_t)choose_byte(choices);
    for (size_t i = 0; i < (options->flags & MOST_PATHS ? MOST_JSON_PATHS : 8); i++) {
        if (!(MAX(chosen, 1) & 1U << i % 8))
            continue;
        options->model_paths[options->paths.count] = paths[i % 8][1];
        json_paths_add(&options->paths, paths[i % 8][0]);
    }
}

/* Arrays around the text take it to the limit of depth, or make one value of many repeats. */
static char *choose_text(struct choices choices, size_t *size)
{
    const uint8_t form = choose_byte(&choices);
    const uint8_t repeats = choose_byte(&choices);
    const size_t depth = form >= 0xFC ? MOST_JSON_DEPTH - form % 4U : form % 2U;
    char opening[MOST_JSON_DEPTH];
    char closing[MOST_JSON_DEPTH];
    size_t body_size;
    char *body = repeat_rest(choices, repeats, &body_size);

    body_size -= depth && body_size && body[body_size - 1] == ',';
    memset(opening, '[', sizeof opening);
    memset(closing, ']', sizeof closing);
    char *text =
        exact_join((mmb_key[]){{opening, depth}, {body, body_size}, {closing, depth}}, 3, size);
    free(body);
    return text;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct choices choices = {data, size};
    struct options options = {0};
    size_t text_size;

    choose_options(&choices, &options);
    char *text = choose_text(choices, &text_size);
    check_lines(&options, (mmb_key){text, text_size});
    check_document(&options, (mmb_key){text, text_size});
    free(text);
    return 0;
}
