#include "ring/zones.h"

#include "core/error.h"
#include "ring/arcs.h"

#include <stdlib.h>
#include <string.h>

struct workspace {
    const mmb_member *by_zone[MMB_MAX_NODES];
    bool owns_arc[MMB_MAX_NODES];
    uint16_t round_sizes[MMB_MAX_NODES];
};

static int compare_zones(const void *a, const void *b)
{
    return strcmp((*(const mmb_member *const *)a)->zone, (*(const mmb_member *const *)b)->zone);
}

mmb_status mmb_zones_find(mmb_zones *zones, const mmb_roster *roster, const uint16_t *owners,
                          mmb_error *err)
{
    *zones = (mmb_zones){.of_node = calloc(roster->count, sizeof *zones->of_node),
                         .round_starts = calloc(roster->count, sizeof *zones->round_starts)};
    struct workspace *work = calloc(1, sizeof *work);
    if (!work || !zones->of_node || !zones->round_starts) {
        free(work);
        return MMB_FAIL_MEMORY(err);
    }

    for (size_t arc = 0; arc < MMB_ARCS; arc++)
        work->owns_arc[owners[arc]] = true;
    for (uint32_t node = 0; node < roster->count; node++)
        work->by_zone[node] = &roster->members[node];
    qsort((void *)work->by_zone, roster->count, sizeof(mmb_member *), compare_zones);

    const char *previous = "";
    uint32_t round = 0;
    for (uint32_t i = 0; i < roster->count; i++) {
        const mmb_member *member = work->by_zone[i];
        const ptrdiff_t node = member - roster->members;
        const bool named = member->zone[0] != '\0';
        if (!named || strcmp(member->zone, previous) != 0) {
            zones->count++;
            zones->named_count += named;
            round = 0;
        }
        zones->of_node[node] = (uint16_t)(zones->count - 1);
        if (work->owns_arc[node])
            work->round_sizes[round++]++;
        previous = member->zone;
    }

    for (round = 1; round < roster->count; round++)
        zones->round_starts[round] =
            (uint16_t)(zones->round_starts[round - 1] + work->round_sizes[round - 1]);
    free(work);
    return MMB_OK;
}

void mmb_zones_free(mmb_zones *zones)
{
    free(zones->of_node);
    free(zones->round_starts);
    *zones = (mmb_zones){0};
}

/* The size of each round is known, so a node goes straight to its place and nothing is sorted. */
void mmb_zones_walk(const mmb_zones *zones, const uint16_t *owners, const uint64_t *arcs,
                    size_t count, uint32_t replicas, uint32_t *nodes)
{
    uint64_t met[MMB_MAX_NODES / 64 + 1] = {0};
    uint16_t met_in_zone[MMB_MAX_NODES];
    uint16_t next_place[MMB_MAX_NODES]; /* By round. */

    memset(met_in_zone, 0, zones->count * sizeof *met_in_zone);
    for (size_t i = 0; i < count; i++, nodes += replicas) {
        memcpy(next_place, zones->round_starts, replicas * sizeof *next_place);
        uint64_t arc = arcs[i];
        for (uint32_t found = 0; found < replicas; arc++) {
            const uint32_t node = owners[arc % MMB_ARCS];
            const uint64_t bit = (uint64_t)1 << node % 64;
            if (met[node / 64] & bit)
                continue;
            met[node / 64] |= bit;
            const uint32_t round = met_in_zone[zones->of_node[node]]++;
            if (round < replicas && next_place[round] < replicas) {
                nodes[next_place[round]++] = node;
                found++;
            }
        }
        while (arc-- > arcs[i]) {
            const uint32_t node = owners[arc % MMB_ARCS];
            met[node / 64] = 0;
            met_in_zone[zones->of_node[node]] = 0;
        }
    }
}
