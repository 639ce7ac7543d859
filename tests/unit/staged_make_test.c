/* Growing and window filters that are built, copied, or made from a Bloom filter. */
#include "staged_support.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

STAGED_SUITE(staged_make);

static mmb_params params_of(mmb_set *set)
{
    mmb_params params = MMB_PARAMS_INIT;
    ASSERT_OK(mmb_get_params(set, &params));
    return params;
}

static mmb_status create_from(const char *path, mmb_params params, const char *bloom_path)
{
    mmb_build_options options = MMB_BUILD_OPTIONS_INIT;
    options.wait.milliseconds = MMB_WAIT_NEVER;
    params.struct_size = sizeof params;
    return mmb_create_from(path, &params, bloom_path, &options, &last_error);
}

static mmb_status snapshot(const char *path, const char *source)
{
    return mmb_merge(path, &source, 1, MMB_UNION, NULL, &last_error);
}

/* Gives the number of keys that it took. */
static size_t make_full_bloom(const char *path, mmb_params params)
{
    mmb_set *set = start_live(path, params);
    const size_t offered = 2 * params.capacity + 10000;
    int64_t *values = run_of_ints(0, offered);
    ASSERT_STATUS(mmb_add_ints(set, values, offered, &last_error), MMB_ERR_FULL);
    free(values);
    const size_t taken = last_error.index;
    close_set(set);
    return taken;
}

static mode_t mode_of(const char *path)
{
    struct stat status;
    cr_assert_eq(stat(path, &status), 0);
    return status.st_mode & ALLPERMS;
}

Test(staged_make, a_full_bloom_filter_goes_on_growing_at_the_rate_that_it_is_given)
{
    static const double asked[] = {0, 0.0251, 0.2};
    mmb_params bloom = bloom_params(MMB_KEYS_INT, 100000, 0.01);
    bloom.seed = 5;
    const size_t taken = make_full_bloom("bloom", bloom);
    for (size_t i = 0; i < COUNT_OF(asked); i++) {
        unlink("set");
        ASSERT_OK(create_from("set", (mmb_params){.fpr = asked[i]}, "bloom"));
        mmb_set *set = open_with("set", MMB_OPEN_WRITE);
        const mmb_params params = params_of(set);
        cr_assert(params.kind == MMB_GROWING && params.keys == MMB_KEYS_INT && params.seed == 5);
        cr_assert(asked[i] > 0 ? params.fpr == asked[i] : params.fpr > 0.029 && params.fpr < 0.032);
        assert_about(count_members(set), taken);

        const uint64_t adopted_bits = newest_stage(set).bits_set;
        const size_t keys = (size_t)fill_stage(set, fill_stage(set, (int64_t)taken));
        cr_assert_eq(stages_of(set).each[0].bits_set, adopted_bits);
        cr_assert_eq(found_in_run(set, 0, keys), keys);
        assert_rate_within(set, params.fpr);
        close_and_verify(set);
    }
}

Test(staged_make, a_bloom_filter_of_any_size_keeps_its_answers)
{
    const mmb_params blooms[] = {bloom_params(MMB_KEYS_INT, 1, 0.1),
                                 bloom_params(MMB_KEYS_INT, 50000, 1e-12),
                                 bloom_params(MMB_KEYS_INT, 6500000, 1e-9)};
    for (size_t i = 0; i < COUNT_OF(blooms); i++) {
        build_run("set", blooms[i], 0, 300);
        mmb_set *bloom = open_set("set");
        ASSERT_OK(create_from("set", (mmb_params){0}, "set"));
        mmb_set *set = open_with("set", MMB_OPEN_WRITE);
        cr_assert_eq(found_in_run(set, 0, 300), 300);
        cr_assert_eq(found_in_run(set, -10000, 10000), found_in_run(bloom, -10000, 10000));
        close_set(bloom);
        close_and_verify(set);
        cr_assert(i < 2 || size_of_file("set") > SECOND_TABLE_PAGE);
        unlink("set");
    }
}

Test(staged_make, an_empty_bloom_filter_gives_no_stage)
{
    create_set("bloom", bloom_params(MMB_KEYS_INT, 1000, 0.01));
    ASSERT_OK(mmb_create_from("set", NULL, "bloom", NULL, &last_error));
    mmb_set *set = open_with("set", MMB_OPEN_WRITE);
    cr_assert(stages_of(set).count == 0 && params_of(set).fpr == 0.01);
    add_int(set, 1);
    cr_assert(has_int(set, 1));
    close_and_verify(set);
}

