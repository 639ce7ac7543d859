/* Counters that saturate, removal, and flattening. */
#include "support.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

SCRATCH_SUITE(counting);

static void add_times(mmb_set *set, int64_t value, unsigned times)
{
    while (times-- > 0)
        add_int(set, value);
}

Test(counting, a_counter_sticks_at_its_largest_value_and_not_before)
{
    const struct {
        mmb_kind kind;
        unsigned largest;
    } kinds[] = {{MMB_COUNTING, 15}, {MMB_TALLY, MMB_TALLY_MORE}};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        mmb_set *set = start_live("set", sample_params(kinds[i].kind));
        add_times(set, 5, kinds[i].largest - 1);
        cr_expect_eq(count_saturated(set), 0);
        for (unsigned left = kinds[i].largest - 1; left > 0; left--)
            cr_assert(remove_int(set, 5));
        cr_expect(!remove_int(set, 5) && info_of(set).bits_set == 0);

        add_times(set, 5, kinds[i].largest);
        for (unsigned removal = 0; removal < 20; removal++)
            ASSERT_STATUS(mmb_remove_int(set, 5, NULL, &last_error),
                          kinds[i].kind == MMB_TALLY ? MMB_ERR_SATURATED : MMB_OK);
        cr_expect(has_int(set, 5));
        cr_expect_eq(count_saturated(set), info_of(set).bits_set);
        close_set(set);
    }
}

Test(counting, removing_a_key_that_overflowed_loses_no_other)
{
    mmb_set *set = start_live("set", with_counters(bloom_params(MMB_KEYS_INT, 21, 0)));
    int64_t *others = random_ints(1, 20);
    add_times(set, 0, 300);
    ASSERT_OK(mmb_add_ints(set, others, 20, &last_error));
    for (unsigned removal = 0; removal < 300; removal++)
        cr_assert(remove_int(set, 0));
    cr_expect_eq(count_found(set, others, 20), 20);
    cr_expect_eq(count_saturated(set), info_of(set).hash_count);
    close_set(set);
    free(others);
}

Test(counting, a_crowded_filter_keeps_the_keys_that_were_not_removed)
{
    const size_t keys = 2000;
    int64_t *values = random_ints(2, 2 * keys);
    mmb_set *set = start_live("set", with_counters(bloom_params(MMB_KEYS_INT, 2 * keys, 1e-2)));
    ASSERT_OK(mmb_add_ints(set, values, keys, &last_error));
    for (unsigned round = 0; round < 7; round++)
        ASSERT_OK(mmb_add_ints(set, values + keys, keys, &last_error));
    cr_assert_gt(count_saturated(set), 0);
    for (unsigned round = 0; round < 7; round++)
        ASSERT_OK(mmb_remove_ints(set, values + keys, keys, NULL, &last_error));
    cr_expect_eq(count_found(set, values, keys), keys);
    close_set(set);
    ASSERT_OK(verify_file("set"));
    free(values);
}

Test(counting, removing_an_absent_key_changes_nothing)
{
    const mmb_params params = with_counters(bloom_params(MMB_KEYS_INT, 3000, 1e-4));
    int64_t *values = random_ints(3, 3000);
    build_ints("set", params, values, 3000);
    build_ints("copy", params, values, 3000);
    mmb_set *set = open_with("set", MMB_OPEN_WRITE);
    for (int64_t non_member = 0; non_member < 1000; non_member++)
        cr_assert(has_int(set, non_member) || !remove_int(set, non_member));
    close_set(set);
    cr_expect(same_bytes("set", "copy"));
    free(values);
}

enum {
    LONG_BATCH = 10000
};

/* Each value but the one at `stop` is in the set once. That one was added `times` times. */
static void check_removal_stops(mmb_kind kind, size_t stop, unsigned times, mmb_status expected)
{
    static int64_t values[LONG_BATCH];
    static mmb_answer answers[LONG_BATCH];
    const size_t after = LONG_BATCH - stop - 1;
    for (size_t i = 0; i < LONG_BATCH; i++)
        values[i] = i == stop ? 7 : 100 + 200 * (int64_t)i;
    mmb_set *set = start_live("set", sample_params(kind));
    ASSERT_OK(mmb_add_ints(set, values, stop, &last_error));
    add_times(set, 7, times);
    ASSERT_OK(mmb_add_ints(set, values + stop + 1, after, &last_error));

    memset(answers, MMB_NO, sizeof answers);
    ASSERT_STATUS(mmb_remove_ints(set, values, LONG_BATCH, answers, &last_error), expected);
    assert_message_has("set: cannot remove '7'");
    cr_assert(last_error.index == stop && !memchr(answers, MMB_NO, stop));
    cr_assert_eq(count_found(set, values, stop), 0);
    cr_assert_eq(count_found(set, values + stop + 1, after), after);
    ASSERT_STATUS(mmb_remove_ints(set, values + stop, 1, NULL, &last_error), expected);

    ASSERT_OK(mmb_remove_ints(set, values + stop + 1, after, NULL, &last_error));
    cr_assert_eq(count_found(set, values, LONG_BATCH), times > 0);
    close_set(set);
    ASSERT_OK(verify_file("set"));
}

