/* Bitmaps at their limits, and keys that name many values. */
#include "support.h"

#include <inttypes.h>

SCRATCH_SUITE(bitmap);

static mmb_params address_params(void)
{
    mmb_params params = bitmap_params(0, 0);
    params.keys = MMB_KEYS_IP;
    return params;
}

static void assert_key_names(mmb_params params, const char *key, int64_t low, int64_t high)
{
    BUILD_TEXTS("set", params, key);
    mmb_set *set = open_set("set");
    mmb_range remaining = MMB_ALL_VALUES;
    mmb_range runs[2];
    size_t count = 0;
    ASSERT_OK(mmb_list_ranges(set, &remaining, runs, COUNT_OF(runs), &count, &last_error));
    cr_assert_eq(count, 1, "%s gave %zu runs", key, count);
    cr_expect(runs[0].low == low && runs[0].high == high, "%s gave %" PRId64 " to %" PRId64, key,
              runs[0].low, runs[0].high);
    close_set(set);
}

static void assert_key_refused(mmb_params params, const char *key, mmb_status expected)
{
    mmb_builder *builder = start_build("refused", params, NULL);
    cr_expect_eq(mmb_build_add(builder, text_key(key), NULL), expected, "for %s", key);
    finish_build(builder);
    mmb_set *set = open_set("refused");
    cr_expect_eq(count_members(set), 0, "part of %s went in", key);
    close_set(set);
}

Test(bitmap, integer_ranges_split_at_the_first_dash_after_a_digit)
{
    const mmb_params params = bitmap_params(-100, 201);
    assert_key_names(params, "3-9", 3, 9);
    assert_key_names(params, "-5--1", -5, -1);
    assert_key_names(params, "-100-100", -100, 100);
    assert_key_names(params, " 7-7 ", 7, 7);
    assert_key_names(params, "-7", -7, -7);
    assert_key_refused(params, "9-3", MMB_ERR_KEY);
    assert_key_refused(params, "1-2-3", MMB_ERR_KEY);
    assert_key_refused(params, "1-", MMB_ERR_KEY);
    assert_key_refused(params, "90-101", MMB_ERR_RANGE);
    assert_key_refused(params, "-101-0", MMB_ERR_RANGE);
}

Test(bitmap, address_blocks_and_ranges)
{
    assert_key_names(address_params(), "10.0.0.0/8", 0x0a000000, 0x0affffff);
    assert_key_names(address_params(), "192.0.2.1/32", 0xc0000201, 0xc0000201);
    assert_key_names(address_params(), "255.255.255.254/31", 0xfffffffe, 0xffffffff);
    assert_key_names(address_params(), "1.2.3.4-1.2.4.0", 0x01020304, 0x01020400);
    assert_key_names(address_params(), "::ffff:1.2.3.4", 0x01020304, 0x01020304);
    assert_key_refused(address_params(), "10.0.0.0/33", MMB_ERR_KEY);
    assert_key_refused(address_params(), "10.0.0.0/", MMB_ERR_KEY);
    assert_key_refused(address_params(), "10.0.0.0/-1", MMB_ERR_KEY);
    assert_key_refused(address_params(), "1.2.3.9-1.2.3.4", MMB_ERR_KEY);
    assert_key_refused(address_params(), "2001:db8::1", MMB_ERR_RANGE);
    assert_key_refused(address_params(), "2001:db8::/32", MMB_ERR_RANGE);
}

Test(bitmap, an_ipv6_address_is_absent)
{
    BUILD_TEXTS("set", address_params(), "0.0.0.0/24");
    mmb_set *set = open_set("set");
    cr_expect(has_text(set, "::ffff:0.0.0.1"));
    cr_expect_not(has_text(set, "::1"));
    cr_expect_not(has_text(set, "2001:db8::1"));
    close_set(set);
}

