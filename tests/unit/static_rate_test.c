/* Non-members pass a static filter at the rate that it reports, neither more nor less often. */
#include "static_support.h"

#include "core/bytes.h"

#include <math.h>

SCRATCH_SUITE(static_rate);

enum {
    BATCH = 1000,
    QUERIES = 1000 * BATCH,
    TEXT_SIZE = 20,
};

typedef struct batch {
    int64_t values[BATCH];
    char texts[BATCH][TEXT_SIZE];
    mmb_key keys[BATCH];
} batch;

/* The keys from number `first` on. Different numbers give different keys. */
static const batch *keys_from(uint64_t first, bool is_random, bool as_text)
{
    static batch made;
    for (size_t i = 0; i < BATCH; i++) {
        uint64_t number = first + i;
        if (is_random)
            number = next_random(&(uint64_t){number});
        made.values[i] = (int64_t)number;

        char *end = made.texts[i] + TEXT_SIZE;
        char *text = end;
        for (; as_text && (number > 0 || text == end); number /= 10)
            *--text = (char)('0' + number % 10);
        made.keys[i] = (mmb_key){text, (size_t)(end - text)};
    }
    return &made;
}

static void build_members(mmb_params params, size_t members, bool is_random)
{
    const bool as_text = params.keys == MMB_KEYS_TEXT;
    mmb_builder *builder = start_build("set", params, NULL);
    for (size_t at = 0; at < members; at += BATCH) {
        const batch *next = keys_from(at, is_random, as_text);
        const size_t count = mmb_min(members - at, BATCH);
        ASSERT_OK(as_text ? mmb_build_add_many(builder, next->keys, count, &last_error)
                          : mmb_build_add_ints(builder, next->values, count, &last_error));
    }
    finish_build(builder);
}

static void check_rate(mmb_key_rule rule, bool is_random, unsigned width, size_t members)
{
    const mmb_params params = static_params(rule, width);
    const bool as_text = rule == MMB_KEYS_TEXT;
    build_members(params, members, is_random);
    mmb_set *set = open_set("set");
    const double rate = info_of(set).current_fpr;
    cr_assert(rate >= params.fpr && rate < params.fpr * 1.0001);

    size_t passed = 0;
    for (size_t at = members; at < members + QUERIES; at += BATCH) {
        const batch *next = keys_from(at, is_random, as_text);
        mmb_answer answers[BATCH];
        ASSERT_OK(as_text ? mmb_has_many(set, next->keys, BATCH, answers, &last_error)
                          : mmb_has_ints(set, next->values, BATCH, answers, &last_error));
        for (size_t i = 0; i < BATCH; i++)
            passed += answers[i] == MMB_YES;
    }
    close_set(set);
    const double expected = QUERIES * rate;
    cr_expect_leq(fabs((double)passed - expected), 4 * sqrt(expected * (1 - rate)),
                  "%zu passed, not %g, with %zu members of %u bits", passed, expected, members,
                  width);
}

/* Most slots of the smallest filters are free, and so zero. */
static void check_rates(mmb_key_rule rule, bool is_random)
{
    check_rate(rule, is_random, 2, 100000);
    check_rate(rule, is_random, 4, 1);
    check_rate(rule, is_random, 6, 40);
    check_rate(rule, is_random, 9, 4096);
    check_rate(rule, is_random, 13, 50000);
    check_rate(rule, is_random, 32, 50000);
}

Test(static_rate, random_integers)
{
    check_rates(MMB_KEYS_INT, true);
}

Test(static_rate, sequential_integers)
{
    check_rates(MMB_KEYS_INT, false);
}

Test(static_rate, random_text)
{
    check_rates(MMB_KEYS_TEXT, true);
}

Test(static_rate, sequential_text)
{
    check_rates(MMB_KEYS_TEXT, false);
}

static double real_rate(double asked)
{
    mmb_params params = static_params(MMB_KEYS_TEXT, 2);
    params.fpr = asked;
    BUILD_TEXTS("set", params, "key");
    mmb_set *set = open_set("set");
    const double rate = info_of(set).current_fpr;
    ASSERT_OK(mmb_get_params(set, &params));
    cr_assert_eq(params.fpr, asked);
    close_set(set);
    return rate;
}

Test(static_rate, a_rate_is_rounded_down_to_a_power_of_two)
{
    for (int width = 2; width <= 32; width++) {
        const double power = ldexp(1, -width);
        cr_assert_float_eq(real_rate(power), power, power * 1e-6);
        cr_assert_float_eq(real_rate(nextafter(2 * power, 0)), power, power * 1e-6);
    }
}

Test(static_rate, nothing_passes_an_empty_filter)
{
    build_members(static_params(MMB_KEYS_INT, 2), 0, false);
    mmb_set *set = open_set("set");
    cr_assert_eq(info_of(set).current_fpr, 0);
    cr_assert_eq(count_found(set, keys_from(0, false, false)->values, BATCH), 0);
    close_set(set);
}
