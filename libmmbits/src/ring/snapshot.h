/* One version of a ring, in memory. Nothing in it changes once it is open. */
#ifndef MMB_RING_SNAPSHOT_H
#define MMB_RING_SNAPSHOT_H

#include "core/keys.h"
#include "ring/points.h"
#include "ring/replay.h"

struct mmb_ring {
    mmb_ledger ledger;
    mmb_replay *state;
    mmb_hasher hasher; /* If balanced. */
    mmb_points circle; /* If not. */
    uint64_t *owned;   /* Each node's positions on the circle. */
    uint32_t max_replicas;
};

#endif
