/* The count of an intersection of Bloom filters: estimated beforehand, and unknown afterwards. */
#include "support.h"

#include <stdlib.h>

SCRATCH_SUITE(overlap);

enum {
    KEYS = 100000
};

static const char *const inputs[] = {"a", "b", "c", "d", "e", "f", "g", "h", "i"};

/* Each has KEYS keys. `common` are in all of them, and each other one in at most two. */
static void build_inputs(size_t count, size_t common, size_t in_pairs, double fpr)
{
    int64_t *values = random_ints(common, (count + 1) * KEYS);
    const size_t own = KEYS - common;
    const mmb_build_options forced = {sizeof forced, .flags = MMB_BUILD_FORCE};
    for (size_t i = 0; i < count; i++) {
        mmb_builder *builder =
            start_build(inputs[i], bloom_params(MMB_KEYS_INT, KEYS, fpr), &forced);
        ASSERT_OK(mmb_build_add_ints(builder, values, common, &last_error));
        ASSERT_OK(
            mmb_build_add_ints(builder, values + common + i * (own - in_pairs), own, &last_error));
        finish_build(builder);
    }
    free(values);
}

static uint64_t preview(const char *const *paths, size_t count, mmb_set_operation operation)
{
    uint64_t counts[COUNT_OF(inputs) + 1];
    ASSERT_OK(mmb_merge_counts(paths, count, operation, NULL, counts, &last_error));
    return counts[count];
}

Test(overlap, the_estimate_is_within_a_hundredth_of_the_capacity)
{
    static const struct {
        size_t count;
        size_t common;
        size_t in_pairs;
        double fpr;
    } cases[] = {{2, 0, 0, 1e-3},        {2, 0, 0, 1e-9},     {2, 30000, 0, 0.1},
                 {2, KEYS, 0, 1e-3},     {3, 0, 50000, 1e-3}, {3, 20000, 30000, 1e-6},
                 {8, 60000, 10000, 1e-3}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        build_inputs(cases[i].count, cases[i].common, cases[i].in_pairs, cases[i].fpr);
        const double estimate = (double)preview(inputs, cases[i].count, MMB_INTERSECTION);
        cr_expect_float_eq(estimate, (double)cases[i].common, KEYS / 100.0, "case %zu: %g", i,
                           estimate);
    }
}

Test(overlap, too_many_filters_or_too_full_a_union_give_no_estimate)
{
    build_inputs(9, 90000, 0, 0.1);
    cr_expect_eq(preview(inputs, 9, MMB_INTERSECTION), MMB_NO_COUNT);
    build_inputs(6, 0, 0, 0.1);
    cr_expect_eq(preview(inputs, 6, MMB_INTERSECTION), MMB_NO_COUNT);
}

Test(overlap, an_intersection_and_what_is_merged_with_it_have_no_count)
{
    build_inputs(2, 0, 0, 1e-3);
    ASSERT_OK(mmb_merge("both", inputs, 2, MMB_INTERSECTION, NULL, &last_error));
    const char *const later[] = {"a", "both"};
    cr_expect_eq(preview(later, 2, MMB_UNION), MMB_NO_COUNT);
    cr_expect_eq(preview(later, 2, MMB_INTERSECTION), MMB_NO_COUNT);
    ASSERT_OK(mmb_merge("later", later, 2, MMB_UNION, NULL, &last_error));

    for (int i = 0; i < 2; i++) {
        mmb_set *set = open_set(i ? "later" : "both");
        uint64_t count;
        ASSERT_STATUS(mmb_count(set, &count, &last_error), MMB_ERR_ARGUMENT);
        assert_message_has("intersection");
        cr_expect_eq(info_of(set).count, MMB_NO_COUNT);
        cr_expect_gt(info_of(set).count_by_fill, KEYS / 4);
        close_set(set);
    }
}

Test(overlap, an_empty_intersection_and_that_of_one_filter_have_counts)
{
    build_inputs(1, 0, 0, 1e-3);
    ASSERT_OK(mmb_merge("alone", inputs, 1, MMB_INTERSECTION, NULL, &last_error));
    cr_expect(same_bytes("alone", "a"));

    create_set("b", bloom_params(MMB_KEYS_INT, KEYS, 1e-3));
    cr_expect_eq(preview(inputs, 2, MMB_INTERSECTION), 0);
    ASSERT_OK(mmb_merge("both", inputs, 2, MMB_INTERSECTION, NULL, &last_error));
    mmb_set *set = open_set("both");
    cr_expect_eq(count_members(set), 0);
    close_set(set);
}
