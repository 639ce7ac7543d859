#include "input/csv/records.h"

#include "input/scan.h"

#include <stdlib.h>
#include <sys/param.h>

#define LEAST_UNESCAPED_CAPACITY ((size_t)32 << 10)

struct row {
    struct csv_scan scan;
    mmb_key body;
    size_t cells;
    size_t last_filled; /* From 1. */
    struct cell key;    /* Empty if it has none. */
};

void records_start(struct record_splitter *splitter, const struct csv_layout *layout,
                   const char *text, size_t size)
{
    *splitter = (struct record_splitter){.layout = layout, .cursor = text, .end = text + size};
}

/* Unescapes a quoted cell into the store. That may move only while no key of the batch is in it, so
 * this is false if the batch must end first. */
static bool unescape_key(struct record_splitter *splitter, struct cell cell, mmb_key *key)
{
    if (cell.text.size > splitter->unescaped_capacity - splitter->unescaped_size) {
        if (splitter->unescaped_size)
            return false;
        free(splitter->unescaped);
        splitter->unescaped_capacity = MAX(cell.text.size, LEAST_UNESCAPED_CAPACITY);
        splitter->unescaped = malloc(splitter->unescaped_capacity);
        splitter->out_of_memory = !splitter->unescaped;
        if (splitter->out_of_memory)
            return false;
    }

    char *room = splitter->unescaped + splitter->unescaped_size;
    *key = unescape_cell(splitter->layout->dialect, cell, room);
    if (key->data == room)
        splitter->unescaped_size += key->size;
    return true;
}

static struct row read_row(const struct csv_layout *layout, const char *start, size_t size)
{
    struct row row = {0};

    for (struct cell cell; next_cell(&row.scan, layout->dialect, start, size, &cell);) {
        const bool is_key = row.cells++ == layout->column;
        if (!(layout->dialect.exact ? cell.text : trim_blanks(cell.text)).size)
            continue;
        row.last_filled = row.cells;
        if (is_key)
            row.key = cell;
    }
    if (layout->directives && (is_word(row.key.text, "-") || is_word(row.key.text, "(empty)")))
        row.key = (struct cell){0};
    row.body = record_body(start, row.scan.scanned);
    return row;
}

/* As where cat has joined two files. In a lone column, the name could as well be a key. */
static bool repeats_header(const struct csv_layout *layout, mmb_key body)
{
    return body.size == layout->header_size && (layout->named > 1 || layout->directives) &&
           memcmp(body.data, layout->header_front, MIN(body.size, HEADER_FRONT_SIZE)) == 0;
}

static enum line_flaw judge(const struct csv_layout *layout, const struct row *row)
{
    const struct csv_scan *scan = &row->scan;

    /* Where a quoted cell has run over the end of a line and gone wrong, nothing says which of the
     * following lines are records. */
    if (scan->inside || (scan->stray && scan->newlines))
        return LINE_OPEN_QUOTE;
    if (layout->directives && starts_with(row->body, FIELDS_DIRECTIVE))
        return LINE_OTHER_HEADER;
    if (scan->stray || scan->holds_cr)
        return scan->stray ? LINE_STRAY_QUOTE : LINE_HOLDS_CR;
    if (!row->last_filled)
        return LINE_SOUND;

    /* A surplus field may be half of 1,234, and a missing one may have shifted the rest. A lone
     * name with filled cells to its right was a title, not the header. */
    if (row->cells > layout->width || (layout->named == 1 && row->last_filled > 1))
        return LINE_TOO_WIDE;
    return row->cells < layout->named ? LINE_TOO_NARROW : LINE_SOUND;
}

static bool is_passed_over(const struct csv_layout *layout, const struct row *row,
                           enum line_flaw flaw)
{
    if (flaw == LINE_OPEN_QUOTE)
        return false;
    if ((flaw == LINE_SOUND && !row->last_filled) || repeats_header(layout, row->body))
        return true;
    if (flaw == LINE_OTHER_HEADER || !starts_with(row->body, "#"))
        return false;
    /* In CSV, a whole row that starts with # is data, such as "#12,alice". */
    return layout->directives ||
           (layout->comments && (flaw == LINE_TOO_NARROW || layout->named == 1));
}

/* Takes the next record, which must exist. False if the batch must end first, or with it. */
static bool add_record(struct record_splitter *splitter, struct batch *batch)
{
    const struct csv_layout *layout = splitter->layout;
    const char *start = splitter->cursor;
    const struct row row = read_row(layout, start, (size_t)(splitter->end - start));
    const char *end = start + row.scan.scanned;
    const enum line_flaw flaw = judge(layout, &row);
    const bool kept = !is_passed_over(layout, &row, flaw);
    const bool is_last = kept && cannot_be_skipped(flaw);

    if (is_last && batch->line_count)
        return false;
    if (kept && flaw == LINE_SOUND && row.key.text.size) {
        mmb_key key = row.key.text;
        if (row.key.quoted && !unescape_key(splitter, row.key, &key))
            return false;
        batch->keys[batch->key_count++] = key;
    }
    if (kept)
        batch_add_line(batch, (struct line){.text = row.body.data,
                                            .size = (uint32_t)(end - (const char *)row.body.data),
                                            .index = splitter->newline_count,
                                            .flaw = (uint8_t)flaw});
    splitter->cursor = end;
    splitter->newline_count += row.scan.newlines + row.scan.terminated;
    return !is_last;
}

bool records_next(struct record_splitter *splitter, struct batch *batch)
{
    batch_clear(batch);
    splitter->unescaped_size = 0;
    while (splitter->cursor < splitter->end && batch_has_room(batch) && add_record(splitter, batch))
        continue;
    return batch->line_count && !splitter->out_of_memory;
}

void records_end(struct record_splitter *splitter)
{
    free(splitter->unescaped);
    splitter->unescaped = NULL;
}
