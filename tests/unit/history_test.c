/* After any history of changes, a set agrees with the model, as does a reader that was open all
 * along. */
#include "model.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

SCRATCH_SUITE(history);

enum {
    SESSIONS = 3,
    STEPS = 60,
    MAX_BATCH = 300,
    TEXT_SIZE = 48
};

typedef enum change {
    ADD,
    TEST_AND_ADD,
    REMOVE,
    DISCARD,
    CHANGES
} change;

typedef struct history {
    model m;
    mmb_kind kind;
    mmb_set *writer;
    uint64_t reach; /* Changes stay below this position, which rises so that the file grows. */
} history;

static uint64_t pick(history *h, uint64_t choices)
{
    return next_random(&h->m.random) % choices;
}

static mmb_status expected_status(const history *h, change what, uint64_t position)
{
    const unsigned tally = h->m.tallies[position];
    if (h->kind == MMB_TALLY && what >= REMOVE && tally == MMB_TALLY_MORE)
        return MMB_ERR_SATURATED;
    return h->kind == MMB_COUNTING && what == REMOVE && tally == 0 ? MMB_ERR_ABSENT : MMB_OK;
}

/* Returns whether the value was present. */
static bool change_model(history *h, change what, uint64_t position)
{
    uint8_t *tally = &h->m.tallies[position];
    const bool present = *tally > 0;
    if (h->kind == MMB_TALLY && *tally == MMB_TALLY_MORE)
        return present;
    if (what >= REMOVE && present)
        --*tally;
    else if (what < REMOVE && (!present || (what == ADD && h->kind != MMB_BITMAP)))
        ++*tally;
    return present;
}

static mmb_status change_ints(mmb_set *set, change what, const int64_t *values, size_t count,
                              mmb_answer *answers)
{
    if (what == ADD)
        return mmb_add_ints(set, values, count, &last_error);
    if (what == DISCARD)
        return mmb_discard_ints(set, values, count, answers, &last_error);
    return (what == REMOVE ? mmb_remove_ints : mmb_test_and_add_ints)(set, values, count, answers,
                                                                      &last_error);
}

static mmb_status change_texts(mmb_set *set, change what, const int64_t *values, size_t count,
                               mmb_answer *answers)
{
    char texts[MAX_BATCH][TEXT_SIZE];
    mmb_key keys[MAX_BATCH];
    for (size_t i = 0; i < count; i++) {
        snprintf(texts[i], TEXT_SIZE, "%" PRId64, values[i]);
        keys[i] = text_key(texts[i]);
    }
    if (what == ADD)
        return mmb_add_many(set, keys, count, &last_error);
    if (what == DISCARD)
        return mmb_discard_many(set, keys, count, answers, &last_error);
    return (what == REMOVE ? mmb_remove_many : mmb_test_and_add_many)(set, keys, count, answers,
                                                                      &last_error);
}

static mmb_status change_singly(mmb_set *set, change what, const int64_t *values, size_t count,
                                mmb_answer *answers)
{
    mmb_status status = MMB_OK;
    for (size_t i = 0; i < count && status == MMB_OK; i++) {
        bool found = false;
        if (what == ADD)
            status = mmb_add_int(set, values[i], &last_error);
        else
            status = (what >= REMOVE ? mmb_remove_int : mmb_test_and_add_int)(set, values[i],
                                                                              &found, &last_error);
        answers[i] = found;
        last_error.index = i;
    }
    return status;
}

/* A batch may repeat a value, and must then act as if its keys came one by one. */
static void change_batch(history *h)
{
    mmb_status (*const ways[])(mmb_set *, change, const int64_t *, size_t,
                               mmb_answer *) = {change_ints, change_texts, change_singly};
    const size_t way = pick(h, COUNT_OF(ways));
    change what = (change)pick(h, CHANGES);
    if (what == REMOVE && ways[way] == change_singly)
        what = DISCARD;
    const size_t count = pick(h, pick(h, 2) ? MAX_BATCH : 4);
    int64_t values[MAX_BATCH] = {0};
    mmb_answer expected[MAX_BATCH];
    mmb_answer answers[MAX_BATCH];
    mmb_status status = MMB_OK;
    size_t applied = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t position =
            (h->kind == MMB_COUNTING ? next_random(&h->m.random) : random_position(&h->m)) %
            h->reach;
        values[i] = value_at(&h->m, position);
        if (status == MMB_OK)
            status = expected_status(h, what, position);
        if (status == MMB_OK)
            expected[applied++] = change_model(h, what, position);
    }
    ASSERT_STATUS(ways[way](h->writer, what, values, count, answers), status);
    cr_assert(status == MMB_OK || last_error.index == applied, "change %d stops elsewhere", what);
    cr_assert(what == ADD || memcmp(answers, expected, applied) == 0, "change %d answers wrongly",
              what);
}

