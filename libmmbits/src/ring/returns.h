/* What the nodes that join a balanced ring had when they were last in it. */
#ifndef MMB_RING_RETURNS_H
#define MMB_RING_RETURNS_H

#include "ring/replay.h"

typedef struct mmb_return {
    /* The joining node that had each arc, or would have had it with only today's nodes in the ring.
     * MMB_GONE for the other arcs. */
    uint16_t claimants[MMB_ARCS];
    /* That version had all of today's nodes at today's weights, and its arcs have not been shared
     * out anew since. So the claims are fair as they stand. */
    bool fair;
    char zones[MMB_MAX_NODES][MMB_MAX_NODE_NAME + 1];
} mmb_return;

/* `after` is the roster that has the `joining` nodes too. With `restore_zones`, those of them that
 * return get their zones back in it, which then point into `found`.
 *
 * A version that is damaged ends the search, so that it keeps nobody from adding a node. */
mmb_status mmb_find_return(const mmb_ring_db *db, const mmb_roster *joining, mmb_roster *after,
                           bool restore_zones, mmb_return *found, mmb_error *err);

#endif
