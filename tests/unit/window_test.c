/* A window filter keeps each key for its window, then forgets it and uses its space again. */
#include "staged_support.h"

#include <inttypes.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <sys/vfs.h>

STAGED_SUITE(window);

static mmb_set *start_window(void)
{
    return start_live("set", staged_params(MMB_WINDOW, 1, NO_ERRORS));
}

static bool has_at(mmb_set *set, int64_t value, int64_t time)
{
    set_clock(time);
    return has_int(set, value);
}

static void add_at(mmb_set *set, int64_t value, int64_t time)
{
    set_clock(time);
    add_int(set, value);
}

static bool test_and_add(mmb_set *set, int64_t value)
{
    bool found = false;
    ASSERT_OK(mmb_test_and_add_int(set, value, &found, &last_error));
    return found;
}

enum {
    MODEL_KEYS = 200
};

struct model {
    uint64_t random;
    int64_t window;
    int64_t added[MODEL_KEYS]; /* When each key was last added or renewed, or 0. */
    mmb_set *writers[2];
    mmb_set *reader;
};

static void check_answers(const struct model *model)
{
    int64_t *values = run_of_ints(0, MODEL_KEYS);
    mmb_answer answers[MODEL_KEYS];
    ASSERT_OK(mmb_has_ints(model->reader, values, MODEL_KEYS, answers, &last_error));
    free(values);
    for (size_t key = 0; key < MODEL_KEYS; key++) {
        const int64_t age = clock_now() - model->added[key];
        if (answers[key] == MMB_YES ? 4 * age >= 5 * model->window : age <= model->window)
            cr_assert_fail("key %zu has the answer %d at an age of %" PRId64 " of %" PRId64 " ms",
                           key, answers[key], age, model->window);
    }
}

static void take_random_step(struct model *model)
{
    const int64_t key = (int64_t)(next_random(&model->random) % MODEL_KEYS);
    const uint64_t choice = next_random(&model->random) % 200;
    mmb_set **writer = &model->writers[choice % 2];
    if (choice < 60) {
        add_int(*writer, key);
        model->added[key] = clock_now();
    } else if (choice < 120) {
        const bool present = has_int(model->reader, key);
        cr_assert_eq(test_and_add(*writer, key), present);
        model->added[key] = present ? model->added[key] : clock_now();
    } else if (choice < 122) {
        close_set(*writer);
        *writer = open_with("set", MMB_OPEN_WRITE);
    } else {
        const int64_t longest = choice == 199 ? 2 * model->window : model->window / 20;
        step_clock((int64_t)(next_random(&model->random) % (uint64_t)longest));
    }
}

Test(window, a_key_lasts_for_the_window_and_is_gone_a_quarter_later)
{
    static const int64_t windows[] = {MMB_MIN_WINDOW_MILLISECONDS, 1003, 86400000};
    for (size_t i = 0; i < COUNT_OF(windows); i++) {
        mmb_params params = staged_params(MMB_WINDOW, 1, 1e-4);
        params.window_milliseconds = (uint64_t)windows[i];
        struct model model = {.random = i, .window = windows[i]};
        model.writers[0] = start_live("set", params);
        model.writers[1] = open_with("set", MMB_OPEN_WRITE);
        model.reader = open_set("set");
        for (int step = 0; step < 700; step++) {
            take_random_step(&model);
            check_answers(&model);
        }
        close_set(model.writers[0]);
        close_set(model.writers[1]);
        assert_verifies(model.reader);
        close_set(model.reader);
    }
}

