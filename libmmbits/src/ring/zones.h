/* The order of a key's replicas in a ring with zones.
 *
 * Going clockwise from the key, a node's round is the number of nodes of its zone that were met
 * before it. Replicas are ordered by round, and then as they were met. A node with no zone is alone
 * in one of its own, so without zones the order is plain clockwise. */
#ifndef MMB_RING_ZONES_H
#define MMB_RING_ZONES_H

#include "ring/roster.h"

typedef struct mmb_zones {
    uint32_t count; /* With one for each node that has no zone. */
    uint32_t named_count;
    uint16_t *of_node;
    uint16_t *round_starts; /* For each round, how many replicas the rounds before it have. */
} mmb_zones;

/* Only the nodes that own an arc have a place in the order. */
mmb_status mmb_zones_find(mmb_zones *zones, const mmb_roster *roster, const uint16_t *owners,
                          mmb_error *err);

/* Allowed on a zeroed one, and after a failure. */
void mmb_zones_free(mmb_zones *zones);

/* Stores `replicas` nodes for each arc. That many must own arcs. */
void mmb_zones_walk(const mmb_zones *zones, const uint16_t *owners, const uint64_t *arcs,
                    size_t count, uint32_t replicas, uint32_t *nodes);

#endif
