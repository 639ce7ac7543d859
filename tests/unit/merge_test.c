/* Every set operation against a plain model, and what a merge refuses. */
#include "support.h"

#include <stdlib.h>
#include <string.h>

SCRATCH_SUITE(merge);

enum {
    INPUTS = 4,
    BASE = -700000,
    SPAN = 3 * 524288 + 77, /* A bitmap of four chunks, the last of them short. */
    MOST_VALUES = 6000,
};

static const char *const inputs[INPUTS] = {"a", "b", "c", "d"};
static const mmb_build_options forced = {sizeof forced, .flags = MMB_BUILD_FORCE};

struct parts {
    size_t count;
    size_t sizes[INPUTS];
    int64_t values[INPUTS][MOST_VALUES];
    uint8_t members[SPAN]; /* Bit i: the value is in part i. */
};

/* Values cluster at both ends of the span and at the borders of chunks. Each part leaves some
 * clusters out, so that empty chunks meet full ones. */
static struct parts *build_parts(mmb_params params, uint64_t seed)
{
    static const int64_t clusters[] = {0, 524288 - 500, 2 * 524288 + 9000, SPAN - 1000};
    struct parts *parts = calloc(1, sizeof *parts);
    cr_assert_not_null(parts);
    parts->count = 1 + seed % INPUTS;
    for (size_t i = 0; i < parts->count; i++) {
        uint64_t used = next_random(&seed);
        used |= next_random(&seed);
        for (uint64_t left = next_random(&seed) % MOST_VALUES; left > 0; left--) {
            const size_t cluster = next_random(&seed) % COUNT_OF(clusters);
            const int64_t position = clusters[cluster] + (int64_t)(next_random(&seed) % 1000);
            if (used >> cluster & 1) {
                parts->values[i][parts->sizes[i]++] = BASE + position;
                parts->members[position] |= (uint8_t)(1U << i);
            }
        }
        mmb_builder *builder = start_build(inputs[i], params, &forced);
        ASSERT_OK(mmb_build_add_ints(builder, parts->values[i], parts->sizes[i], &last_error));
        finish_build(builder);
    }
    return parts;
}

static bool in_result(unsigned members, size_t count, mmb_set_operation operation)
{
    const bool results[] = {[MMB_UNION] = members != 0,
                            [MMB_INTERSECTION] = members == (1U << count) - 1,
                            [MMB_DIFFERENCE] = members == 1,
                            [MMB_XOR] = __builtin_parity(members)};
    return results[operation];
}

static void check_dry_run(const struct parts *parts, mmb_set_operation operation)
{
    uint64_t counts[INPUTS + 1];
    ASSERT_OK(mmb_merge_counts(inputs, parts->count, operation, NULL, counts, &last_error));
    for (size_t i = 0; i <= parts->count; i++) {
        mmb_set *set = open_set(i < parts->count ? inputs[i] : "merged");
        cr_assert_eq(counts[i], count_members(set));
        close_set(set);
    }
}

static void check_bounds(mmb_range expected)
{
    mmb_range bounds;
    mmb_set *set = open_set("merged");
    ASSERT_OK(mmb_bounds(set, &bounds, &last_error));
    cr_assert(bounds.low == expected.low && bounds.high == expected.high);
    close_set(set);
}

static void check_bitmap_operation(const struct parts *parts, mmb_set_operation operation)
{
    mmb_builder *model = start_build("model", bitmap_params(BASE, SPAN), &forced);
    mmb_range bounds = {1, 0};
    for (int64_t position = 0; position < SPAN; position++) {
        if (!parts->members[position] ||
            !in_result(parts->members[position], parts->count, operation))
            continue;
        const int64_t value = BASE + position;
        ASSERT_OK(mmb_build_add_ints(model, &value, 1, &last_error));
        bounds = (mmb_range){bounds.low > bounds.high ? value : bounds.low, value};
    }
    finish_build(model);

    ASSERT_OK(mmb_merge("merged", inputs, parts->count, operation, &forced, &last_error));
    cr_assert(same_bytes("merged", "model"), "operation %d", operation);
    check_dry_run(parts, operation);
    check_bounds(bounds);
}

Test(merge, every_operation_on_bitmaps_gives_the_models_file)
{
    for (uint64_t seed = 0; seed < 16; seed++) {
        struct parts *parts = build_parts(bitmap_params(BASE, SPAN), seed);
        for (mmb_set_operation operation = MMB_UNION; operation <= MMB_XOR; operation++)
            check_bitmap_operation(parts, operation);
        free(parts);
    }
}

static void check_union(mmb_params params, mmb_kind kind, uint64_t seed)
{
    params.kind = kind;
    struct parts *parts = build_parts(params, seed);
    mmb_builder *model = start_build("model", params, &forced);
    for (size_t i = 0; i < parts->count; i++)
        ASSERT_OK(mmb_build_add_ints(model, parts->values[i], parts->sizes[i], &last_error));
    finish_build(model);

    ASSERT_OK(mmb_merge("merged", inputs, parts->count, MMB_UNION, &forced, &last_error));
    cr_assert(same_bytes("merged", "model"), "%s", mmb_kind_name(kind));
    check_dry_run(parts, MMB_UNION);
    free(parts);
}

Test(merge, a_union_is_the_build_of_all_the_keys_with_their_repeats)
{
    for (uint64_t seed = 0; seed < 8; seed++) {
        const mmb_params filter = bloom_params(MMB_KEYS_INT, seed < 4 ? 4000 : 200000, 1e-4);
        check_union(filter, MMB_BLOOM, seed);
        check_union(filter, MMB_COUNTING, seed);
        check_union(bitmap_params(BASE, SPAN), MMB_TALLY, seed);
    }
}

