/* A sieve misses no key and keeps its error rate, in one pass or several. */
#include "support.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>

#define LEAST_MEMORY ((uint64_t)16 << 20)

enum {
    BATCH = 1000,
    NON_MEMBERS = 1000000,
};

static mmb_sieve *new_sieve(mmb_key_rule rule, double fpr, uint64_t memory)
{
    const mmb_params params = bloom_params(rule, 0, fpr);
    mmb_sieve *sieve;
    ASSERT_OK(mmb_sieve_new(&params, memory, &sieve, &last_error));
    return sieve;
}

static size_t next_values(int64_t first, int64_t end, int64_t *values)
{
    size_t count = 0;
    for (; count < BATCH && first < end; first++)
        values[count++] = first;
    return count;
}

struct adder {
    mmb_sieve *sieve;
    int64_t first, end;
    mmb_status status;
};

static void *run_adder(void *context)
{
    struct adder *adder = context;
    int64_t values[BATCH];
    for (int64_t at = adder->first; at < adder->end && adder->status == MMB_OK; at += BATCH)
        adder->status =
            mmb_sieve_add_ints(adder->sieve, values, next_values(at, adder->end, values), NULL);
    return NULL;
}

/* Adds the integers below `end`, from two threads. */
static void add_members(mmb_sieve *sieve, int64_t end)
{
    struct adder low = {sieve, 0, end / 2, MMB_OK};
    struct adder high = {sieve, end / 2, end, MMB_OK};
    pthread_t thread;
    cr_assert_eq(pthread_create(&thread, NULL, run_adder, &low), 0);
    run_adder(&high);
    pthread_join(thread, NULL);
    cr_assert(low.status == MMB_OK && high.status == MMB_OK);
}

static void count_yeses(mmb_sieve *sieve, int64_t end, uint8_t *yeses)
{
    int64_t values[BATCH];
    mmb_answer answers[BATCH];
    for (int64_t at = 0; at < end; at += BATCH) {
        const size_t count = next_values(at, end, values);
        ASSERT_OK(mmb_sieve_has_ints(sieve, values, count, answers, &last_error));
        for (size_t i = 0; i < count; i++)
            if (answers[i] == MMB_YES)
                yeses[values[i]]++;
    }
}

struct outcome {
    uint64_t passes, memory_for_one_pass;
    double rate;
};

static struct outcome sift(int64_t members, double fpr, uint64_t memory)
{
    struct outcome outcome;
    mmb_sieve *sieve = new_sieve(MMB_KEYS_INT, fpr, memory);
    add_members(sieve, members);
    ASSERT_OK(mmb_sieve_settle(sieve, &outcome.passes, &outcome.memory_for_one_pass, &last_error));

    uint8_t *yeses = calloc((size_t)members + NON_MEMBERS, 1);
    cr_assert_not_null(yeses);
    for (uint64_t pass = 0; pass < outcome.passes; pass++) {
        if (outcome.passes > 1) {
            ASSERT_OK(mmb_sieve_begin_pass(sieve, pass, &last_error));
            add_members(sieve, members);
        }
        count_yeses(sieve, members + NON_MEMBERS, yeses);
    }
    mmb_sieve_free(sieve);

    size_t wrong = 0;
    double passed = 0;
    for (int64_t i = 0; i < members + NON_MEMBERS; i++) {
        wrong += i < members ? yeses[i] != 1 : yeses[i] > 1;
        passed += i >= members && yeses[i] > 0;
    }
    free(yeses);
    cr_assert_eq(wrong, 0, "%zu keys were missed, or passed twice", wrong);
    const double allowed = fpr * NON_MEMBERS;
    cr_assert_leq(passed, allowed + 4 * sqrt(allowed) + 1, "%g non-members passed", passed);
    outcome.rate = passed / NON_MEMBERS;
    return outcome;
}

Test(sieve, no_keys_pass_an_empty_sieve)
{
    const struct outcome outcome = sift(0, 0.01, LEAST_MEMORY);
    cr_assert(outcome.passes == 1 && outcome.rate == 0);
}

Test(sieve, few_keys_get_a_filter_of_their_size)
{
    const struct outcome outcome = sift(100000, 0.01, (uint64_t)1 << 30);
    cr_assert_eq(outcome.passes, 1);
    cr_assert_eq(outcome.memory_for_one_pass, LEAST_MEMORY);
    cr_assert_gt(outcome.rate, 0.005, "a rate this low means a filter larger than needed");
}

