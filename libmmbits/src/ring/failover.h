/* Where a balanced ring's arcs go when their nodes leave. */
#ifndef MMB_RING_FAILOVER_H
#define MMB_RING_FAILOVER_H

#include "ring/replay.h"

/* Gives each arc to the first of its replicas in `before` that stays. Then, for any number of
 * replicas, those of a key that stay are still among them.
 *
 * `before->renumbered` has each node's new number, or MMB_GONE. `owners` gets the new numbers. */
mmb_status mmb_fail_over(const mmb_replay *before, uint16_t owners[MMB_ARCS], mmb_error *err);

#endif
