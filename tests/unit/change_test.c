/* Creating a set, and what a change does when it cannot do everything. */
#include "support.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

SCRATCH_SUITE(change);

/* Closes the writer of "set", which must then be the file that these values build. */
static void assert_closes_as(mmb_set *set, mmb_params params, const int64_t *values, size_t count)
{
    close_set(set);
    unlink("built");
    build_ints("built", params, values, count);
    cr_assert(same_bytes("set", "built"), "a %s differs from its build",
              mmb_kind_name(params.kind));
}

Test(change, create_makes_what_an_empty_build_does_and_an_idle_writer_leaves_it_so)
{
    for (mmb_kind kind = MMB_BLOOM; kind <= MMB_TALLY; kind++) {
        mmb_set *set = start_live("set", sample_params(kind));
        cr_expect_eq(count_members(set), 0);
        ASSERT_OK(mmb_add_ints(set, NULL, 0, &last_error));
        ASSERT_OK(mmb_sync(set, &last_error));
        assert_closes_as(set, sample_params(kind), NULL, 0);
        create_set(mmb_kind_name(kind), sample_params(kind));
        cr_expect(same_bytes(mmb_kind_name(kind), "built"));
    }
}

Test(change, create_never_replaces)
{
    const mmb_params params = sample_params(MMB_BLOOM);
    BUILD_TEXTS("set", params, "1");
    BUILD_TEXTS("copy", params, "1");
    create_set("unused", params);
    write_text_file("blank", "");
    cr_assert(symlink("set", "link") == 0);

    const char *const taken[] = {"set", "unused", "blank", "link"};
    for (size_t i = 0; i < COUNT_OF(taken); i++)
        ASSERT_STATUS(mmb_create(taken[i], &params, &last_error), MMB_ERR_EXISTS);
    cr_expect(same_bytes("set", "copy") && size_of_file("blank") == 0);
    cr_expect_eq(count_entries("."), COUNT_OF(taken) + 1);

    mmb_set *writer = open_with("set", MMB_OPEN_EXCLUSIVE);
    ASSERT_STATUS(mmb_create("set", &params, &last_error), MMB_ERR_EXISTS);
    close_set(writer);
}

Test(change, create_finds_that_a_folder_or_a_pipe_exists)
{
    const mmb_params params = sample_params(MMB_BLOOM);
    cr_assert(mkdir("folder", 0700) == 0 && mkfifo("pipe", 0600) == 0);
    ASSERT_STATUS(mmb_create("folder", &params, &last_error), MMB_ERR_EXISTS);
    ASSERT_STATUS(mmb_create("pipe", &params, &last_error), MMB_ERR_EXISTS);
}

Test(change, create_needs_a_capacity_and_a_folder_and_opening_creates_nothing)
{
    mmb_params params = bloom_params(MMB_KEYS_TEXT, 0, 0);
    ASSERT_STATUS(mmb_create("set", &params, &last_error), MMB_ERR_ARGUMENT);
    assert_message_has("capacity");
    params.capacity = 10;
    ASSERT_STATUS(mmb_create("missing/set", &params, &last_error), MMB_ERR_SYSTEM);
    mmb_set *set = NULL;
    ASSERT_STATUS(open_at_once("set", MMB_OPEN_WRITE, &set), MMB_ERR_SYSTEM);
    cr_expect_eq(count_entries("."), 0);
}

Test(change, a_read_only_handle_refuses_every_change)
{
    const int64_t member = 1;
    const mmb_key key = text_key("2");
    for (size_t k = 0; k < COUNT_OF(kinds_that_add); k++) {
        const mmb_kind kind = kinds_that_add[k];
        unlink("set");
        build_ints("set", sample_params(kind), &member, 1);
        copy_file("set", "before", true);
        mmb_set *set = open_set("set");
        bool found = false;
        mmb_answer answer = MMB_NO;
        const mmb_status statuses[] = {
            mmb_add(set, key, NULL),
            mmb_add_int(set, 2, NULL),
            mmb_add_many(set, &key, 1, NULL),
            mmb_add_ints(set, &member, 1, NULL),
            mmb_test_and_add(set, key, &found, NULL),
            mmb_test_and_add_int(set, 2, &found, NULL),
            mmb_test_and_add_many(set, &key, 1, &answer, NULL),
            mmb_test_and_add_ints(set, &member, 1, &answer, NULL),
            mmb_remove(set, key, NULL, NULL),
            mmb_remove_int(set, member, NULL, NULL),
            mmb_remove_many(set, &key, 1, NULL, NULL),
            mmb_remove_ints(set, &member, 1, NULL, NULL),
            mmb_add_range(set, (mmb_range){0, 9}, NULL),
            mmb_remove_range(set, (mmb_range){0, 9}, NULL),
        };
        for (size_t i = 0; i < COUNT_OF(statuses); i++)
            cr_expect_eq(statuses[i], MMB_ERR_ARGUMENT, "call %zu, on a %s", i,
                         mmb_kind_name(kind));
        close_set(set);
        cr_assert(same_bytes("set", "before"));
    }
}

