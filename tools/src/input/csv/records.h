/* Splitting CSV text into records and keys, as split.h does lines. */
#ifndef TOOLS_INPUT_RECORDS_H
#define TOOLS_INPUT_RECORDS_H

#include "input/csv/cells.h"
#include "input/lines/split.h"

/* A longer header is known by its size and this much of it, so that a layout owns no memory. */
#define HEADER_FRONT_SIZE 1024

/* What the header says of an input's rows. */
struct csv_layout {
    struct csv_dialect dialect;
    bool comments;      /* A row that starts with # and is not as the header says is one. */
    size_t column;      /* From 0. */
    size_t named;       /* The columns up to the last that has a name. A row needs them all. */
    size_t width;       /* The columns, and so the most that a row may have. */
    size_t header_size; /* Of its body. */
    char header_front[HEADER_FRONT_SIZE];
};

struct record_splitter {
    struct csv_layout layout;
    const char *cursor; /* The start of the next record. */
    const char *end;
    uint32_t newline_count; /* So far. */
    bool out_of_memory;

    /* The next of each at or after the last record, so that those without them cost no search. */
    const char *next_quote;
    const char *next_cr;

    struct csv_parser parser;
    /* The batch's keys that are not in the text as they stand. */
    char *unquoted;
    size_t unquoted_size;
    size_t unquoted_capacity;
};

/* The text must start with a record, and `size` must be below 4 GiB. */
void records_start(struct record_splitter *splitter, struct csv_layout layout, const char *text,
                   size_t size);

/* Fills the batch, which lasts until the next call. Each of its lines is a whole record. One with
 * LINE_OPEN_QUOTE is alone in its batch. False if no records are left, or no memory. */
bool records_next(struct record_splitter *splitter, struct batch *batch);

void records_end(struct record_splitter *splitter);

#endif
