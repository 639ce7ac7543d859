/* The ketama and twemproxy schemes: virtual nodes hashed onto the circle. */
#ifndef MMB_RING_POINTS_H
#define MMB_RING_POINTS_H

#include "ring/roster.h"

/* A point is a word: its position, then 16 bits that order a tie, then 16 for its node. */
typedef struct mmb_points {
    /* Ascending. One more follows at the circle's end, for the node that the first one has. */
    uint64_t *points;
    uint32_t count;
    uint32_t *starts; /* For each value of `position >> shift`, the first point not below it. */
    unsigned shift;
} mmb_points;

static inline uint32_t mmb_point_position(uint64_t point)
{
    return (uint32_t)(point >> 32);
}

static inline uint16_t mmb_point_node(uint64_t point)
{
    return (uint16_t)point;
}

/* The first point at or after a position. It may be the extra one. */
static inline uint32_t mmb_points_find(const mmb_points *circle, uint32_t position)
{
    uint32_t at = circle->starts[position >> circle->shift];
    while (mmb_point_position(circle->points[at]) < position)
        at++;
    return at;
}

mmb_status mmb_points_place(mmb_points *circle, const mmb_ring_params *params,
                            const mmb_roster *roster, const char *path, mmb_error *err);

/* Allowed on a zeroed one, and after a failure. */
void mmb_points_free(mmb_points *circle);

uint32_t mmb_key_position(mmb_ring_scheme scheme, mmb_key key);

/* Adds to each node's element the number of positions that it owns. */
void mmb_points_measure(const mmb_points *circle, uint64_t *owned);

/* The number of positions whose owner differs. */
uint64_t mmb_points_moved(const mmb_points *before, const uint16_t *renumbered,
                          const mmb_points *after);

#endif