Test(counting, a_batch_to_remove_stops_at_a_non_member_or_a_saturated_value)
{
    const size_t stops[] = {0, 1, 300, 4096, LONG_BATCH - 1};
    for (size_t i = 0; i < COUNT_OF(stops); i++) {
        check_removal_stops(MMB_COUNTING, stops[i], 0, MMB_ERR_ABSENT);
        check_removal_stops(MMB_TALLY, stops[i], MMB_TALLY_MORE, MMB_ERR_SATURATED);
    }
}

Test(counting, a_plain_filter_refuses_removal)
{
    BUILD_TEXTS("set", sample_params(MMB_BLOOM), "1");
    BUILD_TEXTS("copy", sample_params(MMB_BLOOM), "1");
    mmb_set *set = open_with("set", MMB_OPEN_WRITE);
    ASSERT_STATUS(mmb_remove(set, text_key("1"), NULL, &last_error), MMB_ERR_ARGUMENT);
    assert_message_has("counting");
    cr_expect_eq(count_saturated(set), 0);
    close_set(set);
    cr_expect(same_bytes("set", "copy"));
}

static void check_flatten(mmb_params plain, size_t count, int64_t mask)
{
    int64_t *values = random_ints(count, count);
    for (size_t i = 0; i < count; i++)
        values[i] &= mask;
    build_ints("plain", plain, values, count);
    build_ints("counting", with_counters(plain), values, count);
    mmb_build_options options = MMB_BUILD_OPTIONS_INIT;
    options.memory = MMB_MIN_MEMORY;
    ASSERT_OK(mmb_flatten("flat", "counting", &options, &last_error));
    cr_expect(same_bytes("flat", "plain"), "with %zu keys", count);
    free(values);
}

Test(counting, flattening_gives_the_filter_that_the_keys_build)
{
    mmb_params seeded = bloom_params(MMB_KEYS_INT, 77777, 1e-6);
    seeded.seed = 9;
    check_flatten(seeded, 70000, -1);
    check_flatten(bloom_params(MMB_KEYS_INT, 100, 0), 5000, 63);
    check_flatten(bloom_params(MMB_KEYS_INT, 12000000, 0), 40, -1);
}

Test(counting, flattening_a_self_sized_filter_does_too)
{
    check_flatten(bloom_params(MMB_KEYS_INT, 0, 0), 1, -1);
    check_flatten(bloom_params(MMB_KEYS_INT, 0, 1e-4), 3000, 1023);
    check_flatten(bloom_params(MMB_KEYS_INT, 0, 0), 400000, (1 << 19) - 1);
}

Test(counting, flattening_a_live_filter_sees_its_adds_and_removals)
{
    mmb_set *set = start_live("counting", sample_params(MMB_COUNTING));
    add_times(set, 1, 2);
    add_int(set, 2);
    cr_assert(remove_int(set, 1) && remove_int(set, 2));
    ASSERT_OK(mmb_flatten("flat", "counting", NULL, &last_error));
    add_int(set, 3);
    close_set(set);
    BUILD_TEXTS("plain", sample_params(MMB_BLOOM), "1");
    cr_expect(same_bytes("flat", "plain"));
}

/* The keys reach every chunk. An empty one is never read, so damage there could do no harm. */
Test(counting, flattening_refuses_damage)
{
    int64_t *values = random_ints(4, 5000);
    build_ints("counting", sample_params(MMB_COUNTING), values, 5000);
    free(values);
    for (size_t offset = 4096; offset < size_of_file("counting"); offset += 65537) {
        flip_bits("counting", offset, 0x10);
        mmb_status status = mmb_flatten("flat", "counting", NULL, &last_error);
        cr_assert_eq(status, MMB_ERR_DAMAGED, "damage at %zu gave status %d", offset, status);
        cr_assert_eq(count_entries("."), 1);
        flip_bits("counting", offset, 0x10);
    }
}

Test(counting, flattening_refuses_other_kinds_and_spares_its_input)
{
    for (size_t k = 0; k < COUNT_OF(kinds_that_add); k++) {
        const mmb_kind kind = kinds_that_add[k];
        const char *name = mmb_kind_name(kind);
        BUILD_TEXTS(name, sample_params(kind), "1");
        if (kind != MMB_COUNTING)
            ASSERT_STATUS(mmb_flatten("flat", name, NULL, &last_error), MMB_ERR_ARGUMENT);
    }
    cr_expect_neq(access("flat", F_OK), 0);
    ASSERT_STATUS(mmb_flatten("counting", "counting", NULL, &last_error), MMB_ERR_EXISTS);
}
