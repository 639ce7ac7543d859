/* Every way to ask a static filter gives one answer. */
#include "static_support.h"

#include "kinds/kind.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

SCRATCH_SUITE(static_query);

enum {
    LONGEST = 200,
    KEYS = 2 * (LONGEST + 1) * 4,
    /* So many more members make a file of several chunks, which a few queries do not all check. */
    FILLER = 100000,
};

static bool is_direct(const mmb_set *set)
{
    return set->direct.has_hash == set->file.kernels->direct.probe_ribbon;
}

/* Of each size, alternately members and others. Some have blanks at their ends. */
static const mmb_key *sample_keys(void)
{
    static char texts[KEYS][LONGEST];
    static mmb_key keys[KEYS];
    uint64_t random = 1;
    for (size_t i = 0; i < KEYS; i++) {
        for (size_t at = 0; at < LONGEST; at++)
            texts[i][at] = " abcdeFGH\t012345"[next_random(&random) % 16];
        keys[i] = (mmb_key){texts[i], i / 2 % (LONGEST + 1)};
    }
    return keys;
}

static void build_sample(mmb_params params, const mmb_key *keys)
{
    static uint64_t words[FILLER];
    static mmb_key filler[FILLER];
    for (size_t i = 0; i < FILLER; i++) {
        words[i] = i;
        filler[i] = (mmb_key){&words[i], sizeof words[i]};
    }
    mmb_builder *builder = start_build("set", params, NULL);
    for (size_t i = 0; i < KEYS; i += 2)
        ASSERT_OK(mmb_build_add(builder, keys[i], &last_error));
    ASSERT_OK(mmb_build_add_many(builder, filler, FILLER, &last_error));
    finish_build(builder);
}

static void check_single(mmb_set *set, mmb_key key, mmb_answer expected)
{
    bool found = expected != MMB_YES;
    if (mmb_has(set, key, &found, NULL) != MMB_OK || found != (expected == MMB_YES))
        cr_assert_fail("a key of %zu bytes has another answer by itself", key.size);
}

static void check_calls_agree(mmb_params params)
{
    const mmb_key *keys = sample_keys();
    unlink("set");
    build_sample(params, keys);
    mmb_answer expected[KEYS];
    mmb_set *set = open_set("set");
    ASSERT_OK(mmb_has_many(set, keys, KEYS, expected, &last_error));

    size_t passed = 0;
    for (size_t i = 0; i < KEYS; i++) {
        cr_assert(i % 2 || expected[i] == MMB_YES, "a member of %zu bytes is missed", keys[i].size);
        passed += expected[i] == MMB_YES;
        check_single(set, keys[i], expected[i]);
    }
    cr_assert_lt(passed, KEYS / 2 + KEYS / 16);
    cr_assert(is_direct(set));

    mmb_answer answers[KEYS];
    ASSERT_OK(mmb_has_many(set, keys, KEYS, answers, &last_error));
    cr_assert_arr_eq(answers, expected, KEYS);
    close_set(set);

    for (size_t i = 0; i < 2 * (LONGEST + 1); i++) {
        set = open_set("set");
        check_single(set, keys[i], expected[i]);
        cr_assert_not(is_direct(set));
        close_set(set);
    }
}

Test(static_query, keys_of_every_size_before_and_after_the_direct_path_is_bound)
{
    for (unsigned variant = 0; variant < 6; variant++) {
        mmb_params params =
            static_params(variant < 2 ? MMB_KEYS_BYTES : MMB_KEYS_TEXT, 7 + 5 * variant);
        params.seed = variant % 2 ? 0x123456789ABCDEF : 0;
        params.ignore_case = variant >= 4;
        check_calls_agree(params);
    }
}

static mmb_key spell(mmb_key_rule rule, int64_t value, char text[24])
{
    if (rule == MMB_KEYS_IP)
        snprintf(text, 24, "%u.%u.%u.%u", (uint8_t)(value >> 24), (uint8_t)(value >> 16),
                 (uint8_t)(value >> 8), (uint8_t)value);
    else if (rule == MMB_KEYS_UINT)
        snprintf(text, 24, "%" PRIu64, (uint64_t)value);
    else
        snprintf(text, 24, "%" PRId64, value);
    return text_key(text);
}

/* The values asked are the last members and the first others. */
static void check_values_agree(mmb_params params)
{
    int64_t *values = random_ints(params.keys, FILLER + KEYS / 2);
    for (size_t i = 0; params.keys == MMB_KEYS_IP && i < FILLER + KEYS / 2; i++)
        values[i] &= UINT32_MAX;
    unlink("set");
    build_ints("set", params, values, FILLER);
    const int64_t *asked = values + FILLER - KEYS / 2;

    mmb_answer expected[KEYS];
    mmb_set *checked = open_set("set");
    ASSERT_OK(mmb_has_ints(checked, asked, KEYS, expected, &last_error));
    cr_assert(mmb_all_readable(&checked->file));
    cr_assert(!memchr(expected, MMB_NO, KEYS / 2) && memchr(expected, MMB_NO, KEYS));
    for (size_t i = 0; i < KEYS; i++) {
        char text[24];
        check_single(checked, spell(params.keys, asked[i], text), expected[i]);
        cr_assert_eq(has_int(checked, asked[i]), expected[i] == MMB_YES);
        if (i % 16 == 0) {
            mmb_set *fresh = open_set("set");
            cr_assert_eq(has_int(fresh, asked[i]), expected[i] == MMB_YES);
            close_set(fresh);
        }
    }
    close_set(checked);
    free(values);
}

