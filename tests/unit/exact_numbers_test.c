/* Exact sets of numbers, against an array of flags that is laid at several places on the line. */
#include "support.h"

#include <stdlib.h>
#include <unistd.h>

SCRATCH_SUITE(exact_numbers);

enum {
    SIZE = 6 * 65536,
    INPUTS = 3,
};

static const mmb_params exact = {
    .struct_size = sizeof exact, .kind = MMB_EXACT, .keys = MMB_KEYS_INT};

/* Stretches of every density and length of run, so that each form of block meets each other. */
static void fill_model(bool *model, uint64_t *state)
{
    for (size_t at = 0; at < SIZE;) {
        const uint64_t longest_gap = 1U << next_random(state) % 12;
        const uint64_t longest_run = next_random(state) % 2 ? 1 : 1U << next_random(state) % 17;
        for (size_t end = at + next_random(state) % 90000; at < end && at < SIZE;) {
            for (uint64_t gap = next_random(state) % (longest_gap + 1); gap-- && at < SIZE;)
                model[at++] = false;
            for (uint64_t run = 1 + next_random(state) % longest_run; run-- && at < SIZE;)
                model[at++] = true;
        }
    }
}

static void build_model(const char *path, mmb_params params, const bool *model, int64_t base)
{
    const mmb_build_options options = {.struct_size = sizeof options, .flags = MMB_BUILD_FORCE};
    mmb_builder *builder = start_build(path, params, &options);
    for (int64_t end = SIZE, first; end > 0; end = first) {
        for (first = end - 1; first > 0 && model[first - 1] == model[end - 1] && first % 1000;)
            first--;
        const int64_t value = base + first;
        if (model[first] && first == end - 1)
            ASSERT_OK(mmb_build_add_ints(builder, &value, 1, &last_error));
        else if (model[first])
            ASSERT_OK(
                mmb_build_add_range(builder, (mmb_range){value, base + (end - 1)}, &last_error));
    }
    finish_build(builder);
}

static void check_ranges(mmb_set *set, const bool *model, int64_t base)
{
    mmb_listing *listing;
    mmb_wide_range range;
    size_t count;
    ASSERT_OK(mmb_listing_open(set, &listing, &last_error));
    for (int64_t first = 0, last = 0, seen = 0; first < SIZE; first = ++last) {
        if (!model[first])
            continue;
        while (last + 1 < SIZE && model[last + 1])
            last++;
        bool right = mmb_listing_next_ranges(listing, &range, 1, &count, NULL) == MMB_OK && count &&
                     (int64_t)range.first.low == base + first &&
                     (int64_t)range.last.low == base + last;
        if (seen++ % 50 == 0 || last - first > 1000) {
            const int64_t middle = base + (first + last) / 2;
            mmb_answer answer;
            mmb_match match;
            right &= mmb_which_ints(set, &middle, 1, &answer, &match, NULL) == MMB_OK && answer &&
                     match.range.first.low == range.first.low &&
                     match.range.last.low == range.last.low;
        }
        if (!right)
            cr_assert_fail("the range from %ld to %ld", first, last);
    }
    ASSERT_OK(mmb_listing_next_ranges(listing, &range, 1, &count, &last_error));
    cr_assert_eq(count, 0);
    mmb_listing_close(listing);
}

/* In pages of many sizes, with a range now and then, which must go on from the last value. */
static void check_values(mmb_set *set, const bool *model, int64_t base)
{
    mmb_listing *listing;
    ASSERT_OK(mmb_listing_open(set, &listing, &last_error));
    int64_t at = 0;
    uint64_t state = 1;
    for (size_t count = 1; count > 0;) {
        const size_t capacity = 1 + next_random(&state) % (1U << next_random(&state) % 14);
        int64_t *values = malloc(capacity * sizeof *values);
        ASSERT_OK(mmb_listing_next_values(listing, values, capacity, &count, &last_error));
        for (size_t i = 0; i < count; i++, at++) {
            while (at < SIZE && !model[at])
                at++;
            if (at == SIZE || values[i] != base + at)
                cr_assert_fail("the value at %ld", at);
        }
        free(values);

        mmb_wide_range range;
        size_t ranges = 0;
        if (next_random(&state) % 4 == 0)
            ASSERT_OK(mmb_listing_next_ranges(listing, &range, 1, &ranges, &last_error));
        if (ranges > 0) {
            const bool *next = memchr(model + at, true, (size_t)(SIZE - at));
            cr_assert_eq((int64_t)range.first.low, base + (next - model));
            at = (int64_t)range.last.low - base + 1;
        }
    }
    cr_assert_null(memchr(model + at, true, (size_t)(SIZE - at)));
    mmb_listing_close(listing);
}