Test(change, the_key_rule_applies)
{
    mmb_params params = with_counters(bloom_params(MMB_KEYS_TEXT, 100, 0));
    params.ignore_case = 1;
    mmb_set *set = start_live("set", params);
    bool found = true;
    ASSERT_OK(mmb_test_and_add(set, text_key(" Key\r"), &found, &last_error));
    cr_expect_not(found);
    ASSERT_OK(mmb_test_and_add(set, text_key("KEY"), &found, &last_error));
    cr_expect(found);
    ASSERT_STATUS(mmb_add_int(set, 1, &last_error), MMB_ERR_ARGUMENT);
    ASSERT_OK(mmb_remove(set, text_key("kEy "), NULL, &last_error));
    assert_closes_as(set, params, NULL, 0);
}

enum {
    LONG_BATCH = 10000
};

/* The keys are "1", "2" and so on, but for the bad one. */
static void check_stop_at(mmb_kind kind, size_t stop, const char *bad, mmb_status expected)
{
    static char texts[LONG_BATCH][8];
    static mmb_key keys[LONG_BATCH];
    static int64_t values[LONG_BATCH];
    static mmb_answer answers[LONG_BATCH];
    for (size_t i = 0; i < LONG_BATCH; i++) {
        values[i] = (int64_t)i + 1;
        snprintf(texts[i], sizeof texts[i], "%zu", i + 1);
        keys[i] = text_key(i == stop ? bad : texts[i]);
    }

    mmb_set *set = start_live("set", sample_params(kind));
    ASSERT_STATUS(mmb_add_many(set, keys, LONG_BATCH, &last_error), expected);
    cr_assert_eq(last_error.index, stop);
    assert_closes_as(set, sample_params(kind), values, stop);

    set = open_with("set", MMB_OPEN_WRITE);
    memset(answers, MMB_NO, sizeof answers);
    ASSERT_STATUS(mmb_test_and_add_many(set, keys, LONG_BATCH, answers, &last_error), expected);
    cr_assert(last_error.index == stop && !memchr(answers, MMB_NO, stop));
    if (kind != MMB_BLOOM && expected == MMB_ERR_KEY) {
        ASSERT_STATUS(mmb_remove_many(set, keys, LONG_BATCH, NULL, &last_error), expected);
        cr_assert(last_error.index == stop && count_members(set) == 0);
    } else {
        cr_assert_eq(count_found(set, values, LONG_BATCH), stop);
    }
    ASSERT_OK(mmb_add_many(set, keys + stop + 1, LONG_BATCH - stop - 1, &last_error));
    close_set(set);
}

Test(change, a_batch_stops_at_a_malformed_key)
{
    const size_t stops[] = {0, 1, 4096, LONG_BATCH - 1};
    for (mmb_kind kind = MMB_BLOOM; kind <= MMB_TALLY; kind++) {
        for (size_t i = 0; i < COUNT_OF(stops); i++)
            check_stop_at(kind, stops[i], "12x", MMB_ERR_KEY);
    }
}

Test(change, a_batch_stops_at_a_value_outside_the_span)
{
    check_stop_at(MMB_BITMAP, 5000, "-1", MMB_ERR_RANGE);
    check_stop_at(MMB_TALLY, 3, "2097152", MMB_ERR_RANGE);

    const int64_t values[] = {5, SAMPLE_SPAN, 6};
    mmb_set *set = start_live("set", sample_params(MMB_BITMAP));
    ASSERT_STATUS(mmb_add_ints(set, values, 3, &last_error), MMB_ERR_RANGE);
    cr_expect_eq(last_error.index, 1);
    assert_closes_as(set, sample_params(MMB_BITMAP), values, 1);
}

Test(change, removing_absent_values_does_not_grow_a_file)
{
    const mmb_params params = sample_params(MMB_BITMAP);
    mmb_set *set = start_live("set", params);
    cr_expect_not(remove_int(set, SAMPLE_SPAN - 1) || remove_int(set, SAMPLE_SPAN) ||
                  remove_int(set, -1));
    ASSERT_OK(mmb_remove_range(set, (mmb_range)MMB_ALL_VALUES, &last_error));
    assert_closes_as(set, params, NULL, 0);
}

Test(change, a_range_to_add_must_lie_within_the_span_and_is_no_key_to_test)
{
    const mmb_params params = sample_params(MMB_BITMAP);
    mmb_set *set = start_live("set", params);
    bool found = false;
    ASSERT_STATUS(mmb_add_range(set, (mmb_range){-1, 5}, &last_error), MMB_ERR_RANGE);
    ASSERT_STATUS(mmb_add_range(set, (mmb_range){5, SAMPLE_SPAN}, &last_error), MMB_ERR_RANGE);
    ASSERT_STATUS(mmb_test_and_add(set, text_key("1-5"), &found, &last_error), MMB_ERR_KEY);
    assert_closes_as(set, params, NULL, 0);
}

