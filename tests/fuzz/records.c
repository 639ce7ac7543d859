/* Seeks the header of CSV or of a log and splits the records below it as the command does, and
 * compares them with a model that reads a byte at a time. The input is a key rule, a delimiter, a
 * number of repeats, the size of a read, and the text. The column is called "k". */
#include "fuzz.h"
#include "input/csv/header.h"
#include "input/scan.h"

#include <sys/param.h>

enum state {
    BEFORE_CELL,
    UNQUOTED,
    QUOTED,
    AFTER_MARK,
    AFTER_PADDING,
};

struct model {
    const struct csv_layout *layout;
    mmb_key header;
    const char *start; /* Past any byte order mark. */
    const char *end;
    uint32_t newlines;
    bool ended;

    enum state state;
    bool quoted; /* The cell. */
    bool stray;
    bool holds_cr;
    size_t cells;
    size_t last_filled;
    char *cell;
    size_t cell_size;
    char *key;
    size_t key_size;
};

static bool is_padding(struct csv_dialect dialect, char c)
{
    return !dialect.exact && (c == ' ' || c == '\t') && c != dialect.delimiter;
}

static void end_cell(struct model *model)
{
    mmb_key cell = {model->cell, model->cell_size};

    while (!model->quoted && cell.size &&
           is_padding(model->layout->dialect, model->cell[cell.size - 1]))
        cell.size--;
    const bool unset =
        model->layout->directives && (is_word(cell, "-") || is_word(cell, "(empty)"));

    if ((model->layout->dialect.exact ? cell : trim_blanks(cell)).size) {
        model->last_filled = model->cells + 1;
        if (model->cells == model->layout->column && !unset)
            memcpy(model->key, cell.data, model->key_size = cell.size);
    }
    model->cells++;
    model->cell_size = 0;
    model->quoted = false;
    model->state = BEFORE_CELL;
}

static void take_quoted(struct model *model, const char *at)
{
    model->newlines += *at == '\n';
    if (*at == '\n' && at[-1] == '\r' && !model->layout->dialect.exact)
        model->cell_size--;
    if (*at == '"')
        model->state = AFTER_MARK;
    else
        model->cell[model->cell_size++] = *at;
}

static void take_unquoted(struct model *model, char c)
{
    const struct csv_dialect dialect = model->layout->dialect;
    const bool closed = model->state == AFTER_MARK || model->state == AFTER_PADDING;

    if (c == dialect.delimiter) {
        end_cell(model);
    } else if (c == '"' && !dialect.unquoted &&
               (model->state == BEFORE_CELL || model->state == AFTER_MARK)) {
        if (closed)
            model->cell[model->cell_size++] = c;
        model->state = QUOTED;
        model->quoted = true;
    } else if (is_padding(dialect, c) && model->state != UNQUOTED) {
        model->state = closed ? AFTER_PADDING : BEFORE_CELL;
    } else {
        model->stray |= closed && c != '\r';
        model->holds_cr |= c == '\r';
        model->cell[model->cell_size++] = c;
        model->state = UNQUOTED;
    }
}

static bool is_line_ending(const char *at, const char *end)
{
    while (at < end && *at == '\r')
        at++;
    return at == end || *at == '\n';
}

static void model_record(struct model *model, const char *at, const char *end)
{
    *model = (struct model){
        .layout = model->layout, .header = model->header, .cell = model->cell, .key = model->key};
    for (model->start = at = skip_byte_order_mark(at, end); at < end && !model->ended; at++) {
        if (model->state == QUOTED)
            take_quoted(model, at);
        else if (!is_line_ending(at, end))
            take_unquoted(model, *at);
        else
            model->ended = *at == '\n';
    }
    model->end = at;
    if (model->state != QUOTED)
        end_cell(model);
}

static enum line_flaw model_flaw(const struct model *model)
{
    const struct csv_layout *layout = model->layout;

    if (model->state == QUOTED || (model->stray && model->newlines))
        return LINE_OPEN_QUOTE;
    if (layout->directives && starts_with(key_between(model->start, model->end), "#fields"))
        return LINE_OTHER_HEADER;
    if (model->stray || model->holds_cr)
        return model->stray ? LINE_STRAY_QUOTE : LINE_HOLDS_CR;
    if (!model->last_filled)
        return LINE_SOUND;
    if (model->cells > layout->width || (layout->named == 1 && model->last_filled > 1))
        return LINE_TOO_WIDE;
    return model->cells < layout->named ? LINE_TOO_NARROW : LINE_SOUND;
}

static bool is_header(const struct model *model)
{
    const size_t size = model->header.size;

    return (model->layout->named > 1 || model->layout->directives) &&
           size <= (size_t)(model->end - model->start) &&
           memcmp(model->start, model->header.data, MIN(size, HEADER_FRONT_SIZE)) == 0 &&
           !is_line_ending(model->start + size - 1, model->end) &&
           is_line_ending(model->start + size, model->end);
}

static bool is_kept(const struct model *model, enum line_flaw flaw)
{
    const struct csv_layout *layout = model->layout;

    if (flaw == LINE_OPEN_QUOTE)
        return true;
    if ((flaw == LINE_SOUND && !model->last_filled) || is_header(model))
        return false;
    if (*model->start != '#' || flaw == LINE_OTHER_HEADER)
        return true;
    if (layout->directives)
        return false;
    return !layout->comments || (flaw != LINE_TOO_NARROW && layout->named > 1);
}

