/* The balanced scheme: sharing out the circle's equal arcs. */
#ifndef MMB_RING_ARCS_H
#define MMB_RING_ARCS_H

#include "ring/roster.h"

#define MMB_ARCS 65536
#define MMB_ARC_POSITIONS (((uint64_t)1 << 32) / MMB_ARCS)

/* A key's arc must say nothing about its place in a filter, or a filter of one node's keys would
 * crowd into a part of its lines. So the ring hashes with a seed of its own. */
#define MMB_RING_SEED 0x676E697273746962U

/* Gives each arc's owner its number in the next roster, or MMB_GONE. */
void mmb_arcs_renumber(uint16_t owners[MMB_ARCS], const uint16_t *renumbered);

/* What decides each node's number of arcs after a change. */
typedef struct mmb_sharing {
    const mmb_roster *after;
    const mmb_roster *named; /* No arc passes between two nodes that are not among these. */
    uint64_t weight_before;
    const uint16_t *claimants; /* If not NULL: who takes each arc first, or MMB_GONE. */
    uint64_t seed;
} mmb_sharing;

/* Hands arcs over until each node has its share. `owners` is numbered for `after` already. */
mmb_status mmb_arcs_share_out(uint16_t owners[MMB_ARCS], const mmb_sharing *sharing,
                              const char *path, mmb_error *err);

/* Gives every arc that has a claimant to it, unless that would leave a node with none. */
bool mmb_arcs_give_back(uint16_t owners[MMB_ARCS], const uint16_t claimants[MMB_ARCS],
                        uint32_t node_count);

#endif
