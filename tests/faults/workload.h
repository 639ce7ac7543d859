/* Random changes to a small set, and the keys that they should leave in it. */
#ifndef FAULTS_WORKLOAD_H
#define FAULTS_WORKLOAD_H

#include "support.h"

/* A file must have every key of `least`. If its kind is dense, or forgets, it may have none but
 * `most`. So few keys give a filter no false positive. */
struct bounds {
    key_mask least;
    key_mask most;
};

/* The narrowest that allow whatever either does. */
struct bounds bounds_of_either(struct bounds a, struct bounds b);
struct bounds bounds_without(struct bounds bounds, key_mask keys);
bool bounds_allow(struct bounds bounds, mmb_kind kind, key_mask keys);

struct workload {
    mmb_kind kind;
    unsigned counts[KEYS];
    unsigned added_in[KEYS]; /* The quarter. */
    unsigned reach; /* Keys lie below this. It rises, so that dense kinds grow in several steps. */
    key_mask busy;  /* A call that is changing these has yet to return. */
    key_mask unknown; /* A writer died in changing these, so they are left alone. */
};

struct workload workload_new(mmb_kind kind, key_mask keys);

/* Each takes the keys that it returns as changed. */
key_mask choose_keys_to_add(struct workload *workload);
key_mask choose_keys_to_remove(struct workload *workload);

/* Those that a window filter will have forgotten once this many more quarters have passed. */
key_mask keys_expiring(const struct workload *workload, unsigned quarters);

/* Moves the clock, and returns the keys that this makes the set forget. */
key_mask pass_quarters(struct workload *workload, unsigned quarters);

/* Often none, and now and then enough for every stage to expire. */
unsigned any_quarters(void);

/* Of the set as it is now. */
struct bounds workload_bounds(const struct workload *workload);

#endif
