/* The facts of a ring that several commands print. */
#ifndef TOOLS_RING_DESCRIBE_H
#define TOOLS_RING_DESCRIBE_H

#include "output/format.h"

#include <jansson.h>
#include <mmbits/ring.h>

/* What a node has of all keys. */
struct load {
    mmb_node node;
    const char *zone; /* NULL for none. */
    double share;
    double fair; /* The share that its weight entitles it to. */
    double skew; /* How far it is above that, as a part of it: -1 for a node with no keys. */
};

struct load load_of(const mmb_ring *ring, const mmb_ring_info *info, uint32_t node);

/* Such as "12.50%". A share that is not zero never reads as zero. */
struct short_text format_share(double share);

/* Such as "+3.1%". */
struct short_text format_skew(double skew);

/* The command that makes such a change, such as "init". */
const char *action_name(mmb_ring_action action);

/* One of the nodes that a change named, as an operand of that command. */
struct operand_text {
    char text[2 * (MMB_MAX_NODE_NAME + 1)];
};
struct operand_text format_operand(const mmb_ring_event *event, uint32_t changed);

/* These print labelled lines: the scheme and key rule; the version, nodes and range of skew. */
void print_ring_params(const mmb_ring *ring);
void print_ring_state(const mmb_ring *ring);

/* Those facts, with the members of `more`, which it releases. NULL when memory runs out. */
json_t *describe_ring(const mmb_ring *ring, json_t *more);

#endif
