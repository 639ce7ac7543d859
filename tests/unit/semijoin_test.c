/* Intersections and differences whose second side is only looked up in the first. */
#include "core/hash.h"
#include "support.h"

#include <stdio.h>
#include <stdlib.h>

SCRATCH_SUITE(semijoin);

/* Side 0 is the numbers below `first_count`, twice. Side 1 is every third number, and far larger
 * than the budget. A key is its number in decimal, padded to `width` with leading zeros. */
struct comparison {
    mmb_set_operation operation;
    uint32_t flags;
    unsigned first_count;
    int width;
    bool crowded; /* Side 0 keeps only the keys of one partition. */

    size_t expected, right, wrong;
    uint8_t *seen;
};

enum {
    SECOND_BYTES = 24 << 20,
    WIDEST = 270,
};

static mmb_key spell(const struct comparison *comparison, unsigned number)
{
    static char text[WIDEST + 1];
    return (mmb_key){text, (size_t)snprintf(text, sizeof text, "%0*u", comparison->width, number)};
}

static bool is_first(const struct comparison *comparison, unsigned number)
{
    const mmb_key key = spell(comparison, number);
    return number < comparison->first_count &&
           (!comparison->crowded || XXH3_64bits(key.data, key.size) >> 54 == 0);
}

static bool is_wanted(const struct comparison *comparison, unsigned number)
{
    return is_first(comparison, number) &&
           (number % 3 == 0) == (comparison->operation == MMB_INTERSECTION);
}

static bool check_comparison(void *context, const mmb_counted *part)
{
    struct comparison *comparison = context;
    for (size_t i = 0; i < part->count; i++) {
        const char *digits = part->keys[i].data;
        unsigned number = 0;
        for (size_t at = 0; at < part->keys[i].size; at++)
            number = number * 10 + (unsigned)(digits[at] - '0');
        const bool right = is_wanted(comparison, number) && !comparison->seen[number]++ &&
                           part->sides[i] == (number % 3 == 0 ? 3 : 1);
        ++*(right ? &comparison->right : &comparison->wrong);
    }
    return true;
}

static void add_key(mmb_counter *counter, unsigned side, mmb_key key)
{
    if (mmb_counter_add_many(counter, side, &key, 1, &last_error) != MMB_OK)
        cr_assert_fail("%s", last_error.message);
}

/* Returns the bytes spilled. */
static uint64_t compare(struct comparison comparison)
{
    mmb_counter_options options = MMB_COUNTER_OPTIONS_INIT;
    options.flags = comparison.flags;
    options.question = MMB_ASK_SETS;
    options.operation = comparison.operation;
    options.memory = 16 << 20;
    options.temp_dir = ".";
    options.threads = 2;
    mmb_counter *counter;
    ASSERT_OK(mmb_counter_new(&options, &counter, &last_error));

    for (unsigned number = 0; number < comparison.first_count; number++) {
        comparison.expected += is_wanted(&comparison, number);
        for (int copy = 0; copy < 2 && is_first(&comparison, number); copy++)
            add_key(counter, 0, spell(&comparison, number));
    }
    ASSERT_OK(mmb_counter_end_first_side(counter, &last_error));
    for (unsigned i = 0; i < SECOND_BYTES / ((unsigned)comparison.width + 8); i++)
        add_key(counter, 1, spell(&comparison, 3 * i));

    comparison.seen = calloc(comparison.first_count, 1);
    cr_assert_not_null(comparison.seen);
    ASSERT_OK(mmb_counter_finish(counter, check_comparison, &comparison, &last_error));
    cr_assert_gt(comparison.expected, 0);
    cr_assert_eq(comparison.right, comparison.expected);
    cr_assert_eq(comparison.wrong, 0);

    const uint64_t spilled = mmb_counter_spilled(counter);
    free(comparison.seen);
    mmb_counter_free(counter);
    return spilled;
}

#define COMPARE(...) compare((struct comparison){.operation = __VA_ARGS__})

Test(semijoin, side_1_takes_no_room_if_side_0_fits_in_memory)
{
    cr_assert_eq(COMPARE(MMB_INTERSECTION, .first_count = 50000, .width = 24), 0);
    cr_assert_eq(COMPARE(MMB_DIFFERENCE, .first_count = 50000, .width = 24), 0);
}

Test(semijoin, one_thread_may_fill_the_memory_of_all)
{
    cr_assert_eq(COMPARE(MMB_INTERSECTION, .first_count = 50000, .width = 92), 0);
}

Test(semijoin, it_takes_keys_that_share_a_partition)
{
    cr_assert_eq(COMPARE(MMB_DIFFERENCE, .first_count = 500000, .width = 40, .crowded = true), 0);
}

Test(semijoin, it_compares_long_keys_whole_when_it_ignores_case)
{
    cr_assert_eq(COMPARE(MMB_INTERSECTION, .flags = MMB_COUNTER_IGNORE_CASE, .first_count = 10000,
                         .width = WIDEST),
                 0);
}

Test(semijoin, a_comparison_spills_if_side_0_or_its_index_does_not_fit)
{
    cr_assert_gt(COMPARE(MMB_INTERSECTION, .first_count = 50000, .width = 200), 0);
    cr_assert_gt(COMPARE(MMB_DIFFERENCE, .first_count = 330000, .width = 7), 0);
}
