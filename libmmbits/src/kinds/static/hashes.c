#include "kinds/static/hashes.h"

#include "core/error.h"
#include "core/system.h"
#include "kinds/static/solver.h"
#include "spill/radix.h"

#include <stdatomic.h>

enum {
    /* A thread's share of the memory is this many bytes for each hash that it can gather. It takes
     * 16 for that, and the rest is spare. */
    MEMORY_PER_HASH = 32,
    MOST_GATHERED = 1 << 30,
    /* To read a spill file. */
    READING_MEMORY = 192 * 1024,
    /* Chance never crowds a range that has this many on average. */
    FEWEST_PER_RANGE = 4096,
    /* Besides its records. Narrower partitions may take an eighth of the memory for that. */
    MEMORY_PER_PARTITION = 64,
};

static size_t arena_size(const mmb_hash_store *store)
{
    return (store->memory / store->threads - READING_MEMORY) / 8 * 7;
}

mmb_status mmb_hash_store_init(mmb_hash_store *store, unsigned threads, uint64_t memory,
                               const char *temp_dir, mmb_error *err)
{
    store->threads = threads;
    store->memory = memory;
    const size_t partitions = mmb_partitions_for(arena_size(store));
    store->partition_bits = mmb_log2(partitions);
    for (unsigned i = 0; i < threads; i++)
        MMB_TRY(mmb_partitions_init(&store->each[i].partitions, partitions, arena_size(store),
                                    temp_dir, err));
    return MMB_OK;
}

static size_t buffer_size(const mmb_hash_store *store)
{
    return 2 * store->capacity * sizeof(uint64_t);
}

static void free_buffers(mmb_hash_store *store)
{
    for (unsigned i = 0; i < store->threads; i++) {
        mmb_zeros_free(store->each[i].gathered, buffer_size(store));
        store->each[i].gathered = NULL;
    }
}

void mmb_hash_store_free(mmb_hash_store *store)
{
    free_buffers(store);
    for (unsigned i = 0; i < store->threads; i++)
        mmb_partitions_free(&store->each[i].partitions);
}

static mmb_status append_hashes(void *partitions, const uint8_t *hashes, size_t size,
                                mmb_error *err)
{
    const unsigned bits = mmb_log2(((mmb_partitions *)partitions)->count);
    for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
        const uint64_t hash = mmb_load64(hashes + at);
        uint8_t *record;
        while (
            !(record = mmb_partitions_append(partitions, mmb_high_bits(hash, bits), sizeof hash)))
            MMB_TRY(mmb_partitions_spill(partitions, err));
        mmb_store64(record, hash);
    }
    return MMB_OK;
}

mmb_status mmb_keep_hashes(mmb_hash_store *store, unsigned thread, const uint64_t *hashes,
                           size_t count, mmb_error *err)
{
    store->each[thread].added += count;
    return append_hashes(&store->each[thread].partitions, (const uint8_t *)hashes,
                         count * sizeof *hashes, err);
}

struct gathering {
    mmb_hash_range range;
    uint64_t *hashes;
    size_t count;
    size_t capacity;
    bool overflowed;
};

static void drop_repeats(struct gathering *gathering)
{
    uint64_t *hashes = gathering->hashes;
    mmb_radix_sort(hashes, hashes + gathering->capacity, (uint32_t)gathering->count);
    size_t kept = gathering->count > 0;
    for (size_t i = 1; i < gathering->count; i++)
        if (hashes[i] != hashes[i - 1])
            hashes[kept++] = hashes[i];
    gathering->count = kept;
}

static mmb_status gather_records(void *context, const uint8_t *records, size_t size, mmb_error *err)
{
    struct gathering *gathering = context;
    if (gathering->count + size / sizeof(uint64_t) > gathering->capacity) {
        drop_repeats(gathering);
        /* With less room than this, the sorts would come too often. */
        gathering->overflowed = gathering->count > gathering->capacity / 2;
        if (gathering->overflowed)
            return mmb_fail_crowded(err);
    }

    const mmb_hash_range range = gathering->range;
    uint64_t *next = gathering->hashes + gathering->count;
    for (size_t at = 0; at < size; at += sizeof *next) {
        const uint64_t hash = *next = mmb_load64(records + at);
        next += mmb_high_bits(hash, range.bits) == range.prefix;
    }
    gathering->count = (size_t)(next - gathering->hashes);
    return MMB_OK;
}

static mmb_status gather(mmb_hash_store *store, unsigned thread, struct gathering *gathering,
                         mmb_error *err)
{
    uint64_t **buffer = &store->each[thread].gathered;
    if (!*buffer && !(*buffer = mmb_zeros_new(buffer_size(store))))
        return MMB_FAIL_MEMORY(err);
    gathering->hashes = *buffer;
    gathering->capacity = store->capacity;

    const mmb_hash_range range = gathering->range;
    const uint64_t least = range.prefix << 1 << (63 - range.bits);
    const size_t last = mmb_high_bits(least | UINT64_MAX >> range.bits, store->partition_bits);
    for (size_t index = mmb_high_bits(least, store->partition_bits); index <= last; index++)
        for (unsigned i = 0; i < store->threads; i++)
            MMB_TRY(mmb_partitions_visit(&store->each[i].partitions, index, gather_records,
                                         gathering, err));
    drop_repeats(gathering);
    return MMB_OK;
}

