/* A growing filter keeps every key, and its error rate, at every size. */
#include "staged_support.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

STAGED_SUITE(growing);

/* The rate is at its highest when a stage has just filled, and the file at its largest for its
 * keys. */
Test(growing, the_keys_the_rate_and_the_size_hold_as_each_stage_fills)
{
    static const double rates[] = {0.05, 0.01, 0.001};
    for (size_t i = 0; i < COUNT_OF(rates); i++) {
        mmb_set *set = start_live("set", staged_params(MMB_GROWING, 0, rates[i]));
        add_int(set, 0);
        for (int64_t keys = 1; keys < 2000000;) {
            keys = fill_stage(set, keys);
            cr_assert_eq(found_in_run(set, 0, (size_t)keys), (size_t)keys);
            assert_rate_within(set, rates[i]);

            const mmb_params plain =
                bloom_params(MMB_KEYS_INT, keys > 1000000 ? (uint64_t)keys : 1000000, rates[i]);
            mmb_info planned = MMB_INFO_INIT;
            ASSERT_OK(mmb_plan(&plain, &planned, &last_error));
            cr_assert_leq(size_of_file("set"), 3 * planned.file_size,
                          "at %" PRId64 " keys and a rate of %g", keys, rates[i]);
        }
        cr_assert_geq(stages_of(set).count, 3);
        close_and_verify(set);
    }
}

Test(growing, the_highest_rate_holds_too)
{
    mmb_set *set = start_live("set", staged_params(MMB_GROWING, 1, 0.49));
    add_int(set, 0);
    for (int64_t keys = 1; stages_of(set).count < 4;) {
        keys = fill_stage(set, keys);
        cr_assert_eq(found_in_run(set, 0, (size_t)keys), (size_t)keys);
        assert_rate_within(set, 0.49);
    }
    close_and_verify(set);
}

typedef struct spelling {
    char text[48];
} spelling;

static mmb_key spell(mmb_key_rule rule, uint32_t number, spelling *room)
{
    char *text = room->text;
    if (rule == MMB_KEYS_IP)
        snprintf(text, sizeof *room, "10.%u.%u.%u", number >> 16, number >> 8 & 255, number & 255);
    else if (rule == MMB_KEYS_HEX)
        snprintf(text, sizeof *room, "%032x", number);
    else if (rule == MMB_KEYS_HOST)
        snprintf(text, sizeof *room, "host%u.example", number);
    else
        snprintf(text, sizeof *room, "%u", number);
    return text_key(text);
}

/* These two assert once, and not for each key, which would take most of their time. */
static size_t test_and_add_singly(mmb_set *set, mmb_key_rule rule, uint32_t count)
{
    size_t present = 0;
    mmb_status status = MMB_OK;
    for (uint32_t i = 0; i < count && status == MMB_OK; i++) {
        bool found = false;
        status = mmb_test_and_add(set, spell(rule, i, &(spelling){0}), &found, &last_error);
        present += found;
    }
    ASSERT_OK(status);
    return present;
}

static size_t ask_singly(mmb_set *set, mmb_key_rule rule, uint32_t first, uint32_t count)
{
    size_t present = 0;
    mmb_status status = MMB_OK;
    for (uint32_t i = first; i < first + count && status == MMB_OK; i++) {
        bool found = false;
        status = mmb_has(set, spell(rule, i, &(spelling){0}), &found, &last_error);
        present += found;
    }
    ASSERT_OK(status);
    return present;
}

Test(growing, single_keys_of_every_rule_are_kept_across_stages)
{
    const uint32_t keys = 30000;
    const uint32_t most_errors = keys / 1000;
    for (mmb_key_rule rule = MMB_KEYS_TEXT; rule <= MMB_KEYS_HOST; rule++) {
        mmb_params params = staged_params(MMB_GROWING, 1, 0.001);
        params.keys = rule;
        params.seed = rule - MMB_KEYS_TEXT;
        mmb_set *set = start_live("set", params);
        cr_assert_leq(test_and_add_singly(set, rule, keys), most_errors);
        cr_assert_eq(stages_of(set).count, 2);
        cr_assert_eq(ask_singly(set, rule, 0, keys), keys, "%s", mmb_key_rule_name(rule));
        cr_assert_leq(ask_singly(set, rule, keys, keys), most_errors);
        close_set(set);
    }
}

enum {
    BATCH = 60000,
    DISTINCT = 40000,
};

/* Keys that repeat, near and far apart. A number of DISTINCT stands for a malformed key. */
static struct {
    uint32_t numbers[BATCH];
    spelling spellings[BATCH];
    mmb_key keys[BATCH];
    mmb_answer answers[BATCH];
} batch;

static void make_batch(void)
{
    uint64_t random = 1;
    for (size_t i = 0; i < BATCH; i++) {
        const uint64_t choice = next_random(&random) % 1000;
        uint32_t number = (uint32_t)(next_random(&random) % DISTINCT);
        if (choice < 200 && i > 3)
            number = batch.numbers[i - 1 - choice % 3];
        batch.numbers[i] = choice == 999 ? DISTINCT : number;
        batch.keys[i] = batch.numbers[i] == DISTINCT
                            ? text_key("seven")
                            : spell(MMB_KEYS_INT, number, &batch.spellings[i]);
    }
}

/* Gives the end of the keys that were applied. */
static size_t test_and_add_from(mmb_set *set, size_t at)
{
    const mmb_status status =
        mmb_test_and_add_many(set, batch.keys + at, BATCH - at, batch.answers + at, &last_error);
    if (status == MMB_OK)
        return BATCH;
    ASSERT_STATUS(status, MMB_ERR_KEY);
    cr_assert_eq(batch.numbers[at + last_error.index], DISTINCT);
    return at + last_error.index;
}

