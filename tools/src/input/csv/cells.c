#include "input/csv/cells.h"

#include "input/scan.h"

static inline bool is_padding(struct csv_dialect dialect, char c)
{
    return !dialect.exact && (c == ' ' || c == '\t') && c != dialect.delimiter;
}

static inline bool ends_cell(struct csv_dialect dialect, char c)
{
    if (c == '\n')
        return true;
    return dialect.delimiter ? c == dialect.delimiter : is_any_of(c, CSV_DELIMITERS);
}

static inline bool starts_cell(struct csv_dialect dialect, const char *text, const char *at)
{
    while (at > text && !ends_cell(dialect, at[-1]) && is_padding(dialect, at[-1]))
        at--;
    if (at == text || ends_cell(dialect, at[-1]))
        return true;
    if (at - text < BYTE_ORDER_MARK_SIZE)
        return false;

    const char *mark = at - BYTE_ORDER_MARK_SIZE;
    return skip_byte_order_mark(mark, at) == at && (mark == text || mark[-1] == '\n');
}

/* `at` is just past a mark within a quoted cell. */
static inline bool may_follow_mark(struct csv_dialect dialect, const char *at, const char *end)
{
    if (at < end && *at == '"')
        return true;
    while (at < end && !ends_cell(dialect, *at) && is_padding(dialect, *at))
        at++;
    return at == end || *at == '\r' || ends_cell(dialect, *at);
}

static inline const char *find_break(const char *at, const char *end, char first, char second)
{
    for (; end - at >= SCAN_VECTOR; at += SCAN_VECTOR) {
        scan_bytes bytes = scan_load(at);
        uint64_t mask =
            scan_mask((bytes == '"') | (bytes == '\n') | (bytes == (unsigned char)first) |
                      (bytes == (unsigned char)second));
        if (mask)
            return at + __builtin_ctzll(mask);
    }
    while (at < end && *at != '"' && *at != '\n' && *at != first && *at != second)
        at++;
    return at;
}

/* Moves past the next newline, `first` or `second` that is not quoted, and returns it, or else the
 * end of the text. */
__attribute__((always_inline)) static inline const char *take_break(struct csv_scan *scan,
                                                                    struct csv_dialect dialect,
                                                                    const char *text, size_t size,
                                                                    char first, char second)
{
    const char *end = text + size;

    for (const char *at = text + scan->scanned; (at = find_break(at, end, first, second)) < end;
         at++) {
        const size_t offset = (size_t)(at - text);
        if (*at != '"' && !scan->inside) {
            scan->scanned = offset + 1;
            return at;
        }
        if (*at != '"') {
            scan->newlines += *at == '\n';
        } else if (scan->inside) {
            scan->inside = false;
            scan->closed = offset + 1;
            scan->stray |= !may_follow_mark(dialect, at + 1, end);
        } else if (!dialect.unquoted) {
            /* A doubled mark closes the cell and at once opens it again. */
            scan->inside = offset == scan->closed || starts_cell(dialect, text, at);
        }
    }
    scan->scanned = size;
    return end;
}

size_t next_record_end(struct csv_scan *scan, struct csv_dialect dialect, const char *text,
                       size_t size)
{
    return take_break(scan, dialect, text, size, '\n', '\n') < text + size ? scan->scanned : 0;
}

size_t last_record_end(struct csv_scan *scan, struct csv_dialect dialect, const char *text,
                       size_t size)
{
    const char *fresh = text + scan->scanned;
    size_t fresh_size = size - scan->scanned;
    size_t last = 0;

    if (!scan->inside && !memchr(fresh, '"', fresh_size)) {
        const char *newline = memrchr(fresh, '\n', fresh_size);
        scan->scanned = size;
        return newline ? (size_t)(newline + 1 - text) : 0;
    }
    for (size_t next; (next = next_record_end(scan, dialect, text, size));)
        last = next;
    return last;
}

bool next_cell(struct csv_scan *scan, struct csv_dialect dialect, const char *text, size_t size,
               struct cell *cell)
{
    if (scan->ended)
        return false;

    const char *end = text + size;
    const size_t offset = scan->scanned;
    const char *start = offset || !size ? text + offset : skip_byte_order_mark(text, end);
    const char *cr = NULL; /* The first of those that are just before the break. */
    const char *stop;

    for (size_t from = offset;
         (stop = take_break(scan, dialect, text, size, dialect.delimiter, '\r')) < end &&
         *stop == '\r';
         from = scan->scanned) {
        scan->holds_cr |= cr && stop != text + from;
        cr = cr ? cr : stop;
    }
    scan->terminated = stop < end && *stop == '\n';
    scan->ended = stop == end || scan->terminated;
    scan->holds_cr |= cr && (!scan->ended || stop[-1] != '\r');

    stop = cr ? cr : stop;
    while (start < stop && is_padding(dialect, *start))
        start++;
    while (stop > start && is_padding(dialect, stop[-1]))
        stop--;
    cell->quoted = scan->closed > offset && stop - start >= 2;
    cell->text = key_between(start + cell->quoted, stop - cell->quoted);
    return true;
}

mmb_key unescape_cell(struct csv_dialect dialect, struct cell cell, char *buffer)
{
    const char *end = end_of(cell.text);
    char *out = buffer;

    if (!cell.quoted || find_break(cell.text.data, end, '\n', '\n') == end)
        return cell.text;
    for (const char *at = cell.text.data; at < end; at++) {
        const bool paired = at + 1 < end && ((at[0] == '"' && at[1] == '"') ||
                                             (at[0] == '\r' && at[1] == '\n' && !dialect.exact));
        at += paired;
        *out++ = *at;
    }
    return key_between(buffer, out);
}

mmb_key record_body(const char *record, size_t size)
{
    const char *end = record + size;
    const char *start = size ? skip_byte_order_mark(record, end) : record;

    if (end > start && end[-1] == '\n')
        end--;
    while (end > start && end[-1] == '\r')
        end--;
    return key_between(start, end);
}
