#include "input/csv/records.h"

#include <sys/param.h>

#define LEAST_UNQUOTED_CAPACITY ((size_t)32 << 10)

struct row {
    struct record_splitter *splitter;
    bool borrowed; /* Its cells are in the parser's buffer, and not in the text. */
    size_t cells;
    size_t last_filled; /* From 1. */
    mmb_key key;
};

void records_start(struct record_splitter *splitter, struct csv_layout layout, const char *text,
                   size_t size)
{
    const char *end = text + size;
    *splitter = (struct record_splitter){
        .layout = layout,
        .cursor = text,
        .end = end,
        .next_quote = find_byte(text, end, '"'),
        .next_cr = find_byte(text, end, '\r'),
    };
}

/* The store may move only while no key of the batch is in it. */
static bool make_room(struct record_splitter *splitter, size_t size)
{
    if (size <= splitter->unquoted_capacity - splitter->unquoted_size)
        return true;
    if (splitter->unquoted_size)
        return false;

    free(splitter->unquoted);
    splitter->unquoted_capacity = MAX(size, LEAST_UNQUOTED_CAPACITY);
    splitter->unquoted = malloc(splitter->unquoted_capacity);
    splitter->out_of_memory = !splitter->unquoted;
    return splitter->unquoted;
}

/* A CRLF within a cell becomes a newline, so that a file's line endings change no key. */
static mmb_key keep_key(struct record_splitter *splitter, mmb_key cell)
{
    const char *text = cell.data;
    char *out = splitter->unquoted + splitter->unquoted_size;
    size_t size = 0;

    if (splitter->layout.dialect.exact || !memchr(text, '\r', cell.size)) {
        memcpy(out, text, cell.size);
        size = cell.size;
    } else {
        for (size_t i = 0; i < cell.size; i++)
            if (text[i] != '\r' || i + 1 == cell.size || text[i + 1] != '\n')
                out[size++] = text[i];
    }
    splitter->unquoted_size += size;
    return (mmb_key){out, size};
}

static inline void take_cell(void *context, mmb_key cell)
{
    struct row *row = context;
    const struct csv_layout *layout = &row->splitter->layout;
    const char *start = cell.data;
    const char *end = start + cell.size;
    bool is_key = row->cells++ == layout->column;

    if ((layout->dialect.exact ? start : skip_blanks(start, end)) == end)
        return;
    row->last_filled = row->cells;
    if (is_key)
        row->key = row->borrowed ? keep_key(row->splitter, cell) : cell;
}

/* Most records have nothing to unquote, and so need neither libcsv nor a copy. */
static void take_plain_cells(struct row *row, mmb_key body)
{
    const char *end = (const char *)body.data + body.size;
    const char *limit = row->splitter->end;
    const char delimiter = row->splitter->layout.dialect.delimiter;

    /* A search may run a little past the record, so as to look at many bytes at once. */
    if (limit - end > SCAN_VECTOR)
        limit = end + SCAN_VECTOR;
    for (const char *at = body.data;;) {
        const char *stop = find_separator(at, limit, delimiter);
        take_cell(row, (mmb_key){at, (size_t)(MIN(stop, end) - at)});
        if (stop >= end)
            return;
        at = stop + 1;
    }
}

/* A surplus field may be half of 1,234, and a missing one may have shifted the rest. A lone name
 * with filled cells to its right was a title, not the header. */
static enum line_flaw judge_width(const struct csv_layout *layout, const struct row *row)
{
    if (row->cells > layout->width || (layout->named == 1 && row->last_filled > 1))
        return LINE_TOO_WIDE;
    return row->cells < layout->named ? LINE_TOO_NARROW : LINE_SOUND;
}

static enum line_flaw take_cells(struct row *row, mmb_key body)
{
    struct record_splitter *splitter = row->splitter;
    const struct csv_layout *layout = &splitter->layout;

    if (row->borrowed) {
        enum cells_result result =
            read_cells(&splitter->parser, layout->dialect, body, take_cell, row);
        splitter->out_of_memory = result == CELLS_OUT_OF_MEMORY;
        if (result != CELLS_READ)
            return LINE_HOLDS_CR;
    } else {
        if (splitter->next_cr < (const char *)body.data + body.size)
            return LINE_HOLDS_CR;
        take_plain_cells(row, body);
    }
    return row->last_filled ? judge_width(layout, row) : LINE_SOUND;
}

