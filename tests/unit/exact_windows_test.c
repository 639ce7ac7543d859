/* Merges whose inputs change their form from one window of 65,536 numbers to the next. Each pair of
 * forms takes another step, and must leave the window fit for the step after it. */
#include "support.h"

#include <stdlib.h>

enum {
    WINDOW = 65536,
    SIZE = 5 * WINDOW,
    WORDS = SIZE / 64,
    MOST_INPUTS = 4,
    ROUNDS = 400,
};

static int64_t values[SIZE];

static size_t list_model(const uint64_t *model, int64_t *listed)
{
    size_t count = 0;
    for (int64_t i = 0; i < WORDS; i++)
        for (uint64_t word = model[i]; word; word &= word - 1)
            listed[count++] = 64 * i + __builtin_ctzll(word);
    return count;
}

static void fill_model(uint64_t *model, uint64_t *state)
{
    static const uint64_t runs_in_a_window[] = {0, 1, 3, 40, 300, 1500, 9000};
    memset(model, 0, WORDS * sizeof *model);
    for (uint64_t base = 0; base < SIZE; base += WINDOW) {
        const uint64_t longest = next_random(state) % 4 ? 1 : 4;
        const uint64_t width = next_random(state) % 3 ? WINDOW : 256;
        for (uint64_t left = runs_in_a_window[next_random(state) % COUNT_OF(runs_in_a_window)];
             left > 0; left--) {
            /* From few places, so that even sparse inputs share some. */
            uint64_t at = base + next_random(state) % (width / 4) * 4;
            for (uint64_t length = 1 + next_random(state) % longest; length > 0; length--, at++)
                model[at / 64] |= (uint64_t)1 << at % 64;
        }
    }
}

static mmb_set *build_model(const uint64_t *model, mmb_kind kind)
{
    mmb_params params = bitmap_params(0, kind == MMB_BITMAP ? SIZE : 0);
    params.kind = kind;
    params.keys = MMB_KEYS_INT;
    const mmb_build_options options = {.struct_size = sizeof options, .threads = 1};
    mmb_builder *builder;
    mmb_set *set;
    ASSERT_OK(mmb_build_start_in_memory(&params, &options, &builder, &last_error));
    ASSERT_OK(mmb_build_add_ints(builder, values, list_model(model, values), &last_error));
    ASSERT_OK(mmb_build_finish_in_memory(builder, &set, &last_error));
    return set;
}

static bool has_just(mmb_set *set, const uint64_t *model)
{
    static int64_t listed[SIZE];
    const size_t count = list_model(model, values);
    mmb_listing *listing;
    size_t listed_count;
    ASSERT_OK(mmb_listing_open(set, &listing, &last_error));
    ASSERT_OK(mmb_listing_next_values(listing, listed, SIZE, &listed_count, &last_error));
    mmb_listing_close(listing);
    return listed_count == count && memcmp(listed, values, count * sizeof *values) == 0 &&
           count_members(set) == count && count_found(set, values, count) == count;
}

static uint64_t combine(uint64_t a, uint64_t b, mmb_set_operation operation)
{
    const uint64_t results[] = {[MMB_UNION] = a | b,
                                [MMB_INTERSECTION] = a & b,
                                [MMB_DIFFERENCE] = a & ~b,
                                [MMB_XOR] = a ^ b};
    return results[operation];
}

Test(exact_windows, every_merge_has_the_members_of_its_model)
{
    static uint64_t models[MOST_INPUTS][WORDS];
    static uint64_t expected[WORDS];
    for (uint64_t round = 0, state = 1; round < ROUNDS; round++) {
        const size_t count = 2 + round % (MOST_INPUTS - 1);
        mmb_set *inputs[MOST_INPUTS];
        for (size_t i = 0; i < count; i++) {
            fill_model(models[i], &state);
            inputs[i] = build_model(models[i], i == round % 16 ? MMB_BITMAP : MMB_EXACT);
        }
        for (mmb_set_operation operation = MMB_UNION; operation <= MMB_XOR; operation++) {
            memcpy(expected, models[0], sizeof expected);
            for (size_t i = 1; i < count; i++)
                for (size_t word = 0; word < WORDS; word++)
                    expected[word] = combine(expected[word], models[i][word], operation);
            mmb_set *result;
            ASSERT_OK(mmb_merge_sets(inputs, count, operation, NULL, &result, &last_error));
            cr_assert(has_just(result, expected), "round %lu, operation %d", round, operation);
            close_set(result);
        }
        for (size_t i = 0; i < count; i++)
            close_set(inputs[i]);
    }
}

Test(exact_windows, lookups_do_not_stop_within_a_window_of_bits)
{
    static const size_t steps[] = {2, 50, 2};
    static uint64_t models[COUNT_OF(steps)][WORDS];
    mmb_set *inputs[COUNT_OF(steps)];
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        /* The last has a short block, beside which the second's numbers seem far apart. */
        models[i][16] = i == 2 ? 0x5555555555555555 : 1;
        for (size_t at = i == 0 ? 0 : WINDOW; at < (size_t)2 * WINDOW; at += steps[i])
            models[i][at / 64] |= (uint64_t)1 << at % 64;
        inputs[i] = build_model(models[i], MMB_EXACT);
    }
    for (size_t first = 0; first < 2; first++) {
        mmb_set *result;
        ASSERT_OK(mmb_merge_sets(inputs + first, COUNT_OF(steps) - first, MMB_INTERSECTION, NULL,
                                 &result, &last_error));
        cr_assert_eq(count_members(result), 1312);
        cr_assert(has_just(result, models[1]));
        close_set(result);
    }
    for (size_t i = 0; i < COUNT_OF(steps); i++)
        close_set(inputs[i]);
}
