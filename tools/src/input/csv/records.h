/* Splitting CSV text into records and keys. */
#ifndef TOOLS_INPUT_CSV_RECORDS_H
#define TOOLS_INPUT_CSV_RECORDS_H

#include "input/batch.h"
#include "input/csv/cells.h"

/* A longer header is known by its size and this much of it, so that a layout owns no memory. */
#define HEADER_FRONT_SIZE 1024
/* What starts the header of a Zeek log, and with a colon that of a W3C log. */
#define FIELDS_DIRECTIVE "#fields"

/* What the header says of an input's rows. */
struct csv_layout {
    struct csv_dialect dialect;
    bool comments;      /* A row that starts with # and is not as the header says is one. */
    bool directives;    /* It is a log: any row that starts with # is one, and "-" is empty. */
    size_t column;      /* From 0. */
    size_t named;       /* The columns up to the last that has a name. A row needs them all. */
    size_t width;       /* The columns, and so the most that a row may have. */
    size_t header_size; /* Of its body. */
    char header_front[HEADER_FRONT_SIZE];
};

struct record_splitter {
    const struct csv_layout *layout;
    const char *cursor; /* The start of the next record. */
    const char *end;
    uint32_t newline_count; /* So far. */
    bool out_of_memory;

    /* The batch's keys that are not in the text as they stand. */
    char *unescaped;
    size_t unescaped_size;
    size_t unescaped_capacity;
};

/* The text must start with a record, and `size` must be below 4 GiB. The layout is borrowed. */
void records_start(struct record_splitter *splitter, const struct csv_layout *layout,
                   const char *text, size_t size);

/* Fills the batch, which lasts until the next call. Each of its lines is a whole record. One that
 * cannot be skipped is alone in its batch. False if no records are left, or no memory. */
bool records_next(struct record_splitter *splitter, struct batch *batch);

void records_end(struct record_splitter *splitter);

static inline bool cannot_be_skipped(enum line_flaw flaw)
{
    return flaw == LINE_OPEN_QUOTE || flaw == LINE_OTHER_HEADER;
}

#endif