/* Closes the set. */
static void check_model(mmb_set *set, const bool *model, int64_t base)
{
    static int64_t values[SIZE];
    static mmb_answer answers[SIZE];
    uint64_t members = 0;
    for (int64_t i = 0; i < SIZE; i++) {
        values[i] = base + i;
        members += model[i];
    }
    ASSERT_OK(mmb_has_ints(set, values, SIZE, answers, &last_error));
    cr_assert_eq(memcmp(answers, model, SIZE), 0);
    cr_assert(!has_int(set, (int64_t)((uint64_t)base - 1)));
    cr_assert(!has_int(set, (int64_t)((uint64_t)base + SIZE)));
    cr_assert_eq(count_members(set), members);
    check_ranges(set, model, base);
    check_values(set, model, base);
    assert_verifies(set);
    close_set(set);
}

/* Merges handles one at a time, so that a result in memory is an input too, and holds the last to
 * the file "merged". */
static mmb_set *merge_in_memory(const char *const *paths, size_t count, mmb_set_operation operation)
{
    mmb_set *result = open_set(paths[0]);
    for (size_t i = 1; i < count; i++) {
        mmb_set *const inputs[] = {result, open_set(paths[i])};
        ASSERT_OK(mmb_merge_sets(inputs, 2, operation, NULL, &result, &last_error));
        close_set(inputs[0]);
        close_set(inputs[1]);
    }
    mmb_set *merged = open_set("merged");
    cr_assert_eq(count_members(result), count_members(merged));
    cr_assert_eq(info_of(result).ranges, info_of(merged).ranges);
    close_set(merged);
    ASSERT_OK(mmb_save(result, "saved", NULL, &last_error));
    cr_assert(same_bytes("saved", "merged"));
    cr_assert_eq(unlink("saved"), 0);
    return result;
}

static bool is_in_result(mmb_set_operation operation, bool first, int holders)
{
    const bool results[] = {[MMB_UNION] = holders > 0,
                            [MMB_INTERSECTION] = holders == INPUTS,
                            [MMB_DIFFERENCE] = first && holders == 1,
                            [MMB_XOR] = holders % 2};
    return results[operation];
}

Test(exact_numbers, every_merge_gives_the_bytes_that_its_members_build)
{
    static bool models[INPUTS + 1][SIZE];
    static const char *const paths[] = {"a", "b", "c"};
    static const int64_t bases[] = {0, -200001, INT64_MIN, INT64_MAX - SIZE + 1, 777, 4096};
    const mmb_build_options force = {.struct_size = sizeof force, .flags = MMB_BUILD_FORCE};
    for (uint64_t round = 0, state = 1; round < COUNT_OF(bases); round++) {
        const int64_t base = bases[round];
        for (size_t i = 0; i < INPUTS; i++) {
            fill_model(models[i], &state);
            build_model(paths[i], i == round % 4 ? bitmap_params(base, SIZE) : exact, models[i],
                        base);
            check_model(open_set(paths[i]), models[i], base);
        }
        for (mmb_set_operation operation = MMB_UNION; operation <= MMB_XOR; operation++) {
            uint64_t members = 0;
            for (size_t i = 0; i < SIZE; i++)
                members += models[INPUTS][i] = is_in_result(
                    operation, models[0][i], models[0][i] + models[1][i] + models[2][i]);
            uint64_t counts[INPUTS + 1];
            ASSERT_OK(mmb_merge("merged", paths, INPUTS, operation, &force, &last_error));
            ASSERT_OK(mmb_merge_counts(paths, INPUTS, operation, NULL, counts, &last_error));
            cr_assert_eq(counts[INPUTS], members);
            check_model(open_set("merged"), models[INPUTS], base);
            check_model(merge_in_memory(paths, INPUTS, operation), models[INPUTS], base);
            build_model("built", exact, models[INPUTS], base);
            cr_assert(same_bytes("merged", "built"), "round %lu, operation %d", round, operation);
        }
    }
}

