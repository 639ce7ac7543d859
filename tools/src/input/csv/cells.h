/* The grammar of CSV: where cells and records end, and what a cell holds. A quotation mark opens a
 * quoted cell only at the start of one. Elsewhere it is text, as in 5" disk. */
#ifndef TOOLS_INPUT_CSV_CELLS_H
#define TOOLS_INPUT_CSV_CELLS_H

#include <mmbits/keys.h>

/* The likeliest first. */
#define CSV_DELIMITERS ",;\t"

struct csv_dialect {
    char delimiter; /* Zero, while the header is being sought: any of CSV_DELIMITERS. */
    bool exact;     /* Spaces and tabs around a cell are part of it. */
    bool unquoted;  /* A quotation mark is always text. */
};

/* Zero it at the start of a record. It may be resumed once more text has come. */
struct csv_scan {
    size_t scanned;
    size_t closed;     /* Just past the mark that closed the last quoted cell, or zero. */
    uint32_t newlines; /* Within quoted cells. */
    bool inside;       /* Of a quoted cell. */
    bool stray;        /* Text has followed a closing mark. */

    /* Only next_cell sets these. */
    bool holds_cr;   /* A carriage return is neither quoted nor part of the line ending. */
    bool ended;      /* The record has no more cells. */
    bool terminated; /* By a newline. */
};

/* Moves past the next newline that is not quoted and returns its offset there, or else zero. */
size_t next_record_end(struct csv_scan *scan, struct csv_dialect dialect, const char *text,
                       size_t size);

/* The same for the last such newline. */
size_t last_record_end(struct csv_scan *scan, struct csv_dialect dialect, const char *text,
                       size_t size);

struct cell {
    mmb_key text; /* Without its padding and outer quotes. */
    bool quoted;  /* So it may need unescape_cell. */
};

/* Takes the next cell of the record that starts the text. False after the last. */
bool next_cell(struct csv_scan *scan, struct csv_dialect dialect, const char *text, size_t size,
               struct cell *cell);

/* What the cell holds: its own text, or a copy in `buffer`, which needs room for that. Unless the
 * dialect is exact a CRLF becomes a newline, so that a file's line endings change no key. */
mmb_key unescape_cell(struct csv_dialect dialect, struct cell cell, char *buffer);

/* A record less its byte order mark and its line ending. */
mmb_key record_body(const char *record, size_t size);

#endif
