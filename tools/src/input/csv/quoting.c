#include "input/csv/quoting.h"

#include "input/scan.h"

static const char *find_quote_or_newline(const char *at, const char *end)
{
    for (; end - at >= SCAN_VECTOR; at += SCAN_VECTOR) {
        scan_bytes bytes = scan_load(at);
        uint64_t mask = scan_mask((bytes == '"') | (bytes == '\n'));
        if (mask)
            return at + __builtin_ctzll(mask);
    }
    while (at < end && *at != '"' && *at != '\n')
        at++;
    return at;
}

static bool ends_field(struct csv_dialect dialect, char c)
{
    if (c == '\n')
        return true;
    return dialect.delimiter ? c == dialect.delimiter : c && strchr(CSV_DELIMITERS, c);
}

static bool starts_field(struct csv_dialect dialect, const char *text, const char *at)
{
    while (at > text && !ends_field(dialect, at[-1]) && is_padding(dialect, at[-1]))
        at--;
    if (at == text || ends_field(dialect, at[-1]))
        return true;
    if (at - text < BYTE_ORDER_MARK_SIZE)
        return false;

    const char *mark = at - BYTE_ORDER_MARK_SIZE;
    return skip_byte_order_mark(mark, at) == at && (mark == text || mark[-1] == '\n');
}

/* `at` is just past a mark within a quoted field. */
static bool may_follow_mark(struct csv_dialect dialect, const char *at, const char *end)
{
    if (at < end && *at == '"')
        return true;
    while (at < end && !ends_field(dialect, *at) && is_padding(dialect, *at))
        at++;
    return at == end || *at == '\r' || ends_field(dialect, *at);
}

size_t next_record_end(struct quoting *quoting, struct csv_dialect dialect, const char *text,
                       size_t size)
{
    const char *end = text + size;

    for (const char *at = text + quoting->scanned; (at = find_quote_or_newline(at, end)) < end;
         at++) {
        size_t offset = (size_t)(at - text);
        if (*at == '\n' && !quoting->inside) {
            quoting->scanned = offset + 1;
            return offset + 1;
        }
        if (*at == '\n') {
            quoting->newlines++;
        } else if (quoting->inside) {
            quoting->inside = false;
            quoting->closed = offset + 1;
            quoting->stray |= !may_follow_mark(dialect, at + 1, end);
        } else {
            /* A doubled mark closes the field and at once opens it again. */
            quoting->inside = offset == quoting->closed || starts_field(dialect, text, at);
        }
    }
    quoting->scanned = size;
    return 0;
}

size_t last_record_end(struct quoting *quoting, struct csv_dialect dialect, const char *text,
                       size_t size)
{
    const char *fresh = text + quoting->scanned;
    size_t fresh_size = size - quoting->scanned;
    size_t last = 0;

    if (!quoting->inside && !memchr(fresh, '"', fresh_size)) {
        const char *newline = memrchr(fresh, '\n', fresh_size);
        quoting->scanned = size;
        return newline ? (size_t)(newline + 1 - text) : 0;
    }
    for (size_t next; (next = next_record_end(quoting, dialect, text, size));)
        last = next;
    return last;
}