/* Blocks of values unpack in two ways, by their spacing, which here changes as they go. */
Test(exact_numbers, scattered_values_merge_at_every_spacing)
{
    static int64_t values[2 + MMB_XOR + 1][SIZE / 4];
    static const char *const paths[] = {"a", "b"};
    const mmb_build_options force = {.struct_size = sizeof force, .flags = MMB_BUILD_FORCE};
    size_t counts[COUNT_OF(values)] = {0};
    uint64_t state = 1;
    int64_t value = INT64_MAX;
    for (uint64_t i = 0, gap = 0, skew = 0; i < SIZE / 4; i++) {
        if (i % 700 == 0) {
            gap = (uint64_t)16 << next_random(&state) % 20;
            skew = next_random(&state) % 7;
        }
        const bool a = next_random(&state) % 64 < 1U << skew;
        const bool b = next_random(&state) % 64 < 64U >> skew;
        const bool holds[] = {
            a,
            b,
            [2 + MMB_UNION] = a || b,
            [2 + MMB_INTERSECTION] = a && b,
            [2 + MMB_DIFFERENCE] = a && !b,
            [2 + MMB_XOR] = a != b,
        };
        for (size_t set = 0; set < COUNT_OF(holds); set++)
            if (holds[set])
                values[set][counts[set]++] = value;
        value -= (int64_t)(1 + next_random(&state) % gap);
    }

    build_ints("a", exact, values[0], counts[0]);
    build_ints("b", exact, values[1], counts[1]);
    for (mmb_set_operation operation = MMB_UNION; operation <= MMB_XOR; operation++) {
        ASSERT_OK(mmb_merge("merged", paths, 2, operation, &force, &last_error));
        build_ints("built", exact, values[2 + operation], counts[2 + operation]);
        cr_assert(same_bytes("merged", "built"), "operation %d", operation);
        cr_assert_eq(unlink("built"), 0);

        mmb_set *result = merge_in_memory(paths, 2, operation);
        const size_t count = counts[2 + operation];
        cr_assert_eq(count_found(result, values[2 + operation], count), count);
        cr_assert_eq(count_found(result, values[2 + MMB_UNION], counts[2 + MMB_UNION]), count);
        close_set(result);
    }
}

enum {
    CANDIDATES = 200000,
    LISTS = INPUTS + MMB_XOR + 1,
};

/* The inputs, and then the result of each operation. Which input is sparser changes as they go, and
 * some values come in runs. */
static void draw_lists(int64_t values[LISTS][CANDIDATES], size_t counts[LISTS],
                       uint64_t longest_gap, uint64_t *state)
{
    uint64_t one_in[INPUTS] = {1, 1, 1};
    int64_t value = -1000;
    for (size_t i = 0; i < CANDIDATES; i++) {
        if (next_random(state) % 5000 == 0)
            one_in[next_random(state) % INPUTS] = 1U << next_random(state) % 4 * 3;
        bool holds[LISTS] = {false};
        for (size_t set = 0; set < INPUTS; set++)
            holds[set] = next_random(state) % one_in[set] == 0 && next_random(state) % 8 > 0;
        for (mmb_set_operation operation = MMB_UNION; operation <= MMB_XOR; operation++)
            holds[INPUTS + operation] =
                is_in_result(operation, holds[0], holds[0] + holds[1] + holds[2]);
        for (size_t set = 0; set < LISTS; set++)
            if (holds[set])
                values[set][counts[set]++] = value;
        const bool touches = next_random(state) % 20 == 0;
        value += touches ? 1 : (int64_t)(1 + next_random(state) % longest_gap);
    }
}