Test(staged_make, adopted_keys_keep_their_rule_and_last_for_a_window)
{
    mmb_params bloom = bloom_params(MMB_KEYS_TEXT, 1000, 1e-6);
    bloom.ignore_case = 1;
    BUILD_TEXTS("bloom", bloom, "Key");
    step_clock(10 * WINDOW);
    ASSERT_OK(create_from("set", (mmb_params){.window_milliseconds = WINDOW}, "bloom"));
    step_clock(WINDOW);
    cr_assert(file_has("set", "kEY"));
    step_clock(QUARTER);
    cr_assert(!file_has("set", "Key") && file_has("bloom", "Key"));
}

Test(staged_make, the_new_file_is_as_private_as_the_bloom_filter)
{
    umask(022);
    build_run("bloom", bloom_params(MMB_KEYS_INT, 1000, 0.01), 0, 1000);
    cr_assert_eq(chmod("bloom", 0660), 0);
    ASSERT_OK(create_from("set", (mmb_params){0}, "bloom"));
    cr_assert_eq(mode_of("set"), 0640);

    cr_assert_eq(symlink("bloom", "link"), 0);
    ASSERT_OK(create_from("link", (mmb_params){0}, "./bloom"));
    cr_assert(mode_of("bloom") == 0660 && count_entries(".") == 3);
    mmb_set *set = open_set("bloom");
    cr_assert(params_of(set).kind == MMB_GROWING && found_in_run(set, 0, 1000) == 1000);
    close_set(set);
}

static bool add_last_key_and_leave(void *context, const char *path, int64_t waited)
{
    (void)path;
    (void)waited;
    mmb_set **writer = context;
    if (*writer) {
        add_int(*writer, 2);
        close_set(*writer);
    }
    *writer = NULL;
    return true;
}

Test(staged_make, adopting_waits_for_the_writers_and_has_their_last_keys)
{
    static const char *const targets[] = {"set", "bloom"};
    for (size_t i = 0; i < COUNT_OF(targets); i++) {
        mmb_set *writer = start_live("bloom", bloom_params(MMB_KEYS_INT, 1000, 1e-6));
        add_int(writer, 1);
        ASSERT_STATUS(create_from(targets[i], (mmb_params){0}, "bloom"), MMB_ERR_BUSY);
        assert_message_has("live writers");

        mmb_build_options options = MMB_BUILD_OPTIONS_INIT;
        options.wait = (mmb_wait){MMB_WAIT_FOREVER, add_last_key_and_leave, &writer};
        ASSERT_OK(mmb_create_from(targets[i], NULL, "bloom", &options, &last_error));
        cr_assert(file_has(targets[i], "1") && file_has(targets[i], "2"));
    }
}

Test(staged_make, a_refusal_to_adopt_says_why_and_changes_nothing)
{
    static const struct {
        mmb_params params;
        mmb_status status;
        const char *words;
    } refusals[] = {
        {{.keys = MMB_KEYS_TEXT}, MMB_ERR_MISMATCH, "key rule is int, not text"},
        {{.seed = 1}, MMB_ERR_MISMATCH, "seed"},
        {{.ignore_case = 1}, MMB_ERR_MISMATCH, "does not ignore case"},
        {{.fpr = 0.02}, MMB_ERR_ARGUMENT, "at least 0.025"},
        {{.fpr = 0.5}, MMB_ERR_ARGUMENT, "below 0.5"},
        {{.kind = MMB_BLOOM}, MMB_ERR_ARGUMENT, "only a growing or window filter"},
        {{.kind = MMB_WINDOW}, MMB_ERR_ARGUMENT, "needs a window"},
        {{.kind = MMB_GROWING, .window_milliseconds = WINDOW}, MMB_ERR_ARGUMENT, "no window"},
    };
    make_full_bloom("bloom", bloom_params(MMB_KEYS_INT, 10000, 0.01));
    copy_file("bloom", "copy", true);
    for (size_t i = 0; i < 2 * COUNT_OF(refusals); i++) {
        ASSERT_STATUS(create_from(i % 2 ? "bloom" : "set", refusals[i / 2].params, "bloom"),
                      refusals[i / 2].status);
        assert_message_has(refusals[i / 2].words);
    }
    ASSERT_STATUS(create_from("copy", (mmb_params){0}, "bloom"), MMB_ERR_EXISTS);
    ASSERT_STATUS(create_from("set", (mmb_params){0}, "absent"), MMB_ERR_SYSTEM);
    cr_assert(same_bytes("bloom", "copy") && count_entries(".") == 2);

    flip_bits("bloom", size_of_file("bloom") - 1, 1);
    ASSERT_STATUS(create_from("set", (mmb_params){0}, "bloom"), MMB_ERR_DAMAGED);
    make_full_bloom("bloom", bloom_params(MMB_KEYS_INT, 10000, 0.2));
    ASSERT_STATUS(create_from("set", (mmb_params){0}, "bloom"), MMB_ERR_ARGUMENT);
    assert_message_has("must stay below 0.5");
}

