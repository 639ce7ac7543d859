/* Counting keys of any shape: records are partitioned by hash, and each partition is counted alone
 * in a table. */
#ifndef MMB_COUNTER_HASHED_H
#define MMB_COUNTER_HASHED_H

#include "counter/table.h"
#include "spill/partitions.h"

#include <stdatomic.h>

/* Spills the first `count` partitions with their repeats combined, where that is worth the time.
 * The rest stay in memory. Every key must fit the table. */
mmb_status mmb_spill_combined(mmb_partitions *partitions, size_t count, mmb_table *table,
                              mmb_error *err);

typedef struct mmb_hashed_job {
    const mmb_partitions *partitions; /* Of each workspace. */
    unsigned workspace_count;
    size_t partition_count;
    bool of_sides;

    unsigned workers;
    size_t worker_memory; /* At least four times mmb_buffer_for(the longest key). */
    const char *temp_dir;
    atomic_uint_fast64_t spilled;

    /* Takes records of distinct keys with their final weights, on several threads. */
    mmb_record_visitor *deliver;
    void *context;
} mmb_hashed_job;

/* The least that a buffer needs to work with keys of this size. */
static inline size_t mmb_buffer_for(size_t longest_key)
{
    return longest_key + 512 * MMB_KIB;
}

mmb_status mmb_count_hashed(mmb_hashed_job *job, mmb_error *err);

#endif