static void compare_line(const struct model *model, const struct batch *batch, size_t index)
{
    const struct line *line = &batch->lines[index];
    const size_t first_key = index ? line[-1].key_end : 0;
    const bool has_key = line->flaw == LINE_SOUND && model->key_size;

    REQUIRE(line->text == model->start && line->text + line->size == model->end);
    REQUIRE(line->flaw == model_flaw(model) && line->key_end == first_key + has_key);
    REQUIRE(line->flaw == LINE_SOUND || batch->flawed);
    REQUIRE((line->flaw != LINE_OPEN_QUOTE && line->flaw != LINE_OTHER_HEADER) ||
            batch->line_count == 1);
    if (!has_key)
        return;

    mmb_key key = batch->keys[first_key];
    mmb_key expected = {model->key, model->key_size};
    if (!model->layout->dialect.exact) {
        key = trim_blanks(key);
        expected = trim_blanks(expected);
    }
    REQUIRE(same_bytes(key, expected));
}

/* The text arrives in reads of that size, and the record must end at the same place. */
static void check_cutting(const struct model *model, const char *text, const char *end, size_t step)
{
    struct csv_scan scan = {0};
    size_t record_size = (size_t)((model->ended ? model->end : end) - text);
    size_t found = 0;

    for (size_t size = 0; size < record_size;) {
        REQUIRE(!found);
        size = MIN(size + step, record_size);
        found = last_record_end(&scan, model->layout->dialect, text, size);
    }
    REQUIRE(found == (model->ended ? record_size : 0));
}

static void check_records(const struct csv_layout *layout, mmb_key header, const char *at,
                          const char *end, size_t step)
{
    static struct batch batch;
    const size_t size = (size_t)(end - at);
    struct model model = {
        .layout = layout, .header = header, .cell = malloc(size + 1), .key = malloc(size + 1)};
    struct record_splitter splitter;
    uint32_t newlines = 0;
    size_t index = 0;

    REQUIRE(model.cell && model.key);
    records_start(&splitter, layout, at, size);
    for (batch.line_count = 0; at < end; at = model.end) {
        model_record(&model, at, end);
        check_cutting(&model, at, end, step);
        if (is_kept(&model, model_flaw(&model))) {
            if (index == batch.line_count) {
                REQUIRE(records_next(&splitter, &batch));
                index = 0;
            }
            REQUIRE(batch.lines[index].index == newlines);
            compare_line(&model, &batch, index++);
        }
        newlines += model.newlines + model.ended;
    }
    REQUIRE(index == batch.line_count && !records_next(&splitter, &batch));
    REQUIRE(splitter.newline_count == newlines);
    records_end(&splitter);
    free(model.cell);
    free(model.key);
}

/* `named_delimiter` is that of the options or of a sep= line, if there is one. */
static void check_layout(const struct csv_layout *layout, mmb_key header, char named_delimiter)
{
    const bool is_zeek = starts_with(header, "#fields\t");
    const bool is_w3c = starts_with(header, "#Fields: ");

    REQUIRE(layout->column < layout->named && layout->named <= layout->width);
    REQUIRE(layout->directives == (is_zeek || is_w3c) && layout->dialect.unquoted == is_zeek);
    if (named_delimiter)
        REQUIRE(layout->dialect.delimiter == named_delimiter);
    else if (layout->directives)
        REQUIRE(layout->dialect.delimiter == (is_zeek ? '\t' : ' '));
}

static void check_input(const struct syntax *syntax, const char *at, const char *end, size_t step)
{
    struct header_search search;
    struct csv_layout layout;
    enum header_verdict verdict = HEADER_LATER;
    mmb_key header = {0};

    header_search_start(&search, "k", syntax);
    while (verdict == HEADER_LATER && at < end) {
        struct csv_scan scan = {0};
        next_record_end(&scan, search.dialect, at, (size_t)(end - at));
        verdict = header_search_offer(&search, at, scan.scanned, &layout);
        header = record_body(at, scan.scanned);
        at += scan.scanned;
    }
    if (verdict == HEADER_FOUND) {
        check_layout(&layout, header, search.dialect.delimiter);
        check_records(&layout, header, at, end, step);
    } else if (verdict == HEADER_FAILED || !header_search_end(&search)) {
        REQUIRE(*search.failure);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char delimiters[] = "\0,;\t| ";
    struct choices choices = {data, size};
    const mmb_key_rule rule = MMB_KEYS_TEXT + choose_byte(&choices) % 3;
    const char delimiter = delimiters[choose_byte(&choices) % (sizeof delimiters - 1)];
    const uint8_t repeats = choose_byte(&choices);
    const size_t step = 1 + (size_t)choose_byte(&choices);
    size_t text_size;
    char *text = repeat_rest(choices, repeats, &text_size);

    const struct syntax syntax = syntax_for(FOR_STORING, rule, &(struct fields){0}, delimiter);
    check_input(&syntax, text, text + text_size, step);
    free(text);
    return 0;
}