Test(staged_make, no_other_kind_is_adopted)
{
    for (size_t i = 0; i < COUNT_OF(kinds_that_add); i++) {
        const char *name = mmb_kind_name(kinds_that_add[i]);
        BUILD_TEXTS(name, sample_params(kinds_that_add[i]), "1");
        ASSERT_STATUS(create_from(name, (mmb_params){0}, name),
                      kinds_that_add[i] == MMB_BLOOM ? MMB_OK : MMB_ERR_ARGUMENT);
    }
    assert_message_has("only a Bloom filter");
}

/* In a filter that is nearly empty, the bits alone would promise any rate. */
Test(staged_make, adopted_keys_need_a_rate_that_their_hashes_can_give)
{
    build_run("bloom", bloom_params(MMB_KEYS_INT, 1000000, 1e-12), 0, 50000);
    ASSERT_STATUS(create_from("set", (mmb_params){.fpr = 1e-16}, "bloom"), MMB_ERR_ARGUMENT);
    assert_message_has("64-bit hash");
    ASSERT_OK(create_from("set", (mmb_params){.fpr = 1e-13}, "bloom"));
}

Test(staged_make, the_default_rate_leaves_room_after_a_filter_at_the_limit_of_the_hash)
{
    const size_t taken = make_full_bloom("bloom", bloom_params(MMB_KEYS_INT, 184000, 1e-13));
    ASSERT_OK(create_from("set", (mmb_params){0}, "bloom"));
    mmb_set *set = open_with("set", MMB_OPEN_WRITE);
    add_run(set, (int64_t)taken, 1000);
    cr_assert_eq(found_in_run(set, 0, taken + 1000), taken + 1000);
    close_set(set);
}

Test(staged_make, a_build_is_one_stage_and_then_grows)
{
    static const size_t sizes[] = {0, 1, 300000};
    for (size_t i = 0; i < 2 * COUNT_OF(sizes); i++) {
        const mmb_params params = staged_params(i % 2 ? MMB_WINDOW : MMB_GROWING, 5000, 0.01);
        const size_t size = sizes[i / 2];
        unlink("set");
        build_run("set", params, 0, size);
        mmb_set *set = open_with("set", MMB_OPEN_WRITE);
        ASSERT_OK(mmb_check_params(set, &params, &last_error));
        cr_assert_eq(stages_of(set).count, size > 0);
        assert_about(count_members(set), size);

        add_run(set, (int64_t)size, 100000);
        step_clock(WINDOW);
        cr_assert_eq(found_in_run(set, 0, size + 100000), size + 100000);
        assert_rate_within(set, 0.01);
        step_clock(QUARTER);
        cr_assert_eq(has_int(set, 0), params.kind == MMB_GROWING);
        close_and_verify(set);
    }
}

