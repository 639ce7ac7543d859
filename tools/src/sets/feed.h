/* Giving a command's input to the library, and going on past the keys that it refuses. */
#ifndef TOOLS_SETS_FEED_H
#define TOOLS_SETS_FEED_H

#include "input/input.h"
#include "output/progress.h"

#include <mmbits/set.h>

/* A pair of the library's batch calls. Each stops at its first failure, with the error->index keys
 * before it applied. */
struct action {
    mmb_status (*on_keys)(void *target, const mmb_key *keys, size_t count, mmb_answer *answers,
                          mmb_error *error);
    mmb_status (*on_values)(void *target, const int64_t *values, size_t count, mmb_answer *answers,
                            mmb_error *error);
    bool takes_locks; /* Which other processes wait for. */
    bool answers;     /* The calls say whether each key was present. */
    bool
        prints_absent; /* Print each line whose key was not, or that has none. None may have two. */
    bool prints_present; /* Print each key that was, in its plain form. */
};

struct feed {
    const struct input *input;
    enum purpose purpose;
    const struct action *action;
    void *target;
    mmb_params params;        /* The target's. The kind is zero if it is not a set. */
    uint64_t threads;         /* Unless this is 1, keys after a failure may be applied too. */
    bool skip_saturated;      /* Go on past MMB_ERR_SATURATED. */
    const char *fix_for_full; /* As error_fix in struct work. */

    /* As in struct read_job. */
    uint64_t memory;
    struct progress *progress;
    bool rereads;

    _Atomic uint64_t applied;
    _Atomic uint64_t absent;    /* Of those. */
    _Atomic uint64_t saturated; /* Skipped, and so not applied. */
};

/* False after reporting a failure, or when a signal has stopped it. */
bool feed_input(struct feed *feed);

#endif
