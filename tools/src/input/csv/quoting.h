/* Where CSV records end, which libcsv does not tell. This follows libcsv's rules, but hops from one
 * quotation mark to the next: a mark opens a quoted field only at the start of a field, and
 * elsewhere in an unquoted one it is text. */
#ifndef TOOLS_INPUT_QUOTING_H
#define TOOLS_INPUT_QUOTING_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The likeliest first. */
#define CSV_DELIMITERS ",;\t"

struct csv_dialect {
    char delimiter; /* Zero, while the header is being sought: any of CSV_DELIMITERS. */
    bool exact;     /* Spaces and tabs around a field are part of it. */
};

/* Zero it at the start of a record. It may be resumed once more text has come. */
struct quoting {
    size_t scanned;
    size_t closed;     /* Just past the mark that closed the last quoted field, or zero. */
    uint32_t newlines; /* Within quoted fields. */
    bool inside;       /* Of a quoted field. */
    bool stray;        /* Text has followed a closing mark. */
};

/* Moves past the next newline that is not quoted and returns its offset there, or else zero. */
size_t next_record_end(struct quoting *quoting, struct csv_dialect dialect, const char *text,
                       size_t size);

/* The same for the last such newline. */
size_t last_record_end(struct quoting *quoting, struct csv_dialect dialect, const char *text,
                       size_t size);

/* Whether `c` is ignored around a field. */
static inline bool is_padding(struct csv_dialect dialect, char c)
{
    return !dialect.exact && (c == ' ' || c == '\t') && c != dialect.delimiter;
}

#endif