Test(staged_make, a_snapshot_of_a_live_filter_has_its_stages_and_takes_more_keys)
{
    for (mmb_kind kind = MMB_GROWING; kind <= MMB_WINDOW; kind++) {
        mmb_set *live = start_live("live", staged_params(kind, 1, NO_ERRORS));
        add_run(live, 0, 5000);
        step_clock(QUARTER);
        add_run(live, 5000, 15000);
        unlink("set");
        ASSERT_OK(snapshot("set", "live"));
        cr_assert_eq(state_of("set"), MMB_SEALED);

        mmb_set *set = open_with("set", MMB_OPEN_WRITE);
        const stage_list ours = stages_of(set);
        const stage_list theirs = stages_of(live);
        cr_assert(ours.count == 2 && theirs.count == 2);
        cr_assert_arr_eq(ours.each, theirs.each, 2 * sizeof(mmb_stage));
        add_run(set, 20000, 1000);
        cr_assert(found_in_run(set, 0, 30000) == 21000 && found_in_run(live, 0, 30000) == 20000);
        step_clock(WINDOW);
        cr_assert_eq(found_in_run(set, 0, 30000), kind == MMB_WINDOW ? 16000 : 21000);
        close_set(live);
        close_and_verify(set);
    }
}

static bool snapshot_as_a_reader(void *unused)
{
    (void)unused;
    const uid_t nobody = 65534;
    mmb_set *set = NULL;
    return (geteuid() != 0 || seteuid(nobody) == 0) &&
           open_at_once("live", MMB_OPEN_WRITE, &set) == MMB_ERR_SYSTEM &&
           snapshot("copy", "live") == MMB_OK;
}

Test(staged_make, a_snapshot_needs_only_the_right_to_read)
{
    mmb_set *live = start_live("live", staged_params(MMB_WINDOW, 1500000, NO_ERRORS));
    add_run(live, 0, 1000);
    cr_assert(chmod("live", 0444) == 0 && chmod(".", 0777) == 0);
    assert_in_child(snapshot_as_a_reader, NULL);
    close_set(live);
    mmb_set *copy = open_set("copy");
    cr_assert_eq(found_in_run(copy, -1000, 2000), 1000);
    assert_verifies(copy);
    close_set(copy);
}

Test(staged_make, a_snapshot_that_ends_within_its_newest_stage_fills_the_rest)
{
    mmb_set *set = start_live("set", staged_params(MMB_GROWING, 1000000, 0.01));
    add_int(set, 0);
    const uint64_t end = newest_stage(set).offset + newest_stage(set).bits / 8;
    close_set(set);
    ASSERT_OK(snapshot("set", "set"));
    cr_assert_lt(size_of_file("set"), end);

    mmb_set *reader = open_set("set");
    cr_assert_eq(found_in_run(reader, 0, 5000), 1);
    set = open_with("set", MMB_OPEN_WRITE);
    add_run(set, 1, 4999);
    cr_assert(found_in_run(reader, 0, 5000) == 5000 && stages_of(reader).count == 1);
    close_set(reader);
    close_and_verify(set);
}

static void assert_merge_refused(const char *const *inputs, size_t count,
                                 mmb_set_operation operation, mmb_kind kind)
{
    uint64_t counts[3];
    ASSERT_STATUS(mmb_merge("merged", inputs, count, operation, NULL, &last_error),
                  MMB_ERR_ARGUMENT);
    assert_message_has(mmb_kind_traits(kind)->noun);
    ASSERT_STATUS(mmb_merge_counts(inputs, count, operation, NULL, counts, &last_error),
                  MMB_ERR_ARGUMENT);
    assert_message_has(mmb_kind_traits(kind)->noun);
    assert_message_has("only a snapshot");
}

Test(staged_make, every_merge_but_a_snapshot_is_refused_by_name)
{
    BUILD_TEXTS("bloom", sample_params(MMB_BLOOM), "1");
    for (mmb_kind kind = MMB_GROWING; kind <= MMB_WINDOW; kind++) {
        unlink("set");
        BUILD_TEXTS("set", sample_params(kind), "1", "2");
        const char *const inputs[] = {"bloom", "set", "set", "bloom"};
        for (mmb_set_operation operation = MMB_UNION; operation <= MMB_XOR; operation++) {
            for (size_t first = 0; first < 3; first++)
                assert_merge_refused(inputs + first, 2, operation, kind);
            if (operation != MMB_UNION)
                assert_merge_refused(inputs + 1, 1, operation, kind);
        }
        uint64_t counts[2];
        ASSERT_OK(mmb_merge_counts(inputs + 1, 1, MMB_UNION, NULL, counts, &last_error));
        cr_assert(counts[0] == 2 && counts[1] == 2);
    }
    cr_assert_eq(count_entries("."), 2);
}
