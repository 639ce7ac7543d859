/* A stretch of a batch's rows, and the call to make for them. Nothing here needs the GIL. */
#ifndef MMB_PYTHON_PARTS_H
#define MMB_PYTHON_PARTS_H

#include "batch.h"

enum outcome {
    FINISHED,
    MET_NULL,
    FAILED
};

struct part {
    struct batch batch; /* Borrowed. */
    size_t first_row;   /* A multiple of SLICE, as is the end unless it is the batch's. */
    size_t end_row;

    mmb_key_rule rule;
    slice_call *call;
    void *context;
    char *results; /* Of the whole batch. */
    struct result_type type;

    /* Unless it finishes, the error's index is the row at which it stopped. */
    enum outcome outcome;
    mmb_error error;
};

void run_part(struct part *part);

/* The same on up to `threads` threads, or with 0 one for each CPU, for a call that changes nothing.
 * The outcome is that of the first row that stops. */
void run_part_on_threads(struct part *whole, uint64_t threads);

#endif
