/* The hashes of a build's keys: kept as they come, and then given back a range at a time, in order
 * and without repeats. */
#ifndef MMB_KINDS_STATIC_HASHES_H
#define MMB_KINDS_STATIC_HASHES_H

#include "core/threads.h"
#include "spill/partitions.h"

typedef struct mmb_hash_store {
    struct mmb_hash_workspace {
        _Alignas(64) mmb_partitions partitions; /* By the hashes' high bits. */
        uint64_t added;
        uint64_t *gathered; /* Room for `capacity`, and as many again for sorting them. */
    } each[MMB_MAX_THREADS];
    uint64_t memory;
    unsigned threads;
    unsigned partition_bits;

    /* From mmb_count_hashes on. */
    unsigned range_bits; /* The hashes that share this many high bits can be gathered at once. */
    unsigned gatherers;  /* Only this many of the threads may gather. */
    size_t capacity;
    size_t spare_memory; /* For each of them: what the caller may use beside the store. */
} mmb_hash_store;

/* The store starts as zeros. Free it even after a failure. It needs 512 KiB for each thread, so
 * that two blocks of a partition can be gathered beside a full arena. */
mmb_status mmb_hash_store_init(mmb_hash_store *store, unsigned threads, uint64_t memory,
                               const char *temp_dir, mmb_error *err);
void mmb_hash_store_free(mmb_hash_store *store);

mmb_status mmb_keep_hashes(mmb_hash_store *store, unsigned thread, const uint64_t *hashes,
                           size_t count, mmb_error *err);

/* Once all are in: counts the distinct ones, on every thread. */
mmb_status mmb_count_hashes(mmb_hash_store *store, uint64_t *count, mmb_error *err);

/* Gives each gatherer more capacity and spare memory: that of the partitions, which spill, or else
 * that of all the others. When there is no more, it fails with `shortage`. */
mmb_status mmb_enlarge_shares(mmb_hash_store *store, const mmb_error *shortage, mmb_error *err);

/* The hashes whose `bits` high bits are `prefix`. */
typedef struct mmb_hash_range {
    uint64_t prefix;
    unsigned bits;
} mmb_hash_range;

static inline uint64_t mmb_high_bits(uint64_t hash, unsigned bits)
{
    return hash >> 1 >> (63 - bits);
}

/* They stay at *hashes until the thread gathers others. */
mmb_status mmb_gather_hashes(mmb_hash_store *store, unsigned thread, mmb_hash_range range,
                             const uint64_t **hashes, size_t *count, mmb_error *err);

#endif