/* Where one input is much sparser, its values are looked up in the other. In a merge of three, a
 * pair has the result of another as a side. */
Test(exact_numbers, sparse_values_merge_with_dense_ones_in_any_order)
{
    static int64_t values[LISTS][CANDIDATES];
    static const char *const paths[] = {"a", "b", "c"};
    const mmb_build_options force = {.struct_size = sizeof force, .flags = MMB_BUILD_FORCE};
    for (uint64_t round = 0, state = 1; round < 4; round++) {
        size_t counts[LISTS] = {0};
        draw_lists(values, counts, 100U << 5 * round, &state);
        for (size_t set = 0; set < INPUTS; set++)
            build_ints(paths[set], exact, values[set], counts[set]);
        for (mmb_set_operation operation = MMB_UNION; operation <= MMB_XOR; operation++) {
            ASSERT_OK(mmb_merge("merged", paths, INPUTS, operation, &force, &last_error));
            build_ints("built", exact, values[INPUTS + operation], counts[INPUTS + operation]);
            cr_assert(same_bytes("merged", "built"), "round %lu, operation %d", round, operation);
            close_set(merge_in_memory(paths, INPUTS, operation));
        }
    }
}

/* A union of offsets makes runs that are longer than a block. */
Test(exact_numbers, values_that_interleave_unite_into_runs)
{
    enum {
        EACH = 100
    };
    static const char *const paths[] = {"a", "b", "c"};
    static const int64_t starts[] = {0, 1 << 20, 1 << 28};
    for (int64_t set = 0; set < INPUTS; set++) {
        int64_t values[COUNT_OF(starts) * EACH];
        for (size_t i = 0; i < COUNT_OF(values); i++)
            values[i] = starts[i / EACH] + (int64_t)(i % EACH) * INPUTS + set;
        build_ints(paths[set], exact, values, COUNT_OF(values));
    }
    ASSERT_OK(mmb_merge("merged", paths, INPUTS, MMB_UNION, NULL, &last_error));
    mmb_set *result = merge_in_memory(paths, INPUTS, MMB_UNION);
    cr_assert_eq(info_of(result).ranges, COUNT_OF(starts));
    close_set(result);
}

/* Two blocks of "a" fill one of the result as far as offsets reach, and "b" goes on from there. */
Test(exact_numbers, a_run_at_the_end_of_a_blocks_reach_stays_whole)
{
    enum {
        BLOCK = 128,
        STEP = 100,
        LAST = (1 << 24) - 10
    };
    int64_t a[3][BLOCK];
    int64_t b[BLOCK];
    for (int64_t i = 0; i < BLOCK; i++) {
        a[0][i] = i * STEP;
        a[1][i] = LAST - i * STEP;
        a[2][i] = (1 << 28) + i * STEP;
        b[i] = LAST + 1 + i * STEP;
    }
    static const char *const paths[] = {"a", "b"};
    build_ints("a", exact, (int64_t *)a, sizeof a / sizeof **a);
    build_ints("b", exact, b, BLOCK);
    ASSERT_OK(mmb_merge("merged", paths, 2, MMB_UNION, NULL, &last_error));
    mmb_set *result = merge_in_memory(paths, 2, MMB_UNION);
    mmb_answer answer;
    mmb_match match;
    ASSERT_OK(mmb_which_ints(result, b, 1, &answer, &match, &last_error));
    cr_assert(answer == MMB_YES && match.range.first.low == LAST);
    close_set(result);
}

Test(exact_numbers, a_tally_lists_its_ranges_too)
{
    static bool model[SIZE];
    static int64_t values[SIZE];
    size_t count = 0;
    fill_model(model, &(uint64_t){5});
    for (int64_t i = 0; i < SIZE; i++)
        if (model[i])
            values[count++] = i - 70000;
    build_ints("tally", with_counters(bitmap_params(-70000, SIZE)), values, count);
    check_model(open_set("tally"), model, -70000);
}

