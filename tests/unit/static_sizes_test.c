/* A static filter of any number of keys builds, misses none, and is near the least size. */
#include "static_support.h"

#include <stdlib.h>

SCRATCH_SUITE(static_sizes);

enum {
    SHARD_SIZE = 4096,
    SWEEP_END = 20000,
};

/* Each count has its own keys, and neighbours differ in width. */
static void check_count(size_t count)
{
    int64_t *values = random_ints(count << 32, count + 1);
    build_ints("set", static_params(MMB_KEYS_INT, 2 + (unsigned)count % 31), values, count);
    assert_holds("set", values, count);
    free(values);
}

/* Every count takes minutes, so that is left to MMBITS_FULL_SWEEP=1. The solver's own test has
 * every size of a shard. */
Test(static_sizes, from_no_keys_to_twenty_thousand)
{
    const bool is_full = getenv("MMBITS_FULL_SWEEP") != NULL;
    for (size_t count = 0; count <= SWEEP_END; count++)
        if (is_full || count < 140 || count % 250 == 0)
            check_count(count);
}

Test(static_sizes, around_each_doubling_of_the_shards)
{
    for (size_t shards = 1; shards <= 256; shards *= 2) {
        const size_t reach = shards <= 16 ? 3 : 1;
        const size_t full = shards * SHARD_SIZE;
        for (size_t count = full + 1 - reach; count <= full + reach; count++) {
            check_count(count);
            mmb_set *set = open_set("set");
            cr_assert_eq(field_of(set, "shards"), count > full ? 2 * shards : shards);
            close_set(set);
        }
    }
}

/* The bound is `width` bits for each key. The two counts give the fullest and the emptiest shards.
 */
Test(static_sizes, a_million_keys_take_at_most_8_percent_more_than_the_bound)
{
    const size_t counts[] = {1000000, 256 * SHARD_SIZE + 1};
    const unsigned widths[] = {2, 10, 32};
    int64_t *values = random_ints(1, counts[1]);
    for (size_t c = 0; c < COUNT_OF(counts); c++) {
        for (size_t w = 0; w < COUNT_OF(widths); w++) {
            build_ints("set", static_params(MMB_KEYS_INT, widths[w]), values, counts[c]);
            const double ratio = 8 * (double)size_of_file("set") / (double)(counts[c] * widths[w]);
            cr_expect(ratio > 1 && ratio <= 1.08, "%zu keys of %u bits take %g times the bound",
                      counts[c], widths[w], ratio);
        }
    }
    free(values);
}