/* A whole row that starts with # is data, such as "#12,alice". */
static bool is_comment(const struct csv_layout *layout, mmb_key body, enum line_flaw flaw)
{
    return layout->comments && flaw != LINE_OPEN_QUOTE && body.size &&
           *(const char *)body.data == '#' && (flaw == LINE_TOO_NARROW || layout->named == 1);
}

/* As where cat has joined two files. In a lone column, the name could as well be a key. */
static bool repeats_header(const struct csv_layout *layout, mmb_key body)
{
    return body.size == layout->header_size && layout->named > 1 &&
           memcmp(body.data, layout->header_front, MIN(body.size, HEADER_FRONT_SIZE)) == 0;
}

/* Where a quoted field has run over the end of a line and gone wrong, nothing says which of the
 * following lines are records. */
static enum line_flaw judge_quoting(const struct quoting *quoting)
{
    if (quoting->inside || (quoting->stray && quoting->newlines))
        return LINE_OPEN_QUOTE;
    return quoting->stray ? LINE_STRAY_QUOTE : LINE_SOUND;
}

static void move_past(struct record_splitter *splitter, const char *record_end, uint32_t newlines)
{
    splitter->cursor = record_end;
    splitter->newline_count += newlines;
    if (splitter->next_quote < record_end)
        splitter->next_quote = find_separator(record_end, splitter->end, '"');
    if (splitter->next_cr < record_end)
        splitter->next_cr = find_separator(record_end, splitter->end, '\r');
}

/* Takes the next record, which must exist. False if the batch must end first, or with it. */
static bool add_record(struct record_splitter *splitter, struct batch *batch)
{
    const char *start = splitter->cursor;
    const char *newline = find_separator(start, splitter->end, '\n');
    const size_t left = (size_t)(splitter->end - start);
    struct row row = {.splitter = splitter, .borrowed = splitter->next_quote < newline};
    struct quoting quoting = {.scanned = MIN((size_t)(newline - start) + 1, left)};
    bool ended = newline < splitter->end;

    if (row.borrowed) {
        quoting.scanned = 0;
        ended = next_record_end(&quoting, splitter->layout.dialect, start, left);
    }
    const char *end = start + quoting.scanned;
    const mmb_key body = record_body(start, quoting.scanned);
    enum line_flaw flaw = judge_quoting(&quoting);

    if (flaw == LINE_OPEN_QUOTE && batch->line_count)
        return false;
    if (flaw == LINE_SOUND && row.borrowed && !make_room(splitter, body.size))
        return false;
    if (flaw == LINE_SOUND && !repeats_header(&splitter->layout, body))
        flaw = take_cells(&row, body);

    if ((flaw != LINE_SOUND || row.last_filled) && !is_comment(&splitter->layout, body, flaw)) {
        if (flaw == LINE_SOUND && row.key.size)
            batch->keys[batch->key_count++] = row.key;
        batch->flawed |= flaw != LINE_SOUND;
        batch->lines[batch->line_count++] = (struct line){
            .text = body.data,
            .size = (uint32_t)(end - (const char *)body.data),
            .index = splitter->newline_count,
            .key_end = (uint16_t)batch->key_count,
            .flaw = (uint8_t)flaw,
        };
    }
    move_past(splitter, end, quoting.newlines + ended);
    return flaw != LINE_OPEN_QUOTE && !splitter->out_of_memory;
}

bool records_next(struct record_splitter *splitter, struct batch *batch)
{
    batch->line_count = 0;
    batch->key_count = 0;
    batch->flawed = false;

    while (!batch->line_count && splitter->cursor < splitter->end && !splitter->out_of_memory) {
        splitter->unquoted_size = 0;
        while (add_record(splitter, batch) && splitter->cursor < splitter->end &&
               batch->line_count < BATCH_SIZE)
            continue;
    }
    return batch->line_count && !splitter->out_of_memory;
}

void records_end(struct record_splitter *splitter)
{
    csv_free(&splitter->parser);
    free(splitter->unquoted);
    splitter->unquoted = NULL;
}
