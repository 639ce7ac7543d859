/* The handle behind mmb_counter. */
#ifndef MMB_COUNTER_COUNTER_H
#define MMB_COUNTER_COUNTER_H

#include "core/keys.h"
#include "core/workspaces.h"
#include "counter/hashed.h"
#include "counter/narrow.h"
#include "counter/semijoin.h"

struct mmb_counter {
    /* The arrays are by workspace. Hashed partitions come first, and then any narrow ones. */
    struct {
        _Alignas(64) mmb_table table; /* For combining repeats before a spill. */
        size_t longest_key;
        uint64_t hashed_records; /* How many it has ever had. */
    } each[MMB_MAX_THREADS];
    mmb_partitions partitions[MMB_MAX_THREADS];
    mmb_workspaces workspaces;
    atomic_bool has_filled[MMB_MAX_THREADS];
    size_t hashed_count;
    size_t table_memory;
    mmb_narrow *narrow; /* NULL unless two bits can answer the question. */
    mmb_semijoin semijoin;

    mmb_counter_options options; /* With their defaults filled in. */
    mmb_hasher hasher;
    char *temp_dir;
    size_t memory; /* Less what the caller keeps. */
    size_t key_limit;
    uint64_t spilled_later; /* While finishing. */
    bool first_side_ended;
    atomic_bool second_side_begun;
    bool finished;
};

mmb_status mmb_check_unfinished(const mmb_counter *counter, mmb_error *err);

/* What the records and any slabs leave of the memory. */
size_t mmb_counter_memory_left(const mmb_counter *counter);

static inline bool mmb_folds_case(const mmb_hasher *hasher)
{
    return hasher->ignore_case || hasher->rule == MMB_KEYS_HEX || hasher->rule == MMB_KEYS_HOST;
}

#endif
