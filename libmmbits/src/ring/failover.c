/* A walk from each arc would take quadratic time when most nodes leave. So this sweeps the circle
 * backward, keeping each zone's first survivor ahead, and which of those is first in the order of
 * replicas. One lap fills that in, and a second hands the arcs over. */
#include "ring/failover.h"

#include "core/error.h"
#include "ring/zones.h"

#include <stdlib.h>

struct survivor {
    uint32_t round;
    uint32_t step; /* Where it is, from 1 to twice the arcs; 0 while the zone has none. */
};

struct sweep {
    mmb_zones zones;
    struct survivor survivors[MMB_MAX_NODES]; /* By zone. */
    const struct survivor *first;
    /* For a node that leaves, the step of the survivor whose round counts it. */
    uint32_t counted_for[MMB_MAX_NODES];
};

static bool precedes(const struct survivor *a, const struct survivor *b)
{
    return a->round != b->round ? a->round < b->round : a->step < b->step;
}

/* It puts its zone's survivor back by a round, but only once. */
static void pass_leaver(struct sweep *sweep, uint16_t node)
{
    struct survivor *survivor = &sweep->survivors[sweep->zones.of_node[node]];
    if (sweep->counted_for[node] == survivor->step)
        return;
    sweep->counted_for[node] = survivor->step;
    survivor->round++;
    if (survivor != sweep->first)
        return;
    for (uint32_t zone = 0; zone < sweep->zones.count; zone++)
        if (sweep->survivors[zone].step && precedes(&sweep->survivors[zone], sweep->first))
            sweep->first = &sweep->survivors[zone];
}

mmb_status mmb_fail_over(const mmb_replay *before, uint16_t owners[MMB_ARCS], mmb_error *err)
{
    struct sweep *sweep = calloc(1, sizeof *sweep);
    if (!sweep)
        return MMB_FAIL_MEMORY(err);

    mmb_status status = mmb_zones_find(&sweep->zones, &before->roster, before->owners, err);
    for (uint32_t step = 2 * MMB_ARCS; status == MMB_OK && step > 0; step--) {
        const uint16_t node = before->owners[step % MMB_ARCS];
        if (before->renumbered[node] == MMB_GONE) {
            pass_leaver(sweep, node);
        } else {
            struct survivor *survivor = &sweep->survivors[sweep->zones.of_node[node]];
            *survivor = (struct survivor){.round = 0, .step = step};
            sweep->first = survivor;
        }
        if (sweep->first)
            owners[step % MMB_ARCS] =
                before->renumbered[before->owners[sweep->first->step % MMB_ARCS]];
    }
    if (status == MMB_OK && !sweep->first)
        status = mmb_version_damaged(before->version, "has a node with no arc", before->path, err);
    mmb_zones_free(&sweep->zones);
    free(sweep);
    return status;
}
