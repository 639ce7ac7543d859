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

/* Hands arcs over until each node of `after` has its share. `owners` is numbered for `after`
 * already. No arc passes between two nodes that `changes` does not name. */
mmb_status mmb_arcs_rebalance(uint16_t owners[MMB_ARCS], const mmb_roster *after,
                              const mmb_roster *changes, uint64_t weight_before, uint64_t seed,
                              const char *path, mmb_error *err);

#endif
