/* A cursor's members as maximal runs, whatever its segments are. */
#ifndef MMB_KINDS_RUNS_READER_H
#define MMB_KINDS_RUNS_READER_H

#include "kinds/runs/cursor.h"

/* It starts as zeros but for the first two. */
typedef struct mmb_run_reader {
    mmb_run_cursor *cursor;
    mmb_run bounds; /* Runs are cut to this, which is not empty. */

    mmb_segment segment; /* What is left of it. */
    bool ended;
    const uint8_t *window; /* If not NULL, the segment is some runs of these bits. */
    uint32_t next_bit;
    mmb_run window_runs[256];
} mmb_run_reader;

mmb_status mmb_read_run(mmb_run_reader *reader, mmb_run *run, bool *found, mmb_error *err);

/* Stores the next members, each XORed with `bias`: fewer than `capacity` only at the end. The
 * reader's bounds must be every number. */
mmb_status mmb_read_numbers(mmb_run_reader *reader, uint64_t bias, uint64_t *numbers,
                            size_t capacity, size_t *count, mmb_error *err);

#endif