static void change_range(history *h)
{
    const mmb_range range = random_range(&h->m, pick(h, 4) ? 200 : h->reach);
    if ((uint64_t)(range.high - h->m.first) >= h->reach)
        return;
    const change what = pick(h, 2) ? ADD : REMOVE;
    bool any = false;
    for (int64_t i = range.low - h->m.first; i <= range.high - h->m.first; i++)
        any |= change_model(h, what, (uint64_t)i);

    char text[TEXT_SIZE];
    snprintf(text, sizeof text, "%" PRId64 "-%" PRId64, range.low, range.high);
    bool found = any;
    if (pick(h, 2))
        ASSERT_OK((what == ADD ? mmb_add_range : mmb_remove_range)(h->writer, range, &last_error));
    else if (what == ADD)
        ASSERT_OK(mmb_add(h->writer, text_key(text), &last_error));
    else
        ASSERT_OK(mmb_remove(h->writer, text_key(text), &found, &last_error));
    cr_assert_eq(found, any, "removing %s", text);
}

static void build_model(const history *h, mmb_params params)
{
    mmb_build_options options = MMB_BUILD_OPTIONS_INIT;
    options.flags = MMB_BUILD_FORCE;
    mmb_builder *builder = start_build("built", params, &options);
    for (uint64_t i = 0; i < h->m.size; i++) {
        const int64_t value = value_at(&h->m, i);
        for (unsigned repeat = 0; repeat < h->m.tallies[i]; repeat++)
            ASSERT_OK(mmb_build_add_ints(builder, &value, 1, &last_error));
    }
    finish_build(builder);
}

static void check_answers(history *h, mmb_set *set)
{
    if (h->kind != MMB_COUNTING) {
        check_model(&h->m, set);
        return;
    }
    for (uint64_t i = 0; i < h->m.size; i++)
        cr_assert_eq(has_int(set, value_at(&h->m, i)), h->m.tallies[i] > 0);
}

static void run_session(history *h, uint32_t flags, mmb_set *reader)
{
    h->writer = open_with("set", flags);
    for (unsigned step = 0; step < STEPS; step++) {
        change_batch(h);
        if (h->kind == MMB_BITMAP)
            change_range(h);
    }
    check_answers(h, reader);
    cr_assert_eq(count_members(h->writer), count_members(reader));
    close_set(h->writer);
}

static void check_history(mmb_params params, int64_t first, uint64_t size)
{
    history h = {.m = new_model(first, size, size ^ (uint64_t)first), .kind = params.kind};
    close_set(start_live("set", params));
    mmb_set *reader = open_set("set");
    for (unsigned session = 1; session <= SESSIONS; session++) {
        h.reach = (size * session + SESSIONS - 1) / SESSIONS;
        run_session(&h, session % 2 ? MMB_OPEN_WRITE : MMB_OPEN_EXCLUSIVE, reader);
        assert_verifies(reader);
    }
    close_set(reader);

    reader = open_set("set");
    check_answers(&h, reader);
    close_set(reader);
    if (h.kind == MMB_COUNTING) {
        build_model(&h, params);
        cr_assert(same_bytes("set", "built"), "the counters differ from those of a build");
    }
    free(h.m.tallies);
}

static void check_exact_kinds(int64_t base, uint64_t span, int64_t first, uint64_t size)
{
    check_history(bitmap_params(base, span), first, size);
    check_history(with_counters(bitmap_params(base, span)), first, size);
}

Test(history, small_odd_spans)
{
    const uint64_t spans[] = {1, 33, 65, 513, 32769};
    for (size_t i = 0; i < COUNT_OF(spans); i++)
        check_exact_kinds(-37, spans[i], -37, spans[i]);
}

Test(history, growth_over_several_chunks)
{
    check_exact_kinds(-700001, 2 * CHUNK_BITS + 5, -700001, 2 * CHUNK_BITS + 5);
}

Test(history, the_ends_of_int64)
{
    check_exact_kinds(INT64_MIN, 10003, INT64_MIN, 10003);
    check_exact_kinds(INT64_MAX - 10002, 10003, INT64_MAX - 10002, 10003);
}

Test(history, the_top_of_the_default_span)
{
    check_exact_kinds(0, 0, (int64_t)UINT32_MAX - 299999, 300000);
}

/* These are so roomy that no counter saturates and no non-member passes, so the model is exact. */
Test(history, counting_filters)
{
    check_history(with_counters(bloom_params(MMB_KEYS_INT, 400000, 1e-3)), -2500, 5000);
    check_history(with_counters(bloom_params(MMB_KEYS_INT, 400000, 1e-9)), -2500, 5000);
}