Test(bitmap, a_value_outside_the_span_stops_a_batch_and_the_build_goes_on)
{
    const int64_t values[] = {10, 19, 20, 11};
    const int64_t outside[] = {9, 20, -10, INT64_MIN, INT64_MAX, 10 + (1L << 32)};
    mmb_builder *builder = start_build("set", bitmap_params(10, 10), NULL);
    ASSERT_STATUS(mmb_build_add_ints(builder, values, COUNT_OF(values), &last_error),
                  MMB_ERR_RANGE);
    cr_expect_eq(last_error.index, 2);
    for (size_t i = 0; i < COUNT_OF(outside); i++)
        ASSERT_STATUS(mmb_build_add_ints(builder, &outside[i], 1, &last_error), MMB_ERR_RANGE);
    ASSERT_OK(mmb_build_add(builder, text_key("15"), &last_error));
    finish_build(builder);

    mmb_set *set = open_set("set");
    cr_expect_eq(count_members(set), 3);
    cr_expect(has_int(set, 10) && has_int(set, 15) && has_int(set, 19));
    cr_expect_eq(count_found(set, outside, COUNT_OF(outside)), 0);
    close_set(set);
}

Test(bitmap, an_empty_one_has_and_lists_nothing)
{
    build_ints("set", bitmap_params(0, 0), NULL, 0);
    mmb_set *set = open_set("set");
    cr_expect_eq(count_members(set), 0);
    cr_expect_not(has_int(set, 0) || has_int(set, UINT32_MAX));
    mmb_range remaining = MMB_ALL_VALUES;
    int64_t value = 0;
    size_t count = 1;
    ASSERT_OK(mmb_list(set, &remaining, &value, 1, &count, &last_error));
    cr_expect_eq(count, 0);
    assert_verifies(set);
    close_set(set);
}

Test(bitmap, the_file_ends_at_its_highest_chunk_and_has_holes)
{
    BUILD_TEXTS("low", bitmap_params(0, 0), "5");
    cr_expect_lt(size_of_file("low"), 256 << 10);

    BUILD_TEXTS("wide", bitmap_params(0, 0), "5", "4294967295");
    mmb_set *set = open_set("wide");
    mmb_info info = info_of(set);
    cr_expect_eq(info.file_size, size_of_file("wide"));
    cr_expect_gt(info.file_size, 512 << 20);
    cr_expect_lt(info.disk_size, 8 << 20);
    cr_expect_eq(info.bits, 1UL << 32);
    cr_expect_eq(info.bits_set, 2);
    close_set(set);
}

Test(bitmap, ranges_and_single_values_build_the_same_file)
{
    BUILD_TEXTS("ranges", bitmap_params(0, 0), "524286-524289", "524288-524290");
    BUILD_TEXTS("values", bitmap_params(0, 0), "524290", "524289", "524288", "524287", "524286");
    cr_expect(same_bytes("ranges", "values"));
}

Test(bitmap, a_filter_has_no_ranges)
{
    const mmb_params params = bloom_params(MMB_KEYS_INT, 10, 0);
    mmb_range range = {1, 5};
    mmb_builder *builder = start_build("never", params, NULL);
    ASSERT_STATUS(mmb_build_add_range(builder, range, &last_error), MMB_ERR_ARGUMENT);
    mmb_build_cancel(builder);

    BUILD_TEXTS("set", params, "1");
    mmb_set *set = open_set("set");
    uint64_t members = 0;
    int64_t value = 0;
    mmb_range run;
    size_t count = 0;
    ASSERT_STATUS(mmb_count_range(set, range, &members, &last_error), MMB_ERR_ARGUMENT);
    ASSERT_STATUS(mmb_list(set, &range, &value, 1, &count, &last_error), MMB_ERR_ARGUMENT);
    ASSERT_STATUS(mmb_list_ranges(set, &range, &run, 1, &count, &last_error), MMB_ERR_ARGUMENT);
    close_set(set);
}
