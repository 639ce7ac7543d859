/* Finding the nodes of a block's keys, and going on past the keys that the ring refuses. */
#ifndef TOOLS_RING_ROUTER_H
#define TOOLS_RING_ROUTER_H

#include "input/reader.h"

#include <mmbits/ring.h>

/* The most nodes that a run has. One key's replicas always fit. */
#define RUN_NODES MMB_MAX_NODES

/* Valid keys that follow each other in a batch, which is either of lines or of values. */
struct run {
    const struct batch *lines;
    const struct value_batch *values;
    size_t first; /* Within the batch. */
    size_t count;
    const uint32_t *nodes;  /* The replicas of each key. */
    const uint32_t *takers; /* With a newer ring, who takes each of those copies over, if anyone. */
};

/* Set the first five, and zero the rest. */
struct router {
    const struct input *input;
    struct work *work;
    const mmb_ring *ring;
    uint32_t replicas;
    const mmb_ring *newer; /* NULL, unless the moves to it are wanted. */

    uint64_t keyless; /* Lines so far whose chosen field is empty. */

    struct run rest; /* The keys that have been looked up, but not handed out. */
    size_t batch_size;
    mmb_error error; /* About the first invalid key of that lookup. */
    uint32_t nodes[RUN_NODES];
    uint32_t takers[RUN_NODES];
};

/* False at the end of the block, or at an invalid key without --skip-invalid. */
bool router_next(struct router *router, struct run *run);

#endif
