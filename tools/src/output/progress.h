/* A line on the terminal that says how far the reading has come. It appears only after a second,
 * and never in a file or a pipe. */
#ifndef TOOLS_OUTPUT_PROGRESS_H
#define TOOLS_OUTPUT_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>

struct progress {
    uint64_t done; /* In bytes. */
    uint64_t total;
    bool visible;
    double started; /* In seconds. */
    double next_draw;
};

/* `total` is UINT64_MAX if it is not known. It may be changed later. */
void progress_start(struct progress *progress, uint64_t total);
void progress_add(struct progress *progress, uint64_t bytes);

/* Says that the reading is over, but not the job. It may be called again as the job goes on. */
void progress_finishing(const struct progress *progress);

/* Erases the line, and draws no more. */
void progress_hide(struct progress *progress);

#endif
