/* What growing and window filters say of their parameters, their stages and their damage. */
#include "staged_support.h"

STAGED_SUITE(staged_inspect);

Test(staged_inspect, the_default_kind_goes_by_the_capacity_and_the_window)
{
    static const struct {
        mmb_params given;
        mmb_params made;
    } cases[] = {
        {{0}, {.kind = MMB_GROWING, .capacity = 100000}},
        {{.capacity = 9}, {.kind = MMB_BLOOM, .capacity = 9}},
        {{.window_milliseconds = 1000}, {.kind = MMB_WINDOW, .capacity = 100000}},
        {{.capacity = 9, .window_milliseconds = 1000}, {.kind = MMB_WINDOW, .capacity = 9}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        mmb_params params = cases[i].given;
        params.struct_size = sizeof params;
        mmb_set *set = start_live("set", params);
        ASSERT_OK(mmb_get_params(set, &params));
        cr_expect(params.kind == cases[i].made.kind && params.capacity == cases[i].made.capacity &&
                      params.window_milliseconds == cases[i].given.window_milliseconds &&
                      params.keys == MMB_KEYS_TEXT && params.fpr == MMB_DEFAULT_FPR,
                  "case %zu", i);
        close_set(set);
    }
}

static mmb_status check_params(mmb_set *set, mmb_params params)
{
    params.struct_size = sizeof params;
    return mmb_check_params(set, &params, &last_error);
}

Test(staged_inspect, a_parameter_that_differs_is_named)
{
    static const struct {
        mmb_params params;
        const char *words;
    } mismatches[] = {
        {{.kind = MMB_GROWING}, "is a window filter, not a growing filter"},
        {{.window_milliseconds = WINDOW + 1}, "window is 60 s, not 60.001 s"},
        {{.capacity = 501}, "capacity is 500, not 501"},
        {{.fpr = 0.02}, "error rate is 0.01, not 0.02"},
        {{.keys = MMB_KEYS_TEXT}, "key rule is int, not text"},
        {{.seed = 1}, "seed"},
    };
    const mmb_params params = staged_params(MMB_WINDOW, 500, 0.01);
    mmb_set *set = start_live("set", params);
    ASSERT_OK(check_params(set, params));
    ASSERT_OK(check_params(set, (mmb_params){0}));
    for (size_t i = 0; i < COUNT_OF(mismatches); i++) {
        ASSERT_STATUS(check_params(set, mismatches[i].params), MMB_ERR_MISMATCH);
        assert_message_has(mismatches[i].words);
    }
    close_set(set);

    set = start_live("set", staged_params(MMB_GROWING, 0, 0));
    ASSERT_STATUS(check_params(set, (mmb_params){.window_milliseconds = WINDOW}), MMB_ERR_MISMATCH);
    assert_message_has("is a growing filter, which has no window");
    close_set(set);
}

static void check_two_stages(mmb_set *set, size_t keys)
{
    const stage_list stages = stages_of(set);
    const mmb_stage *old = &stages.each[0];
    const mmb_stage *young = &stages.each[1];
    cr_assert_eq(stages.count, 2);
    cr_assert(old->offset == 8192 && young->offset == old->offset + old->bits / 8);
    cr_assert(old->start_milliseconds == START && young->start_milliseconds == START + 5);
    cr_assert(old->expiry_milliseconds == MMB_NEVER && !old->expired);
    cr_assert(old->capacity >= 100000 && young->capacity > old->capacity);
    assert_about(old->count, old->capacity);
    cr_assert(old->current_fpr <= old->target_fpr && old->current_fpr > 0.99 * old->target_fpr);
    cr_assert_float_eq(old->target_fpr, 0.9e-4, 1e-12);
    cr_assert_float_eq(young->target_fpr, 0.81e-4, 1e-12);

    const mmb_info info = info_of(set);
    cr_assert(info.bits == old->bits + young->bits && info.hash_count == young->hash_count);
    cr_assert_eq(info.bits_set, old->bits_set + young->bits_set);
    cr_assert(info.count == old->count + young->count && info.count == count_members(set));
    assert_about(info.count, keys);
}

Test(staged_inspect, the_stages_are_described_oldest_first_whether_live_or_sealed)
{
    mmb_set *set = start_live("set", staged_params(MMB_GROWING, 0, 0.001));
    add_int(set, 0);
    step_clock(5);
    add_run(set, 1, 200000);
    check_two_stages(set, 200000);
    close_set(set);
    set = open_set("set");
    check_two_stages(set, 200000);
    close_set(set);
}

Test(staged_inspect, an_expired_stage_is_listed_but_not_counted)
{
    mmb_set *set = start_live("set", staged_params(MMB_WINDOW, 0, 0.001));
    add_run(set, 0, 5000);
    step_clock(QUARTER);
    add_run(set, 5000, 3000);
    assert_about(count_members(set), 8000);

    set_clock(START + STAGE_LIFE);
    const stage_list stages = stages_of(set);
    cr_assert(stages.count == 2 && stages.each[0].expired && !stages.each[1].expired);
    cr_assert_eq(stages.each[0].expiry_milliseconds, START + STAGE_LIFE);
    assert_about(stages.each[0].count, 5000);
    assert_about(count_members(set), 3000);
    cr_assert_eq(info_of(set).bits, stages.each[1].bits);
    close_set(set);
}

Test(staged_inspect, a_newer_callers_stages_lie_as_far_apart_as_its_struct_is_large)
{
    mmb_set *set = start_live("set", staged_params(MMB_WINDOW, 1, 0.001));
    struct {
        mmb_stage known;
        uint64_t extra;
    } stages[MMB_MAX_STAGES] = {0};
    size_t count = 0;
    ASSERT_STATUS(mmb_get_stages(set, &stages[0].known, &count, &last_error), MMB_ERR_ARGUMENT);

    add_int(set, 1);
    step_clock(QUARTER);
    add_int(set, 2);
    stages[0].known.struct_size = sizeof stages[0];
    stages[1].extra = 1;
    ASSERT_OK(mmb_get_stages(set, &stages[0].known, &count, &last_error));
    cr_assert(count == 2 && stages[1].known.struct_size == sizeof stages[1]);
    cr_assert(stages[1].known.start_milliseconds == START + QUARTER && stages[1].extra == 0);
    close_set(set);
}

Test(staged_inspect, a_flipped_bit_in_the_second_page_of_the_table_is_noticed)
{
    mmb_set *set = start_live("set", staged_params(MMB_GROWING, 5500000, NO_ERRORS));
    add_run(set, 0, 2000);
    close_set(set);
    /* An entry's tag, count and check, and then an entry that is not in use. */
    static const size_t places[] = {0, 1, 15, 4095};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        flip_bits("set", SECOND_TABLE_PAGE + places[i], 1);
        ASSERT_STATUS(verify_file("set"), MMB_ERR_DAMAGED);
        set = open_set("set");
        mmb_status status = MMB_OK;
        bool found = true;
        for (int64_t key = 0; key < 2000 && status == MMB_OK && found; key++)
            status = mmb_has_int(set, key, &found, &last_error);
        ASSERT_STATUS(status, places[i] == 4095 ? MMB_OK : MMB_ERR_DAMAGED);
        cr_assert(found || status != MMB_OK);
        close_set(set);
        flip_bits("set", SECOND_TABLE_PAGE + places[i], 1);
    }
}

