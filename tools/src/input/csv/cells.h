/* The cells of one CSV record. */
#ifndef TOOLS_INPUT_CELLS_H
#define TOOLS_INPUT_CELLS_H

#include "input/csv/quoting.h"

#include <csv.h>
#include <mmbits/keys.h>

/* The cell is borrowed for the length of the call. */
typedef void cell_receiver(void *context, mmb_key cell);

enum cells_result {
    CELLS_READ,
    CELLS_HOLD_CR, /* A carriage return outside quotes: most likely many records in one. */
    CELLS_OUT_OF_MEMORY,
};

/* A record less its byte order mark and its line ending. */
mmb_key record_body(const char *record, size_t size);

/* Gives each cell of a record's body, unquoted, in turn. Its quoting must be sound. The parser is
 * only scratch space: zero it before the first call, and give it to csv_free after the last. */
enum cells_result read_cells(struct csv_parser *parser, struct csv_dialect dialect, mmb_key body,
                             cell_receiver *receive, void *context);

#endif
