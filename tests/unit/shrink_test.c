/* A build that may not have far fewer entries than the set that it replaces. */
#include "support.h"

#include <math.h>
#include <unistd.h>

SCRATCH_SUITE(shrink);

#define CHUNK_BITS ((int64_t)1 << 19)
#define PAGE_BITS ((int64_t)1 << 15)

static mmb_build_options guarded(double max_change)
{
    mmb_build_options options = MMB_BUILD_OPTIONS_INIT;
    options.max_change = max_change;
    return options;
}

/* Of values that are not neighbours, so that each is an entry in a set of any kind. */
static mmb_status build_entries(mmb_params params, int64_t count, mmb_build_options options)
{
    mmb_builder *builder = start_build("set", params, &options);
    for (int64_t value = 0; value < 2 * count; value += 2)
        ASSERT_OK(mmb_build_add_ints(builder, &value, 1, &last_error));
    return mmb_build_finish(builder, &last_error);
}

Test(shrink, every_kind_keeps_its_old_file)
{
    for (size_t i = 0; i < COUNT_OF(kinds_that_add); i++) {
        const mmb_params params = sample_params(kinds_that_add[i]);
        ASSERT_OK(build_entries(params, 5000, guarded(10)));
        copy_file("set", "copy", true);
        ASSERT_STATUS(build_entries(params, 450, guarded(10)), MMB_ERR_EXISTS);
        cr_assert(same_bytes("set", "copy"));
        cr_assert_eq(count_entries("."), 2);
        ASSERT_OK(build_entries(params, 550, guarded(10)));
        cr_assert_eq(unlink("set"), 0);
    }
}

Test(shrink, both_limits_are_exact_for_exact_sets)
{
    const mmb_kind kinds[] = {MMB_BITMAP, MMB_TALLY};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        const mmb_params params = sample_params(kinds[i]);
        ASSERT_OK(build_entries(params, 999, guarded(10)));
        ASSERT_OK(build_entries(params, 1, guarded(10)));
        ASSERT_OK(build_entries(params, 1000, guarded(10)));
        ASSERT_STATUS(build_entries(params, 99, guarded(10)), MMB_ERR_EXISTS);
        ASSERT_STATUS(build_entries(params, 399, guarded(2.5)), MMB_ERR_EXISTS);
        ASSERT_STATUS(build_entries(params, 999, guarded(1)), MMB_ERR_EXISTS);
        ASSERT_OK(build_entries(params, 100, guarded(10)));
        cr_assert_eq(unlink("set"), 0);
    }
}

Test(shrink, force_zero_and_a_shorter_struct_have_no_guard)
{
    mmb_build_options unguarded[] = {guarded(10), guarded(0), guarded(10), guarded(INFINITY)};
    unguarded[0].flags = MMB_BUILD_FORCE;
    unguarded[2].struct_size = offsetof(mmb_build_options, max_change);
    for (size_t i = 0; i < COUNT_OF(unguarded); i++) {
        ASSERT_OK(build_entries(sample_params(MMB_BITMAP), 5000, guarded(10)));
        ASSERT_OK(build_entries(sample_params(MMB_BITMAP), 1, unguarded[i]));
    }
}

Test(shrink, a_factor_below_one_is_refused)
{
    const double factors[] = {0.5, -1, NAN};
    const mmb_params params = sample_params(MMB_BITMAP);
    for (size_t i = 0; i < COUNT_OF(factors); i++) {
        const mmb_build_options options = guarded(factors[i]);
        mmb_builder *builder;
        ASSERT_STATUS(mmb_build_start("set", &params, &options, &builder, &last_error),
                      MMB_ERR_ARGUMENT);
    }
}

Test(shrink, the_error_of_an_estimate_is_no_shrink)
{
    for (uint64_t seed = 0; seed < 20; seed++) {
        mmb_params params = bloom_params(MMB_KEYS_INT, 3000, seed % 2 ? 0.4 : 0.001);
        params.seed = seed;
        ASSERT_OK(build_entries(params, 3000, guarded(1)));
    }
}

Test(shrink, a_set_whose_count_is_lost_is_replaced_unless_by_an_empty_one)
{
    const mmb_params params = sample_params(MMB_BLOOM);
    ASSERT_OK(build_entries(params, 5000, guarded(10)));
    cr_assert_eq(truncate("set", 2000), 0);
    ASSERT_STATUS(build_entries(params, 0, guarded(10)), MMB_ERR_EXISTS);
    ASSERT_OK(build_entries(params, 1, guarded(10)));
}

Test(shrink, an_abandoned_bitmap_is_counted)
{
    ASSERT_OK(build_entries(sample_params(MMB_BITMAP), 5000, guarded(10)));
    abandon("set");
    ASSERT_STATUS(build_entries(sample_params(MMB_BITMAP), 29, guarded(10)), MMB_ERR_EXISTS);
    /* The writer's 7 has joined 6 and 8. */
    assert_message_has("has 4999 ranges and the new set only 29,");
}

/* Runs and gaps that end at, just before and just after the ends of words, pages and chunks. */
Test(shrink, each_run_counts_once_wherever_it_ends)
{
    const int64_t units[] = {1, 64, 64, PAGE_BITS, PAGE_BITS, CHUNK_BITS};
    const mmb_build_options options = guarded(10);
    for (uint64_t seed = 1; seed <= 3; seed++) {
        uint64_t state = seed;
        int64_t ends[2 * 1000];
        int64_t at = 0;
        for (size_t i = 0; i < COUNT_OF(ends); i++) {
            const int64_t unit = units[next_random(&state) % COUNT_OF(units)];
            at = ((at + 1) / unit + 1) * unit + (int64_t)(next_random(&state) % 3) - 1;
            ends[i] = at;
        }
        const mmb_params params = bitmap_params(0, (uint64_t)at);
        mmb_builder *builder = start_build("set", params, &options);
        for (size_t i = 0; i < COUNT_OF(ends); i += 2)
            ASSERT_OK(
                mmb_build_add_range(builder, (mmb_range){ends[i], ends[i + 1] - 1}, &last_error));
        finish_build(builder);

        ASSERT_STATUS(build_entries(params, 3, options), MMB_ERR_EXISTS);
        assert_message_has("has 1000 ranges and the new set only 3,");
        cr_assert_eq(unlink("set"), 0);
    }
}