Test(window, the_bounds_hold_to_the_millisecond_with_no_writer)
{
    static const int64_t windows[] = {1003, WINDOW, MMB_MAX_WINDOW_MILLISECONDS};
    for (size_t i = 0; i < COUNT_OF(windows); i++) {
        const int64_t quarter = windows[i] / 4;
        mmb_params params = staged_params(MMB_WINDOW, 1, 1e-4);
        params.window_milliseconds = (uint64_t)windows[i];
        mmb_set *set = start_live("set", params);
        add_at(set, 1, START);
        add_at(set, 2, START + quarter - 1);
        add_at(set, 3, START + quarter);
        close_set(set);
        copy_file("set", "copy", true);

        set = open_set("set");
        const int64_t expiry = START + quarter + windows[i];
        cr_assert(has_at(set, 1, expiry - 1) && has_int(set, 2) && count_members(set) == 3);
        cr_assert(!has_at(set, 1, expiry) && !has_int(set, 2) && count_members(set) == 1);
        cr_assert(has_at(set, 3, expiry + quarter - 1) && !has_at(set, 3, expiry + quarter));
        cr_assert(count_members(set) == 0 && same_bytes("set", "copy"));
        close_set(set);
    }
}

Test(window, an_add_renews_a_key_and_test_and_add_does_not)
{
    mmb_set *set = start_window();
    add_run(set, 1, 2);
    add_at(set, 1, START + WINDOW);
    cr_assert(test_and_add(set, 2));
    cr_assert(has_at(set, 1, START + 2 * WINDOW));
    cr_assert_not(has_at(set, 2, START + STAGE_LIFE));
    cr_assert(!test_and_add(set, 2) && has_at(set, 2, START + STAGE_LIFE + WINDOW));
    close_and_verify(set);
}

static int64_t stream(mmb_set *set, int64_t first, size_t keys_a_quarter, int windows)
{
    for (int quarter = 0; quarter < 4 * windows; quarter++, first += (int64_t)keys_a_quarter) {
        step_clock(QUARTER);
        add_run(set, first, keys_a_quarter);
    }
    return first;
}

Test(window, a_steady_stream_takes_no_more_space_as_it_goes_on)
{
    const size_t rate = 80000;
    mmb_set *set = start_live("set", staged_params(MMB_WINDOW, 0, 0.01));
    int64_t keys = stream(set, 0, rate, 3);
    const mmb_info settled = info_of(set);
    for (int round = 0; round < 4; round++) {
        keys = stream(set, keys, rate, 2);
        const mmb_info info = info_of(set);
        cr_assert_leq(info.file_size, settled.file_size + settled.file_size / 4);
        cr_assert_leq(info.disk_size, settled.disk_size + settled.disk_size / 4);
        cr_assert_eq(stages_of(set).count, 5);
        cr_assert_eq(found_in_run(set, keys - 5 * (int64_t)rate, 5 * rate), 5 * rate);
        cr_assert_leq(found_in_run(set, keys - 6 * (int64_t)rate, rate), rate / 100);
        assert_rate_within(set, 0.01);
    }
    close_and_verify(set);
}

Test(window, a_burst_costs_space_for_a_time_and_no_accuracy)
{
    const size_t burst = 6000000;
    mmb_set *set = start_live("set", staged_params(MMB_WINDOW, 0, 0.001));
    int64_t keys = stream(set, 0, 1000, 2);
    const uint64_t quiet = info_of(set).disk_size;

    add_run(set, keys, burst);
    const uint64_t busy = info_of(set).disk_size;
    cr_assert_gt(busy, 4 * quiet);
    assert_rate_within(set, 0.001);
    step_clock(WINDOW);
    cr_assert_eq(found_in_run(set, keys, burst), burst);

    /* Only whole units of 2 MiB go back, and each stage can leave part of one at either end. */
    keys = stream(set, keys + (int64_t)burst, 1000, 2);
    struct statfs disk;
    cr_assert_eq(statfs(".", &disk), 0);
    cr_assert_leq(info_of(set).disk_size, disk.f_type == TMPFS_MAGIC ? busy : busy / 2);
    cr_assert_eq(found_in_run(set, keys - 5000, 5000), 5000);
    close_and_verify(set);
}