Test(growing, a_batch_calls_each_key_new_once_and_stops_at_each_malformed_one)
{
    make_batch();
    for (mmb_kind kind = MMB_GROWING; kind <= MMB_WINDOW; kind++) {
        mmb_set *set = start_live("set", staged_params(kind, 1, NO_ERRORS));
        bool seen[DISTINCT + 1] = {0};
        size_t wrong = 0;
        for (size_t at = 0; at < BATCH; at++) {
            for (const size_t end = test_and_add_from(set, at); at < end; at++) {
                wrong += batch.answers[at] != (seen[batch.numbers[at]] ? MMB_YES : MMB_NO);
                seen[batch.numbers[at]] = true;
            }
        }
        cr_assert(wrong == 0 && !seen[DISTINCT]);
        cr_assert_eq(stages_of(set).count, 2);

        ASSERT_STATUS(mmb_has_many(set, batch.keys, BATCH, batch.answers, &last_error),
                      MMB_ERR_KEY);
        for (size_t i = 0; i < BATCH; i++)
            wrong += batch.answers[i] != (batch.numbers[i] == DISTINCT ? MMB_INVALID : MMB_YES);
        cr_assert_eq(wrong, 0);
        close_and_verify(set);
    }
}

Test(growing, adding_a_key_of_an_older_stage_again_takes_no_room)
{
    mmb_set *set = start_live("set", staged_params(MMB_GROWING, 1, 0.001));
    add_int(set, 0);
    const size_t keys = (size_t)fill_stage(set, 1);
    const uint64_t bits_set = info_of(set).bits_set;
    add_run(set, 0, keys);
    cr_assert_eq(info_of(set).bits_set, bits_set);
    close_set(set);
}

Test(growing, time_changes_nothing)
{
    mmb_set *set = start_live("set", staged_params(MMB_GROWING, 0, NO_ERRORS));
    add_int(set, 1);
    set_clock(2 * START);
    add_int(set, 2);
    set_clock(0);
    add_int(set, 3);
    cr_assert_eq(found_in_run(set, 1, 3), 3);
    cr_assert_eq(stages_of(set).count, 1);
    close_set(set);
}

Test(growing, a_stage_takes_as_many_keys_from_many_sessions_as_from_one)
{
    const mmb_params params = staged_params(MMB_GROWING, 1, 0.001);
    mmb_set *set = start_live("set", params);
    add_run(set, 0, 30000);
    const mmb_stage full = stages_of(set).each[0];
    assert_about(full.count, full.capacity);
    close_set(set);

    set = start_live("set", params);
    for (int64_t first = 0; first < 30000; first += 7500) {
        close_set(set);
        set = open_with("set", MMB_OPEN_WRITE);
        add_run(set, first, 7500);
    }
    cr_assert_eq(stages_of(set).each[0].bits_set, full.bits_set);
    close_set(set);
}

Test(growing, a_new_file_is_small)
{
    for (mmb_kind kind = MMB_GROWING; kind <= MMB_WINDOW; kind++) {
        mmb_set *set = start_live("set", staged_params(kind, 0, 0));
        cr_assert_eq(stages_of(set).count, 0);
        cr_assert_not(has_int(set, 1));
        add_run(set, 0, 1000);
        cr_assert(info_of(set).disk_size < 1000000 && size_of_file("set") < 1000000);
        close_set(set);
    }
}

Test(growing, a_reader_of_the_empty_file_follows_it_past_512_chunks)
{
    mmb_set *writer = start_live("set", staged_params(MMB_GROWING, 5500000, NO_ERRORS));
    mmb_set *reader = open_set("set");
    cr_assert_not(has_int(reader, 0));
    add_run(writer, 0, 20000);
    const mmb_stage stage = newest_stage(reader);
    cr_assert_gt(stage.offset + stage.bits / 8, SECOND_TABLE_PAGE + MIB);
    cr_assert_eq(found_in_run(reader, -20000, 40000), 20000);

    close_set(writer);
    assert_verifies(reader);
    close_set(reader);
    reader = open_set("set");
    cr_assert_eq(found_in_run(reader, -20000, 40000), 20000);
    assert_about(count_members(reader), 20000);
    close_set(reader);
}

Test(growing, at_the_limit_of_the_hash_only_present_keys_are_taken)
{
    const size_t limit = 184467; /* 1e-13 * 2^64 / 10 */
    mmb_set *set = start_live("set", staged_params(MMB_GROWING, 1000, 1e-13));
    cr_assert_eq(info_of(set).count_limit, limit);
    int64_t *values = run_of_ints(0, 2 * limit);
    ASSERT_STATUS(mmb_add_ints(set, values, 2 * limit, &last_error), MMB_ERR_FULL);
    assert_message_has("64-bit hash");
    const size_t taken = last_error.index;
    assert_about(taken, limit);
    cr_assert_eq(count_found(set, values, 2 * limit), taken);

    close_set(set);
    set = open_with("set", MMB_OPEN_WRITE);
    bool found = false;
    ASSERT_OK(mmb_add_ints(set, values, taken, &last_error));
    ASSERT_OK(mmb_test_and_add_int(set, 0, &found, &last_error));
    cr_assert(found);
    ASSERT_STATUS(mmb_test_and_add_int(set, -1, &found, &last_error), MMB_ERR_FULL);
    cr_assert_not(has_int(set, -1));
    close_and_verify(set);
    free(values);
}
