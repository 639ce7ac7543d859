/* Numbers and runs in any order, into one cursor, in a fixed amount of memory. What does not fit is
 * spilled as sorted streams of blocks, which take no more disk than a set of them would. */
#ifndef MMB_KINDS_EXACT_NUMBER_SORT_H
#define MMB_KINDS_EXACT_NUMBER_SORT_H

#include "kinds/runs/cursor.h"
#include "spill/spool.h"

/* One thread's. Zero but for `memory` and the spool's folder, it is empty. */
typedef struct mmb_number_sorter {
    _Alignas(64) uint64_t memory;
    uint64_t *pages;

    uint64_t *numbers;
    size_t count;
    size_t capacity;
    uint64_t *firsts;
    uint64_t *lasts;
    size_t run_count;
    size_t run_capacity;

    mmb_spool spool;
    uint64_t *stream_ends; /* In the spool. Each stream starts where the one before it ends. */
    size_t streams;
} mmb_number_sorter;

/* Adds the number of each value. */
mmb_status mmb_sort_values(mmb_number_sorter *sorter, const int64_t *values, size_t count,
                           uint64_t bias, mmb_error *err);
mmb_status mmb_sort_run(mmb_number_sorter *sorter, mmb_run run, mmb_error *err);

/* Gives all that the sorters have been given, and sorts on a thread for each. They must outlive the
 * cursor, which on failure is NULL. */
mmb_status mmb_finish_numbers(mmb_number_sorter *sorters, unsigned count, mmb_run_cursor **cursor,
                              mmb_error *err);

void mmb_number_sorter_free(mmb_number_sorter *sorter);

#endif