mmb_status mmb_gather_hashes(mmb_hash_store *store, unsigned thread, mmb_hash_range range,
                             const uint64_t **hashes, size_t *count, mmb_error *err)
{
    struct gathering gathering = {.range = range};
    MMB_TRY(gather(store, thread, &gathering, err));
    *hashes = gathering.hashes;
    *count = gathering.count;
    return MMB_OK;
}

struct counting {
    mmb_hash_store *store;
    atomic_uint_fast64_t count;
    atomic_bool overflowed;
};

static mmb_status count_range(void *context, size_t index, unsigned worker, mmb_error *err)
{
    struct counting *counting = context;
    struct gathering gathering = {.range = {index, counting->store->range_bits}};
    const mmb_status status = gather(counting->store, worker, &gathering, err);
    counting->count += gathering.count;
    if (gathering.overflowed)
        counting->overflowed = true;
    return status;
}

static uint64_t count_added(const mmb_hash_store *store)
{
    uint64_t added = 0;
    for (unsigned i = 0; i < store->threads; i++)
        added += store->each[i].added;
    return added;
}

static uint64_t memory_of_partitions(const mmb_hash_store *store)
{
    uint64_t used = 0;
    for (unsigned i = 0; i < store->threads; i++)
        used += mmb_partitions_memory_used(&store->each[i].partitions);
    return used;
}

/* Shares out the memory that the partitions leave. */
static void share_memory(mmb_hash_store *store, unsigned gatherers)
{
    const size_t share = (store->memory - memory_of_partitions(store)) / gatherers - READING_MEMORY;
    free_buffers(store);
    store->gatherers = gatherers;
    store->capacity =
        mmb_min(mmb_min(share / MEMORY_PER_HASH, MOST_GATHERED), count_added(store) + 1);
    store->spare_memory = share - buffer_size(store);
}

mmb_status mmb_enlarge_shares(mmb_hash_store *store, const mmb_error *shortage, mmb_error *err)
{
    const bool can_spill = memory_of_partitions(store) > 0;
    if (!can_spill && store->gatherers == 1)
        return mmb_pass_error(err, shortage);
    for (unsigned i = 0; can_spill && i < store->threads; i++)
        MMB_TRY(mmb_partitions_release(&store->each[i].partitions, err));
    share_memory(store, can_spill ? store->gatherers : 1);
    return MMB_OK;
}

/* Only the parts of one old partition fill at a time, so there may be any number of new ones. */
static mmb_status split_partitions(void *context, size_t thread, unsigned worker, mmb_error *err)
{
    (void)worker;
    mmb_hash_store *store = context;
    mmb_partitions *narrow = &store->each[thread].partitions;
    mmb_partitions wide = *narrow;
    mmb_status status = mmb_partitions_init(narrow, (size_t)1 << store->partition_bits,
                                            arena_size(store), wide.file.folder, err);
    for (size_t index = 0; index < wide.count && status == MMB_OK; index++)
        status = mmb_partitions_visit(&wide, index, append_hashes, narrow, err);
    mmb_partitions_free(&wide);
    return status == MMB_OK ? mmb_partitions_release(narrow, err) : status;
}

/* For partitions that have spilled. Narrower ranges alone would have each read many times over, so
 * the hashes are first spilled anew, in partitions that should fit. */
static mmb_status narrow_ranges(mmb_hash_store *store, unsigned most_bits, mmb_error *err)
{
    const unsigned needed = mmb_bit_length(count_added(store) / (store->capacity / 2 + 1));
    const unsigned affordable = mmb_log2(store->memory / store->threads / 8 / MEMORY_PER_PARTITION);
    const unsigned bits = (unsigned)mmb_min(mmb_min(needed, affordable), most_bits);
    if (bits <= store->range_bits) {
        store->range_bits++;
        return MMB_OK;
    }

    free_buffers(store);
    store->range_bits = store->partition_bits = bits;
    store->memory -= (uint64_t)store->threads * MEMORY_PER_PARTITION << bits;
    MMB_TRY(mmb_run_tasks(store->threads, store->threads, split_partitions, NULL, store, err));
    share_memory(store, store->gatherers);
    return MMB_OK;
}

/* Hashes are spread evenly, so if a range is too large, the first will show it. The count then
 * starts again: with the partitions' memory, after that with narrower ranges, and at last on one
 * thread. */
mmb_status mmb_count_hashes(mmb_hash_store *store, uint64_t *count, mmb_error *err)
{
    const unsigned most_bits = mmb_bit_length(count_added(store) / FEWEST_PER_RANGE);
    store->range_bits = (unsigned)mmb_min(store->partition_bits, most_bits);
    share_memory(store, store->threads);

    for (;;) {
        struct counting counting = {.store = store};
        mmb_error why;
        const mmb_status status = mmb_run_tasks((size_t)1 << store->range_bits, store->gatherers,
                                                count_range, NULL, &counting, &why);
        *count = counting.count;
        if (status == MMB_OK)
            return MMB_OK;
        if (!counting.overflowed)
            return mmb_pass_error(err, &why);

        if (memory_of_partitions(store) == 0 && store->range_bits < most_bits)
            MMB_TRY(narrow_ranges(store, most_bits, err));
        else
            MMB_TRY(mmb_enlarge_shares(store, &why, err));
    }
}
