/* Laying a stretch of an axis out in rows of cells, so that rows and cells start at round values.
 */
#ifndef TOOLS_MAP_GRID_H
#define TOOLS_MAP_GRID_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define GRID_MAX_ROWS 16
#define GRID_MAX_COLUMNS 256

/* Both ends included, and empty if low > high. It is wide enough for 64-bit values of either sign,
 * and for the distances between them. */
struct interval {
    __int128_t low;
    __int128_t high;
};
#define EMPTY_INTERVAL ((struct interval){1, 0})

static inline bool is_empty(struct interval interval)
{
    return interval.low > interval.high;
}

static inline struct interval overlap_of(struct interval a, struct interval b)
{
    return (struct interval){a.low > b.low ? a.low : b.low, a.high < b.high ? a.high : b.high};
}

struct grid {
    struct interval view;
    __int128_t origin;  /* Where the first row starts, at or before the view. */
    uint64_t cell_size; /* In values. */
    size_t rows;
    size_t columns;
    size_t tick; /* Columns between the marks of the axis. */
};

/* The finest grid for a view of 1 to 2^64 values, in at most `room` columns but at least 4. Round
 * means a power of two if `binary`, and otherwise 1, 2 or 5 times a power of ten. */
struct grid grid_for(struct interval view, bool binary, size_t room);

/* Cells are numbered from 0, a row after another. */
__int128_t grid_cell_start(const struct grid *grid, size_t cell);

/* The part of the view that is in a cell; it may be empty. */
struct interval grid_cell(const struct grid *grid, size_t cell);

#endif
