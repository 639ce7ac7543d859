/* The store of a build's hashes, in far less memory than a build may have. */
#include "static_support.h"

#include "kinds/static/hashes.h"
#include "spill/radix.h"

#include <stdlib.h>

SCRATCH_SUITE(static_hashes);

/* For each thread. That is 16 partitions, and room to gather about 10,000 hashes. */
#define MEMORY (512 * MMB_KIB)

static mmb_hash_store store;

/* The threads take turns. */
static void fill_store(unsigned threads, const uint64_t *hashes, size_t count, unsigned rounds)
{
    store = (mmb_hash_store){0};
    ASSERT_OK(mmb_hash_store_init(&store, threads, threads * MEMORY, ".", &last_error));
    unsigned turn = 0;
    for (unsigned round = 0; round < rounds; round++)
        for (size_t at = 0; at < count; at += 1000)
            ASSERT_OK(mmb_keep_hashes(&store, turn++ % threads, hashes + at,
                                      mmb_min(count - at, 1000), &last_error));
}

/* The hashes are distinct. It sorts them, and frees them and the store. */
static void check_store(uint64_t *hashes, size_t count)
{
    uint64_t counted = 0;
    ASSERT_OK(mmb_count_hashes(&store, &counted, &last_error));
    cr_assert_eq(counted, count);
    cr_assert_lt(store.spare_memory, store.memory);
    uint64_t used = store.gatherers * (2 * store.capacity * sizeof *hashes + store.spare_memory);
    for (unsigned i = 0; i < store.threads; i++)
        used += mmb_partitions_memory_used(&store.each[i].partitions);
    cr_assert_leq(used, store.memory);

    uint64_t *spare = calloc(count, sizeof *spare);
    mmb_radix_sort(hashes, spare, (uint32_t)count);
    size_t at = 0;
    for (mmb_hash_range range = {0, store.range_bits}; !(range.prefix >> range.bits);
         range.prefix++) {
        const uint64_t *gathered;
        size_t size;
        ASSERT_OK(mmb_gather_hashes(&store, (unsigned)range.prefix % store.gatherers, range,
                                    &gathered, &size, &last_error));
        cr_assert(size <= count - at && memcmp(gathered, hashes + at, size * sizeof *hashes) == 0);
        at += size;
    }
    cr_assert_eq(at, count);
    mmb_hash_store_free(&store);
    cr_assert_eq(count_entries("."), 0);
    free(spare);
    free(hashes);
}

static uint64_t *random_hashes(size_t count, unsigned zeros)
{
    uint64_t *hashes = (uint64_t *)random_ints(count, count);
    for (size_t i = 0; i < count; i++)
        hashes[i] >>= zeros;
    return hashes;
}

Test(static_hashes, partitions_too_large_to_gather_are_split_and_read_once_each)
{
    for (unsigned threads = 1; threads <= 3; threads++) {
        uint64_t *hashes = random_hashes(600000, 0);
        hashes[0] = 0;
        hashes[1] = UINT64_MAX;
        fill_store(threads, hashes, 600000, 2);
        const unsigned bits_at_first = store.partition_bits;
        check_store(hashes, 600000);
        cr_assert_gt(store.partition_bits, bits_at_first);
        cr_assert_eq(store.range_bits, store.partition_bits);
        cr_assert_eq(store.gatherers, threads);
    }
}

Test(static_hashes, uneven_partitions_are_read_in_parts)
{
    uint64_t *hashes = random_hashes(300000, 3);
    fill_store(2, hashes, 300000, 2);
    check_store(hashes, 300000);
    cr_assert_gt(store.range_bits, store.partition_bits);
}

Test(static_hashes, repeats_split_no_range)
{
    uint64_t *hashes = random_hashes(20000, 0);
    fill_store(2, hashes, 20000, 100);
    check_store(hashes, 20000);
    cr_assert_eq(store.range_bits, store.partition_bits);
}

Test(static_hashes, a_range_that_cannot_be_split_gets_the_memory_of_every_thread)
{
    uint64_t *hashes = random_hashes(30000, 20);
    fill_store(4, hashes, 30000, 1);
    check_store(hashes, 30000);
    cr_assert_eq(store.gatherers, 1);
}

Test(static_hashes, a_range_too_large_even_for_that_is_refused)
{
    uint64_t *hashes = random_hashes(100000, 20);
    uint64_t count;
    fill_store(4, hashes, 100000, 1);
    ASSERT_STATUS(mmb_count_hashes(&store, &count, &last_error), MMB_ERR_MEMORY);
    assert_message_has("crowd together");
    mmb_hash_store_free(&store);
    free(hashes);
}