Test(change, only_a_bitmap_takes_ranges)
{
    for (size_t k = 0; k < COUNT_OF(kinds_that_add); k++) {
        const mmb_kind kind = kinds_that_add[k];
        const bool takes = kind == MMB_BITMAP;
        mmb_set *set = start_live("set", sample_params(kind));
        ASSERT_STATUS(mmb_add_range(set, (mmb_range){1, 5}, &last_error),
                      takes ? MMB_OK : MMB_ERR_ARGUMENT);
        ASSERT_STATUS(mmb_remove_range(set, (mmb_range){2, 3}, &last_error),
                      takes ? MMB_OK : MMB_ERR_ARGUMENT);
        ASSERT_STATUS(mmb_add(set, text_key("7-8"), &last_error), takes ? MMB_OK : MMB_ERR_KEY);
        cr_expect_eq(count_members(set), takes ? 5 : 0);
        close_set(set);
    }
}

Test(change, networks_added_in_place_give_the_bytes_of_a_build)
{
    mmb_params params = bitmap_params(0, 0);
    params.keys = MMB_KEYS_IP;
    BUILD_TEXTS("built", params, "1.0.0.0/10", "0.0.0.7", "2.0.0.3-2.0.1.9");
    const mmb_key keys[] = {text_key("2.0.0.3-2.0.1.9"), text_key("0.0.0.7"),
                            text_key("1.0.0.0/10"), text_key("::1")};
    mmb_set *set = start_live("set", params);
    ASSERT_STATUS(mmb_add_many(set, keys, COUNT_OF(keys), &last_error), MMB_ERR_RANGE);
    cr_expect_eq(last_error.index, 3);
    close_set(set);
    cr_expect(same_bytes("set", "built"));
}

static void check_offline_is_full(mmb_params params, const int64_t *values, size_t count)
{
    mmb_builder *builder = start_build("overfull", params, NULL);
    ASSERT_OK(mmb_build_add_ints(builder, values, count, &last_error));
    ASSERT_STATUS(mmb_build_finish(builder, &last_error), MMB_ERR_FULL);
}

static void check_full(mmb_params params)
{
    const size_t offered = 1000000;
    int64_t *values = random_ints(params.capacity, offered);
    mmb_answer *answers = malloc(offered);
    cr_assert_not_null(answers);

    mmb_set *set = start_live("set", params);
    ASSERT_STATUS(mmb_add_ints(set, values, offered, &last_error), MMB_ERR_FULL);
    assert_message_has("capacity");
    const size_t kept = last_error.index;
    cr_assert(kept >= params.capacity && kept < offered);
    cr_assert(count_found(set, values, kept) == kept && !has_int(set, values[kept]));
    cr_assert_leq(info_of(set).bits_set, info_of(set).bits_set_limit);
    ASSERT_STATUS(mmb_add_int(set, values[kept], &last_error), MMB_ERR_FULL);
    cr_assert_eq(last_error.index, 0);
    assert_closes_as(set, params, values, kept);
    check_offline_is_full(params, values, kept + 1);

    set = open_with("set", MMB_OPEN_WRITE);
    ASSERT_OK(mmb_add_ints(set, values, kept, &last_error));
    ASSERT_STATUS(mmb_test_and_add_ints(set, values, offered, answers, &last_error), MMB_ERR_FULL);
    cr_assert(last_error.index == kept && !memchr(answers, MMB_NO, kept));
    close_set(set);
    ASSERT_OK(verify_file("set"));
    free(answers);
    free(values);
}

Test(change, a_full_filter_keeps_its_keys_and_stops_where_a_build_would)
{
    const mmb_params filters[] = {
        bloom_params(MMB_KEYS_INT, 1000, 1e-3), bloom_params(MMB_KEYS_INT, 1001, 1e-12),
        bloom_params(MMB_KEYS_INT, 50000, 1e-2), bloom_params(MMB_KEYS_INT, 50001, 1e-6)};
    for (size_t i = 0; i < COUNT_OF(filters); i++) {
        check_full(filters[i]);
        check_full(with_counters(filters[i]));
    }
}

Test(change, writers_share_one_limit_and_removal_makes_room)
{
    mmb_set *writers[] = {start_live("set", with_counters(bloom_params(MMB_KEYS_INT, 1000, 0))),
                          open_with("set", MMB_OPEN_WRITE)};
    int64_t next = 0;
    while (next < 100000 && mmb_add_int(writers[next % 2], next, NULL) == MMB_OK)
        next++;
    ASSERT_STATUS(mmb_add_int(writers[0], next, &last_error), MMB_ERR_FULL);
    cr_expect_leq(info_of(writers[0]).bits_set, info_of(writers[0]).bits_set_limit);
    for (int64_t value = 0; value < 100; value++)
        cr_assert(remove_int(writers[1], value));
    add_int(writers[0], next);
    close_set(writers[0]);
    close_set(writers[1]);
}
