/* Counting a set's members, or a filter's bits, along an axis, and drawing that. A call that fails
 * has reported why. */
#ifndef TOOLS_MAP_DENSITY_H
#define TOOLS_MAP_DENSITY_H

#include "map/grid.h"

#include <mmbits/set.h>

/* The part to draw. */
struct map_span {
    struct interval places; /* Empty: all that has members. */
    bool is_ipv6;           /* The places are then the first 64 bits of addresses. */
};

/* For a set with MMB_TRAIT_HAS_CELLS. */
bool map_cells(mmb_set *set, const char *path, struct map_span span);

/* For one that lists ranges. IPv4 and IPv6 get a picture each. */
bool map_ranges(mmb_set *set, const char *path, struct map_span span);

#endif