Test(merge, an_intersection_of_filters_passes_what_every_input_passes)
{
    struct parts *parts = build_parts(bloom_params(MMB_KEYS_INT, 4000, 0.05), 2);
    ASSERT_OK(mmb_merge("merged", inputs, parts->count, MMB_INTERSECTION, NULL, &last_error));
    mmb_set *sets[] = {open_set("a"), open_set("b"), open_set("c"), open_set("merged")};
    size_t disagreements = 0;
    for (int64_t value = BASE; value < BASE + 20000; value++)
        disagreements +=
            has_int(sets[3], value) !=
            (has_int(sets[0], value) && has_int(sets[1], value) && has_int(sets[2], value));
    cr_assert_eq(disagreements, 0);
    cr_assert_gt(info_of(sets[3]).bits_set, 0);
    for (size_t i = 0; i < COUNT_OF(sets); i++)
        close_set(sets[i]);
    free(parts);
}

Test(merge, counts_by_position_add_up_in_every_kind)
{
    for (mmb_kind kind = MMB_BLOOM; kind <= MMB_TALLY; kind++) {
        const bool filter = kind == MMB_BLOOM || kind == MMB_COUNTING;
        mmb_params params =
            filter ? bloom_params(MMB_KEYS_INT, 100000, 0.01) : bitmap_params(BASE, SPAN);
        params.kind = kind;
        free(build_parts(params, 4));

        mmb_set *set = open_set("a");
        const mmb_info info = info_of(set);
        uint64_t total = 0;
        uint64_t count;
        for (uint64_t first = 0; first < info.bits; first += 7001, total += count)
            ASSERT_OK(mmb_count_bits_set(set, first, 7001, &count, &last_error));
        cr_assert(total == info.bits_set && total > 0);
        ASSERT_OK(mmb_count_bits_set(set, UINT64_MAX, UINT64_MAX, &count, &last_error));
        cr_assert_eq(count, 0);
        close_set(set);
    }
}

static void assert_refused(mmb_params a, mmb_params b, mmb_set_operation operation,
                           mmb_status status, const char *words)
{
    finish_build(start_build("a", a, &forced));
    finish_build(start_build("b", b, &forced));
    ASSERT_STATUS(mmb_merge("merged", inputs, 2, operation, NULL, &last_error), status);
    assert_message_has(words);
    cr_assert_eq(count_entries("."), 2);
}

Test(merge, a_mismatch_names_its_field)
{
    const mmb_params usual = bloom_params(MMB_KEYS_TEXT, 5000, 0.01);
    mmb_params seeded = usual;
    mmb_params caseless = usual;
    seeded.seed = 9;
    caseless.ignore_case = 1;
    const struct {
        mmb_params other;
        const char *words;
    } cases[] = {
        {bitmap_params(0, 100), "differ in kind"},
        {bloom_params(MMB_KEYS_HEX, 5000, 0.01), "differ in key rule: text against hex"},
        {caseless, "text against text ignoring case"},
        {seeded, "differ in key seed: 0x0000000000000000 against 0x0000000000000009"},
        {bloom_params(MMB_KEYS_TEXT, 5000, 0.02), "differ in target fpr: 0.01 against 0.02"},
        {bloom_params(MMB_KEYS_TEXT, 9000, 0.01), "one capacity of 9000 covers"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(usual, cases[i].other, MMB_UNION, MMB_ERR_MISMATCH, cases[i].words);
    assert_refused(bitmap_params(0, 100), bitmap_params(-1, 100), MMB_XOR, MMB_ERR_MISMATCH,
                   "differ in span: 0:99 against -1:98");
}

Test(merge, an_operation_that_could_lose_keys_is_refused)
{
    mmb_params params = bloom_params(MMB_KEYS_TEXT, 5000, 0.01);
    assert_refused(params, params, MMB_XOR, MMB_ERR_ARGUMENT, "only by union or intersection");
    params.kind = MMB_COUNTING;
    assert_refused(params, params, MMB_INTERSECTION, MMB_ERR_ARGUMENT, "only by union");
}

Test(merge, an_overfull_union_is_refused_with_a_capacity_that_would_do)
{
    int64_t *values = random_ints(1, 20000);
    build_ints("a", bloom_params(MMB_KEYS_INT, 10000, 0.001), values, 10000);
    build_ints("b", bloom_params(MMB_KEYS_INT, 10000, 0.001), values + 10000, 10000);
    ASSERT_STATUS(mmb_merge("a", inputs, 2, MMB_UNION, NULL, &last_error), MMB_ERR_FULL);
    const char *advice = strstr(last_error.message, "one capacity of ");
    cr_assert_not_null(advice);
    const uint64_t capacity = strtoull(advice + strlen("one capacity of "), NULL, 10);
    cr_assert(capacity >= 20000 && capacity < 21500);
    free(values);
}

Test(merge, damage_is_not_passed_on)
{
    BUILD_TEXTS("a", bitmap_params(0, 1000), "1");
    BUILD_TEXTS("b", bitmap_params(0, 1000), "2");
    flip_bits("b", size_of_file("b") - 5, 1);
    for (mmb_set_operation operation = MMB_UNION; operation <= MMB_XOR; operation++)
        ASSERT_STATUS(mmb_merge("merged", inputs, 2, operation, NULL, &last_error),
                      MMB_ERR_DAMAGED);
    cr_assert_eq(count_entries("."), 2);
}

Test(merge, an_abandoned_input_gives_a_sealed_copy)
{
    BUILD_TEXTS("a", bitmap_params(0, 1000), "1");
    BUILD_TEXTS("model", bitmap_params(0, 1000), "1", "7");
    abandon("a");
    ASSERT_OK(mmb_merge("merged", inputs, 1, MMB_UNION, NULL, &last_error));
    cr_assert(same_bytes("merged", "model"));
}