Test(window, a_stage_with_a_page_of_the_table_within_it_is_cleared_and_reused)
{
    mmb_set *set = start_live("set", staged_params(MMB_WINDOW, 5500000, NO_ERRORS));
    add_run(set, 0, 10000);
    cr_assert_gt(size_of_file("set"), SECOND_TABLE_PAGE + MIB);
    ASSERT_OK(mmb_sync(set, &last_error));
    step_clock(STAGE_LIFE);
    add_run(set, 10000, 10000);
    cr_assert(stages_of(set).count == 1 && newest_stage(set).offset == 8192);
    cr_assert(found_in_run(set, 0, 10000) == 0 && found_in_run(set, 10000, 10000) == 10000);
    close_and_verify(set);
}

Test(window, a_file_that_lay_idle_starts_afresh_in_the_same_space)
{
    mmb_set *set = start_window();
    const size_t keys = (size_t)stream(set, 0, 1000, 1);
    close_set(set);
    const size_t length = size_of_file("set");

    step_clock(100000 * WINDOW);
    set = open_with("set", MMB_OPEN_WRITE);
    cr_assert(found_in_run(set, 0, keys) == 0 && count_members(set) == 0);
    cr_assert_not(test_and_add(set, 0));
    cr_assert(found_in_run(set, 0, keys) == 1 && stages_of(set).count == 1);
    close_and_verify(set);
    cr_assert_eq(size_of_file("set"), length);
}

Test(window, a_step_forward_loses_keys_for_good_only_if_a_writer_acts_on_it)
{
    mmb_set *set = start_window();
    add_int(set, 1);
    cr_assert(!has_at(set, 1, START + 1000 * WINDOW) && has_at(set, 1, START));

    add_at(set, 2, START + 1000 * WINDOW);
    cr_assert(!has_at(set, 1, START) && has_int(set, 2));
    add_int(set, 3);
    cr_assert(has_at(set, 3, START + WINDOW) && !has_at(set, 3, START + STAGE_LIFE));
    cr_assert(has_at(set, 2, START + 1001 * WINDOW));
    close_and_verify(set);
}

Test(window, a_short_step_back_that_is_undone_cuts_no_key_short)
{
    mmb_set *set = start_window();
    add_int(set, 0);
    set_clock(START - WINDOW);
    const size_t keys = (size_t)fill_stage(set, 1);
    cr_assert_eq(newest_stage(set).start_milliseconds, START);
    set_clock(START + WINDOW);
    cr_assert_eq(found_in_run(set, 0, keys), keys);
    set_clock(START + STAGE_LIFE);
    cr_assert_eq(found_in_run(set, 0, keys), 0);
    close_and_verify(set);
}

Test(window, after_a_long_step_back_old_keys_stay_and_new_ones_expire)
{
    static const int64_t times[] = {START - WINDOW - 1, 0};
    for (size_t i = 0; i < COUNT_OF(times); i++) {
        mmb_set *set = start_window();
        add_at(set, 1, START);
        add_at(set, 2, times[i]);
        cr_assert(has_at(set, 2, times[i] + WINDOW) && !has_at(set, 2, times[i] + STAGE_LIFE));
        add_int(set, 3);
        cr_assert(has_int(set, 1) && has_at(set, 1, START + WINDOW));
        cr_assert_not(has_at(set, 1, START + STAGE_LIFE));
        close_and_verify(set);
    }
}

Test(window, a_clock_that_keeps_stepping_back_does_not_use_up_the_stages)
{
    mmb_set *set = start_live("set", staged_params(MMB_WINDOW, 1, 0.001));
    for (int64_t key = 0; key < 2 * MMB_MAX_STAGES; key++)
        add_at(set, key, START - key * 2 * WINDOW);
    cr_assert_eq(stages_of(set).count, 24);
    cr_assert_eq(found_in_run(set, 0, 2 * MMB_MAX_STAGES), 2 * MMB_MAX_STAGES);
    close_and_verify(set);
}

Test(window, a_few_keys_are_far_from_the_limit_of_the_hash)
{
    mmb_set *set = start_live("set", staged_params(MMB_WINDOW, 0, 1e-13));
    cr_assert_gt(info_of(set).count_limit, 100000);
    const int64_t keys = stream(set, 0, 10, 2);
    cr_assert_eq(found_in_run(set, 0, (size_t)keys), 50);
    close_and_verify(set);
}