Test(sieve, keys_from_before_and_after_the_list_fills_are_kept)
{
    cr_assert_eq(sift(500000, 0.001, LEAST_MEMORY).passes, 1);
}

Test(sieve, several_passes_keep_the_rate)
{
    /* Nearly two full filters, so that a slice that crowded some lines would show. */
    const struct outcome outcome = sift(9400000, 1e-4, LEAST_MEMORY);
    cr_assert_eq(outcome.passes, 2);
    cr_assert_gt(outcome.rate, 0);
}

static uint64_t passes_for(int64_t members, double fpr, uint64_t memory, uint64_t *for_one_pass)
{
    mmb_sieve *sieve = new_sieve(MMB_KEYS_INT, fpr, memory);
    add_members(sieve, members);
    uint64_t passes;
    ASSERT_OK(mmb_sieve_settle(sieve, &passes, for_one_pass, &last_error));
    if (passes > 1) {
        mmb_answer answer;
        ASSERT_STATUS(mmb_sieve_has_ints(sieve, &members, 1, &answer, &last_error), MMB_ERR_FULL);
    }
    mmb_sieve_free(sieve);
    return passes;
}

Test(sieve, the_memory_for_one_pass_suffices_and_less_does_not)
{
    uint64_t memory;
    cr_assert_eq(passes_for(3000000, 1e-9, LEAST_MEMORY, &memory), 2);
    cr_assert_eq(sift(3000000, 1e-9, memory).passes, 1);
    cr_assert_eq(passes_for(3000000, 1e-9, memory - (1 << 20), &memory), 2);
}

Test(sieve, keys_added_after_settling_cannot_spoil_the_rate_unseen)
{
    mmb_sieve *sieve = new_sieve(MMB_KEYS_INT, 0.01, LEAST_MEMORY);
    add_members(sieve, 10000);
    uint64_t passes;
    uint64_t memory;
    ASSERT_OK(mmb_sieve_settle(sieve, &passes, &memory, &last_error));
    ASSERT_STATUS(mmb_sieve_begin_pass(sieve, 1, &last_error), MMB_ERR_ARGUMENT);

    mmb_answer answer;
    add_members(sieve, 10000);
    ASSERT_OK(mmb_sieve_has_ints(sieve, &(int64_t){1}, 1, &answer, &last_error));
    add_members(sieve, 11000);
    ASSERT_STATUS(mmb_sieve_has_ints(sieve, &(int64_t){1}, 1, &answer, &last_error), MMB_ERR_FULL);
    mmb_sieve_free(sieve);
}

Test(sieve, a_malformed_key_stops_an_add_but_not_a_query)
{
    mmb_sieve *sieve = new_sieve(MMB_KEYS_IP, 1e-6, LEAST_MEMORY);
    const mmb_key added[] = {text_key("::ffff:10.0.0.1"), text_key("x"), text_key("10.0.0.2")};
    ASSERT_STATUS(mmb_sieve_add_many(sieve, added, 3, &last_error), MMB_ERR_KEY);
    cr_assert_eq(last_error.index, 1);

    const mmb_key asked[] = {text_key("10.0.0.2"), text_key("x"), text_key("10.0.0.1")};
    mmb_answer answers[3];
    ASSERT_STATUS(mmb_sieve_has_many(sieve, asked, 3, answers, &last_error), MMB_ERR_ARGUMENT);
    uint64_t passes;
    uint64_t memory;
    ASSERT_OK(mmb_sieve_settle(sieve, &passes, &memory, &last_error));
    ASSERT_STATUS(mmb_sieve_has_many(sieve, asked, 3, answers, &last_error), MMB_ERR_KEY);
    cr_assert(answers[0] == MMB_NO && answers[1] == MMB_INVALID && answers[2] == MMB_YES);
    mmb_sieve_free(sieve);
}

static void assert_refused(mmb_params params, uint64_t memory)
{
    mmb_sieve *sieve;
    ASSERT_STATUS(mmb_sieve_new(&params, memory, &sieve, &last_error), MMB_ERR_ARGUMENT);
    cr_assert_null(sieve);
}

Test(sieve, unsuitable_parameters_are_refused)
{
    assert_refused(bloom_params(MMB_KEYS_TEXT, 0, 0.01), LEAST_MEMORY - 1);
    assert_refused(bloom_params(MMB_KEYS_TEXT, 1000, 0.01), LEAST_MEMORY);
    assert_refused(with_counters(bloom_params(MMB_KEYS_TEXT, 0, 0.01)), LEAST_MEMORY);
    assert_refused(bitmap_params(0, 0), LEAST_MEMORY);
}
