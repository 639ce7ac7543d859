/* The exact counter's answer as lines on standard output. */
#ifndef TOOLS_JOBS_ANSWER_H
#define TOOLS_JOBS_ANSWER_H

#include "output/progress.h"

#include <mmbits/counter.h>
#include <time.h>

#define ANSWER_BUFFER_SIZE ((size_t)64 << 10)

struct answer {
    mmb_key_rule rule;
    struct progress *progress;
    bool prints; /* Otherwise it only counts. */

    uint64_t found; /* Keys. */
    time_t flushed_at;
    size_t size;
    char buffer[ANSWER_BUFFER_SIZE];
};

/* Takes a struct answer, zeroed but for its first three fields. */
mmb_counted_callback answer_receive;

/* False if any output has failed. */
bool answer_flush(struct answer *answer);

#endif