Test(exact_numbers, a_build_that_spills_has_the_same_bytes)
{
    const size_t count = 1500000;
    int64_t *values = random_ints(3, count);
    for (size_t i = 0; i < count; i++)
        values[i] >>= i % 3 == 0 ? 0 : 40 + (int)(i % 8);
    build_ints("roomy", exact, values, count);

    const mmb_build_options options = {.struct_size = sizeof options, .memory = MMB_MIN_MEMORY};
    mmb_builder *builder = start_build("spilled", exact, &options);
    ASSERT_OK(mmb_build_add_ints(builder, values + count / 3, count - count / 3, &last_error));
    ASSERT_OK(mmb_build_add_ints(builder, values, count / 2, &last_error));
    finish_build(builder);
    cr_assert(same_bytes("roomy", "spilled"));

    mmb_set *set = open_set("spilled");
    cr_assert_eq(count_found(set, values, count), count);
    assert_verifies(set);
    close_set(set);
    free(values);
}

Test(exact_numbers, the_calls_for_bitmaps_list_it)
{
    BUILD_TEXTS("set", exact, "-9--7", "5", "70000-70002", "9223372036854775807");
    mmb_set *set = open_set("set");
    mmb_range range;
    ASSERT_OK(mmb_bounds(set, &range, &last_error));
    cr_assert(range.low == -9 && range.high == INT64_MAX);

    uint64_t number;
    ASSERT_OK(mmb_count_range(set, (mmb_range){-8, 70000}, &number, &last_error));
    cr_assert_eq(number, 4);

    static const int64_t expected[] = {-9, -8, -7, 5, 70000, 70001, 70002, INT64_MAX};
    int64_t values[COUNT_OF(expected) + 2];
    size_t listed = 0;
    for (size_t count = 1; count > 0; listed += count)
        ASSERT_OK(mmb_list(set, &range, values + listed, 2, &count, &last_error));
    cr_assert_eq(listed, COUNT_OF(expected));
    cr_assert_arr_eq(values, expected, sizeof expected);
    close_set(set);
}

Test(exact_numbers, the_calls_for_bitmaps_never_leave_out_what_they_cannot_name)
{
    static const struct {
        mmb_key_rule rule;
        const char *keys[2];
    } cases[] = {{MMB_KEYS_UINT, {"1", "9223372036854775808"}}, {MMB_KEYS_IP, {"1.2.3.4", "::1"}}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        mmb_params params = exact;
        params.keys = cases[i].rule;
        BUILD_TEXTS(cases[i].keys[0], params, cases[i].keys[0], cases[i].keys[1]);
        mmb_set *set = open_set(cases[i].keys[0]);
        mmb_range range = MMB_ALL_VALUES;
        int64_t value;
        size_t count;
        ASSERT_STATUS(mmb_list(set, &range, &value, 1, &count, &last_error), MMB_ERR_RANGE);
        ASSERT_STATUS(mmb_bounds(set, &range, &last_error), MMB_ERR_RANGE);
        close_set(set);
    }
}

Test(exact_numbers, the_whole_line_has_a_wide_count)
{
    mmb_builder *builder = start_build("all", exact, NULL);
    ASSERT_OK(mmb_build_add_range(builder, (mmb_range)MMB_ALL_VALUES, &last_error));
    finish_build(builder);
    mmb_set *set = open_set("all");
    cr_assert(has_int(set, INT64_MIN) && has_int(set, 0) && has_int(set, INT64_MAX));

    uint64_t counts[2];
    mmb_wide_count wide;
    ASSERT_STATUS(mmb_count(set, counts, &last_error), MMB_ERR_RANGE);
    ASSERT_STATUS(
        mmb_merge_counts((const char *[]){"all"}, 1, MMB_UNION, NULL, counts, &last_error),
        MMB_ERR_RANGE);
    ASSERT_OK(mmb_count_wide(set, &wide, &last_error));
    cr_assert_str_eq(wide.digits, "18446744073709551616");
    assert_verifies(set);
    close_set(set);
}
