/* The nodes of a ring, and what a change does to them. */
#ifndef MMB_RING_ROSTER_H
#define MMB_RING_ROSTER_H

#include <mmbits/ring.h>

typedef struct mmb_member {
    const char *name; /* Borrowed. */
    const char *zone; /* Borrowed; "" for none. */
    uint32_t weight;  /* 0 in a change that sets none. */
    uint32_t rank;    /* Ketama: the order of listing, which breaks ties. Otherwise 0. */
} mmb_member;

/* Members in strictly ascending order of name. A zeroed one is empty. */
typedef struct mmb_roster {
    mmb_member *members;
    uint32_t count;
} mmb_roster;

/* Stands for a node's number where the node is gone. */
#define MMB_GONE UINT16_MAX

mmb_status mmb_roster_new(mmb_roster *roster, uint32_t room, mmb_error *err);
void mmb_roster_free(mmb_roster *roster);

uint64_t mmb_total_weight(const mmb_roster *roster);
uint32_t mmb_count_zoned(const mmb_roster *roster);

/* A node's number, or MMB_GONE. */
uint16_t mmb_roster_find(const mmb_roster *roster, const char *name);

/* Stores the number that each node of `before` has in `after`, or MMB_GONE. */
void mmb_roster_match(const mmb_roster *before, const mmb_roster *after, uint16_t *renumbered);

/* The end of a sentence that begins with the name, or NULL if that is a valid one. */
const char *mmb_name_fault(const char *name);

static inline bool mmb_sets_weights(mmb_ring_action action)
{
    return action == MMB_RING_CREATE || action == MMB_RING_ADD || action == MMB_RING_SET;
}

/* A change, as the caller asked for it. */
typedef struct mmb_ring_request {
    mmb_ring_action action;
    const mmb_node *nodes;
    const char *const *zones; /* May be NULL. */
    size_t count;
    uint64_t reverted_to;
} mmb_ring_request;

/* Checks a caller's nodes, and puts them in order. Ranks count up from `first_rank`, unless that
 * is 0. */
mmb_status mmb_roster_import(mmb_roster *changes, const mmb_ring_request *request,
                             uint32_t first_rank, const char *path, mmb_error *err);

/* Makes the roster that follows `before`, and stores each old node's new number in `renumbered`. */
mmb_status mmb_roster_apply(const mmb_roster *before, mmb_ring_action action,
                            const mmb_roster *changes, mmb_roster *after, uint16_t *renumbered,
                            const char *path, mmb_error *err);

#endif
