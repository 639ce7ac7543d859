/* Laying a range of values out in rows of cells, so that rows and cells start at round values. */
#ifndef TOOLS_OUTPUT_GRID_H
#define TOOLS_OUTPUT_GRID_H

#include <mmbits/keys.h>

#define GRID_MAX_ROWS 16
#define GRID_MAX_COLUMNS 256

struct grid {
    mmb_range view;
    int64_t origin;     /* Where the first row starts, at or before the view. */
    uint64_t cell_size; /* In values. */
    size_t rows;
    size_t columns;
    size_t tick; /* Columns between the marks of the axis. */
};

/* The finest grid for a view of 1 to 2^60 values, in at most `room` columns but at least 4. Round
 * means a power of two for addresses, and otherwise 1, 2 or 5 times a power of ten. */
struct grid grid_for(mmb_range view, mmb_key_rule rule, size_t room);

int64_t grid_row_start(const struct grid *grid, size_t row);

/* The part of the view that is in a cell; it may be empty. */
mmb_range grid_cell(const struct grid *grid, size_t row, size_t column);

#endif