Test(static_query, integers_and_their_spellings)
{
    const mmb_key_rule rules[] = {MMB_KEYS_INT, MMB_KEYS_UINT, MMB_KEYS_IP};
    for (unsigned i = 0; i < 2 * COUNT_OF(rules); i++) {
        mmb_params params = static_params(rules[i / 2], 3 + 5 * i);
        params.seed = i % 2 * 77;
        check_values_agree(params);
    }
}

Test(static_query, hosts_and_ipv6_addresses_in_any_spelling)
{
    BUILD_TEXTS("hosts", static_params(MMB_KEYS_HOST, 32), "Example.COM.");
    cr_assert(file_has("hosts", "example.com") && !file_has("hosts", "www.example.com"));
    BUILD_TEXTS("addresses", static_params(MMB_KEYS_IP, 32), "2001:db8::1", "::ffff:192.0.2.1");
    cr_assert(file_has("addresses", "2001:DB8:0::0001") && file_has("addresses", "192.0.2.1"));
    cr_assert_not(file_has("addresses", "2001:db8::2"));
}

Test(static_query, an_empty_filter_has_nothing_even_once_it_is_verified)
{
    BUILD_TEXTS("texts", static_params(MMB_KEYS_BYTES, 2), NULL);
    BUILD_TEXTS("ints", static_params(MMB_KEYS_INT, 2), NULL);
    mmb_set *texts = open_with("texts", MMB_OPEN_BULK);
    mmb_set *ints = open_with("ints", MMB_OPEN_BULK);
    const mmb_key *keys = sample_keys();
    for (int round = 0; round < 2; round++) {
        for (size_t i = 0; i < KEYS; i++) {
            check_single(texts, keys[i], MMB_NO);
            cr_assert_not(has_int(ints, (int64_t)i));
        }
        assert_verifies(texts);
        assert_verifies(ints);
    }
    close_set(texts);
    close_set(ints);
}

/* It is longer than the block that a batch is asked in. */
enum {
    BATCH = MMB_KERNEL_BATCH + 70
};

static void check_malformed_at(mmb_set *set, int64_t *values, size_t count, size_t at,
                               mmb_answer *expected)
{
    const int64_t value = values[at];
    const mmb_answer answer = expected[at];
    mmb_answer answers[BATCH];
    memset(answers, 0xFF, sizeof answers);
    values[at] = -1;
    expected[at] = MMB_INVALID;
    if (mmb_has_ints(set, values, count, answers, &last_error) != MMB_ERR_KEY ||
        last_error.index != at || memcmp(answers, expected, count) != 0 ||
        (count < BATCH && answers[count] != 0xFF))
        cr_assert_fail("a malformed key at %zu of %zu", at, count);
    values[at] = value;
    expected[at] = answer;
}

Test(static_query, a_malformed_key_at_any_place_in_a_batch_spoils_no_other)
{
    int64_t values[BATCH];
    for (size_t i = 0; i < BATCH; i++)
        values[i] = (int64_t)(i * 7 % BATCH);
    for (size_t members = 0; members <= BATCH / 2; members += BATCH / 2) {
        mmb_answer expected[BATCH];
        mmb_builder *builder = start_build("set", static_params(MMB_KEYS_IP, 32), NULL);
        for (size_t i = 0; i < BATCH; i++) {
            expected[i] = values[i] < (int64_t)members ? MMB_YES : MMB_NO;
            ASSERT_OK(mmb_build_add_ints(builder, &values[i], expected[i] == MMB_YES, &last_error));
        }
        finish_build(builder);

        mmb_set *set = open_set("set");
        for (size_t at = 0; at < BATCH; at++)
            check_malformed_at(set, values, BATCH, at, expected);
        for (size_t count = 1; count <= 100; count++)
            for (size_t at = 0; at < count; at++)
                check_malformed_at(set, values, count, at, expected);
        bool found = true;
        ASSERT_STATUS(mmb_has_int(set, -1, &found, &last_error), MMB_ERR_KEY);
        cr_assert_not(found);
        close_set(set);
    }
}

Test(static_query, a_build_goes_on_after_a_malformed_key)
{
    int64_t values[600];
    for (size_t at = 0; at < COUNT_OF(values); at += 51) {
        for (size_t i = 0; i < COUNT_OF(values); i++)
            values[i] = i == at ? -1 : (int64_t)i;
        mmb_builder *builder = start_build("set", static_params(MMB_KEYS_IP, 32), NULL);
        ASSERT_STATUS(mmb_build_add_ints(builder, values, COUNT_OF(values), &last_error),
                      MMB_ERR_KEY);
        cr_assert_eq(last_error.index, at);
        values[at] = 1000;
        ASSERT_OK(mmb_build_add_ints(builder, &values[at], 1, &last_error));
        finish_build(builder);
        assert_holds("set", values, at + 1);
    }
}