Test(staged_inspect, damage_to_the_directory_under_open_handles_gives_no_wrong_answer)
{
    build_run("set", staged_params(MMB_GROWING, 0, NO_ERRORS), 0, 1000);
    for (size_t offset = 1024; offset < 1024 + 3 * 64; offset++) {
        mmb_set *reader = open_set("set");
        flip_bits("set", offset, 1U << offset % 8);
        bool found = false;
        const mmb_status status = mmb_has_int(reader, 1, &found, NULL);
        cr_assert(status == MMB_OK ? found : status == MMB_ERR_DAMAGED, "at byte %zu", offset);
        mmb_state state;
        ASSERT_STATUS(mmb_verify(reader, NULL, NULL, &state, &last_error), MMB_ERR_DAMAGED);
        close_set(reader);
        ASSERT_STATUS(open_at_once("set", MMB_OPEN_WRITE, &reader), MMB_ERR_DAMAGED);
        flip_bits("set", offset, 1U << offset % 8);
    }
}

Test(staged_inspect, a_damaged_entry_does_not_change_the_count_of_a_live_file)
{
    build_run("set", staged_params(MMB_GROWING, 0, 0.001), 0, 5000);
    mmb_set *writer = open_with("set", MMB_OPEN_WRITE);
    const uint64_t before = count_members(writer);
    flip_bits("set", 4096 + 2, 1);
    uint64_t after = 0;
    const mmb_status status = mmb_count(writer, &after, NULL);
    cr_assert(status == MMB_OK ? after == before : status == MMB_ERR_DAMAGED, "%zu became %zu",
              (size_t)before, (size_t)after);
    mmb_close(writer, NULL);
}
