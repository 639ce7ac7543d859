/* Drawing a grid of counts in shades, with its title, axis and legend. */
#ifndef TOOLS_MAP_PICTURE_H
#define TOOLS_MAP_PICTURE_H

#include "map/grid.h"
#include "output/format.h"

enum axis {
    AXIS_POSITIONS, /* A filter has no values, so its bits or counters stand in, from zero. */
    AXIS_INTEGERS,
    AXIS_IPV4,
    AXIS_IPV6, /* The first 64 bits. By addresses, one block would outweigh any list of hosts. */
};

struct picture {
    enum axis axis;
    const char *unit; /* What the axis counts, in the plural. */

    /* Set by picture_lay_out. */
    struct grid grid;
    size_t width;
    int margin; /* For the labels of rows. */

    uint64_t counts[GRID_MAX_ROWS * GRID_MAX_COLUMNS]; /* For the caller to fill in after that. */
};

struct short_text format_place(enum axis axis, __int128_t place);

/* Fits a view that is not empty to the terminal. */
void picture_lay_out(struct picture *picture, struct interval view);

void picture_draw(const struct picture *picture);

#endif
