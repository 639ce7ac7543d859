/* A plain array that says what a bitmap or tally should hold.
 *
 * It models a window of the span; no value outside the window is ever added. */
#ifndef MMBITS_TESTS_MODEL_H
#define MMBITS_TESTS_MODEL_H

#include "support.h"

#define CHUNK_BITS ((uint64_t)1 << 19)

typedef struct model {
    int64_t first;
    uint64_t size;
    uint8_t *tallies; /* The owner frees it. */
    uint64_t random;
} model;

model new_model(int64_t first, uint64_t size, uint64_t seed);
int64_t value_at(const model *m, uint64_t position);
uint64_t random_position(model *m);
mmb_range random_range(model *m, uint64_t longest);

/* Asks the set every kind of question. */
void check_model(model *m, mmb_set *set);

#endif
