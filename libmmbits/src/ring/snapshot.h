/* One version of a ring, in memory. Nothing in it changes once it is open. */
#ifndef MMB_RING_SNAPSHOT_H
#define MMB_RING_SNAPSHOT_H

#include "core/keys.h"
#include "ring/points.h"
#include "ring/replay.h"
#include "ring/zones.h"

struct mmb_ring {
    mmb_ring_db db;
    mmb_replay *state;
    mmb_hasher hasher; /* If balanced. */
    mmb_zones zones;   /* If any node has one. */
    mmb_points circle; /* If not. */
    uint64_t *owned;   /* Each node's positions on the circle. */
    bool has_nodes_down;
    uint32_t max_replicas;
};

/* As mmb_ring_locate_many. */
mmb_status mmb_locate_batch(const mmb_ring *ring, mmb_batch batch, uint32_t replicas,
                            uint32_t *nodes, mmb_error *err);

mmb_status mmb_check_replicas(const mmb_ring *ring, uint32_t replicas, mmb_error *err);

#endif
