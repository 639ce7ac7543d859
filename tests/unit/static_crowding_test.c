/* Keys that were chosen against the seed of a static filter, so that one shard has them all. */
#include "static_support.h"

#include "core/quick_hash.h"

#include <stdlib.h>

SCRATCH_SUITE(static_crowding);

/* Under seed 0, their hashes start with this many zeros. */
static int64_t *crowded_ints(size_t count, unsigned zeros)
{
    int64_t *values = calloc(count, sizeof *values);
    cr_assert_not_null(values);
    for (size_t found = 0, value = 0; found < count; value++) {
        values[found] = (int64_t)value;
        found += mmb_hash_value(MMB_KEYS_INT, (int64_t)value, 0) >> (64 - zeros) == 0;
    }
    return values;
}

static mmb_status build_rounds(mmb_params params, mmb_build_options options, const int64_t *values,
                               size_t count, unsigned rounds)
{
    mmb_builder *builder = start_build("set", params, &options);
    for (unsigned round = 0; round < rounds; round++)
        ASSERT_OK(mmb_build_add_ints(builder, values, count, &last_error));
    return mmb_build_finish(builder, &last_error);
}

/* What builds on one thread without repeats must build to the same bytes with these. */
static void check_crowd(size_t count, unsigned shard_bits, mmb_build_options options,
                        unsigned rounds)
{
    const mmb_params params = static_params(MMB_KEYS_INT, 9);
    int64_t *values = crowded_ints(count, shard_bits);
    ASSERT_OK(build_rounds(params, limited_to(options.memory, 1), values, count, 1));
    assert_holds("set", values, count);
    copy_file("set", "plain", true);
    ASSERT_OK(build_rounds(params, options, values, count, rounds));
    cr_assert(same_bytes("set", "plain"));
    free(values);
}

Test(static_crowding, a_shard_gets_the_memory_that_repeats_have_filled)
{
    check_crowd(16000, 2, limited_to(MMB_MIN_MEMORY, 1), 100);
}

Test(static_crowding, a_shard_gets_the_memory_of_the_other_threads)
{
    check_crowd(250000, 6, limited_to(4 * MMB_MIN_MEMORY, 4), 1);
}

/* The shards before the crowded one have been written by the time that it proves too large. */
Test(static_crowding, a_second_try_keeps_nothing_of_the_first)
{
    enum {
        COUNT = 16000
    };
    int64_t values[COUNT];
    for (size_t found = 0, value = 0; found < COUNT; value++) {
        values[found] = (int64_t)value;
        found += value < 1000 || mmb_hash_value(MMB_KEYS_INT, (int64_t)value, 0) >> 62 == 3;
    }
    const mmb_params params = static_params(MMB_KEYS_INT, 20);
    build_ints("plain", params, values, COUNT);
    ASSERT_OK(build_rounds(params, limited_to(MMB_MIN_MEMORY, 1), values, COUNT, 100));
    cr_assert(same_bytes("set", "plain"));
    assert_holds("set", values, COUNT);
}

Test(static_crowding, a_shard_too_large_for_all_the_memory_is_refused_and_a_seed_cures_it)
{
    const size_t count = 250000;
    int64_t *values = crowded_ints(count, 6);
    mmb_params params = static_params(MMB_KEYS_INT, 9);
    const mmb_build_options least = limited_to(MMB_MIN_MEMORY, 1);
    ASSERT_STATUS(build_rounds(params, least, values, count, 1), MMB_ERR_MEMORY);
    assert_message_has("build with a random seed, or with more memory");
    cr_assert_eq(count_entries("."), 0);

    params.seed = 1;
    ASSERT_OK(build_rounds(params, least, values, count, 1));
    assert_holds("set", values, count);
    free(values);
}
