/* Readers and writers of growing and window filters, while others change the stages. */
#include "staged_support.h"

#include "kinds/kind.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

STAGED_SUITE(staged_sharing);

enum {
    KEY = 7,
    FILLERS = 100, /* The first of the keys that only take up room. */
};

/* The writer that acts during a pause. */
static mmb_set *rival;
static bool has_paused;

static void (*work_after_probe)(void);

static void pause_once(void)
{
    void (*work)(void) = work_after_probe;
    work_after_probe = NULL;
    if (work)
        work();
}

static bool probe_stages_and_pause(const mmb_stage_array *stages, const uint64_t *hashes,
                                   size_t count, uint64_t *hits)
{
    const bool read_all = mmb_best_kernels()->probe_stages(stages, hashes, count, hits);
    pause_once();
    return read_all;
}

static void pause_and_test_probes(const mmb_probe *probes, size_t count, uint8_t *hits)
{
    pause_once();
    mmb_best_kernels()->test_probes(probes, count, hits);
}

/* Runs `work` once, when this handle's next lookup has made its first probe, or has located all. */
static void pause_after_probe(mmb_set *set, void (*work)(void))
{
    static mmb_kernels pausing;
    pausing = *mmb_best_kernels();
    pausing.probe_stages = probe_stages_and_pause;
    pausing.test_probes = pause_and_test_probes;
    set->file.kernels = &pausing;
    work_after_probe = work;
}

/* The key is present throughout. Its first stage is retired, and those chunks go to another. */
static void renew_key_and_reuse_its_stage(void)
{
    const uint64_t offset = stages_of(rival).each[0].offset;
    step_clock(WINDOW);
    add_int(rival, KEY);
    step_clock(QUARTER);
    add_int(rival, FILLERS);
    cr_assert(stages_of(rival).count == 2 && newest_stage(rival).offset == offset);
    has_paused = true;
}

/* As if the pause had come just after the clock was read. */
static void do_so_after_the_reading(void)
{
    const int64_t reading = clock_now();
    renew_key_and_reuse_its_stage();
    set_clock(reading);
}

static mmb_set *open_beside_rival(uint32_t flags)
{
    has_paused = false;
    rival = start_live("set", staged_params(MMB_WINDOW, 0, NO_ERRORS));
    add_int(rival, KEY);
    return open_with("set", flags);
}

static void close_beside_rival(mmb_set *set)
{
    cr_assert(has_paused);
    close_set(set);
    close_and_verify(rival);
}

Test(staged_sharing, a_reader_that_is_paused_while_its_stage_is_reused_finds_a_renewed_key)
{
    for (int place = 0; place < 6; place++) {
        mmb_set *reader = open_beside_rival(0);
        const bool has_checked_its_chunks = place % 2;
        if (has_checked_its_chunks)
            cr_assert(has_int(reader, KEY));
        if (place < 2)
            pause_at_clock_reading(1, renew_key_and_reuse_its_stage);
        else if (place < 4)
            pause_at_clock_reading(1, do_so_after_the_reading);
        else
            pause_after_probe(reader, renew_key_and_reuse_its_stage);
        cr_expect(has_int(reader, KEY), "when paused at place %d", place);
        close_beside_rival(reader);
    }
}

Test(staged_sharing, a_test_and_add_that_is_paused_while_its_stage_is_reused_finds_a_renewed_key)
{
    mmb_set *writer = open_beside_rival(MMB_OPEN_WRITE);
    bool found = false;
    pause_after_probe(writer, renew_key_and_reuse_its_stage);
    ASSERT_OK(mmb_test_and_add_int(writer, KEY, &found, &last_error));
    cr_assert(found);
    close_beside_rival(writer);
}

Test(staged_sharing, a_paused_count_is_of_the_stages_that_are_there_afterwards)
{
    mmb_set *reader = open_beside_rival(0);
    pause_at_clock_reading(1, renew_key_and_reuse_its_stage);
    cr_assert_eq(count_members(reader), 2);
    close_beside_rival(reader);
}

static void add_key_and_fill_its_stage(void)
{
    add_int(rival, KEY + 1);
    fill_stage(rival, FILLERS);
    has_paused = true;
}

static void fill_stage_and_add_key(void)
{
    fill_stage(rival, FILLERS);
    add_int(rival, KEY + 1);
    has_paused = true;
}

/* A window filter's second reading of the clock lies between its lookup and its hold. */
Test(staged_sharing, a_key_that_another_adds_around_a_change_of_stage_is_not_new_again)
{
    void (*const works[])(void) = {add_key_and_fill_its_stage, fill_stage_and_add_key};
    for (int place = 0; place < 4; place++) {
        const mmb_kind kind = place < 2 ? MMB_GROWING : MMB_WINDOW;
        has_paused = false;
        rival = start_live("set", staged_params(kind, 1, 0.01));
        add_int(rival, KEY);
        mmb_set *writer = open_with("set", MMB_OPEN_WRITE);
        if (kind == MMB_GROWING)
            pause_after_probe(writer, works[place % 2]);
        else
            pause_at_clock_reading(2, works[place % 2]);

        bool found = false;
        ASSERT_OK(mmb_test_and_add_int(writer, KEY + 1, &found, &last_error));
        cr_expect(found, "when paused at place %d", place);
        close_beside_rival(writer);
    }
}

static void let_the_stage_close(void)
{
    step_clock(QUARTER);
    has_paused = true;
}

Test(staged_sharing, a_writer_that_is_paused_before_its_hold_gives_its_key_a_whole_window)
{
    mmb_set *writer = open_beside_rival(MMB_OPEN_WRITE);
    pause_at_clock_reading(2, let_the_stage_close);
    add_int(writer, KEY + 1);
    step_clock(WINDOW);
    cr_assert(has_int(writer, KEY + 1) && !has_int(writer, KEY));
    close_beside_rival(writer);
}

static void add_fillers(void)
{
    add_run(rival, FILLERS, 1000);
    has_paused = true;
}

/* An add's second reading of the clock is then that of its plan for a new stage. */
Test(staged_sharing, a_writer_that_is_overtaken_does_not_clear_the_stage_of_the_winner)
{
    mmb_set *writer = open_beside_rival(MMB_OPEN_WRITE);
    step_clock(STAGE_LIFE);
    pause_at_clock_reading(2, add_fillers);
    add_int(writer, KEY + 1);
    cr_assert(has_int(writer, KEY + 1) && found_in_run(writer, FILLERS, 1000) == 1000);
    cr_assert_eq(stages_of(writer).count, 1);
    close_beside_rival(writer);
}

enum {
    THREADS = 4,
    RACED_KEYS = 150000
};

typedef struct racer {
    mmb_set *set;
    const int64_t *values;
    size_t batch;
    mmb_status status;
    mmb_answer answers[RACED_KEYS];
} racer;

static void *race(void *argument)
{
    racer *r = argument;
    for (size_t at = 0; at < RACED_KEYS && r->status == MMB_OK; at += r->batch)
        r->status = mmb_test_and_add_ints(r->set, r->values + at, r->batch, r->answers + at, NULL);
    return NULL;
}

/* Two threads share each handle, whose mapping is outgrown on the way. */
Test(staged_sharing, of_racing_threads_one_is_told_that_a_key_is_new)
{
    static const size_t batches[THREADS] = {1, 3, 50, 1500};
    static racer racers[THREADS];
    int64_t *values = run_of_ints(0, RACED_KEYS);
    create_set("set", staged_params(MMB_GROWING, 1, NO_ERRORS));
    const mmb_open_options options = {.struct_size = sizeof options, .flags = MMB_OPEN_WRITE};
    mmb_set *sets[2];
    for (size_t i = 0; i < COUNT_OF(sets); i++)
        ASSERT_OK(mmb_open("set", &options, &sets[i], &last_error));

    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++) {
        racers[i].set = sets[i % 2];
        racers[i].values = values;
        racers[i].batch = batches[i];
        cr_assert_eq(pthread_create(&threads[i], NULL, race, &racers[i]), 0);
    }
    for (size_t i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        ASSERT_OK(racers[i].status);
    }

    size_t wrong = 0;
    for (size_t key = 0; key < RACED_KEYS; key++) {
        unsigned told_new = 0;
        for (size_t i = 0; i < THREADS; i++)
            told_new += racers[i].answers[key] == MMB_NO;
        wrong += told_new != 1;
    }
    cr_assert_eq(wrong, 0);
    cr_assert_gt(size_of_file("set"), sets[0]->file.mapping.size);
    close_set(sets[0]);
    close_and_verify(sets[1]);
    free(values);
}

enum {
    RENEWED_KEYS = 2000
};

static atomic_bool renewals_go_on;

static bool is_sound_and_has_renewed_keys(mmb_set *set)
{
    int64_t values[RENEWED_KEYS];
    mmb_answer answers[RENEWED_KEYS];
    for (int64_t i = 0; i < RENEWED_KEYS; i++)
        values[i] = i;
    mmb_state state;
    return mmb_has_ints(set, values, RENEWED_KEYS, answers, NULL) == MMB_OK &&
           !memchr(answers, MMB_NO, RENEWED_KEYS) &&
           mmb_verify(set, NULL, NULL, &state, NULL) == MMB_OK;
}

/* A new handle checks each chunk that it uses, which may be sealed, or cleared as it looks. */
static void *read_with_new_handles(void *all_right)
{
    for (bool *right = all_right; *right && renewals_go_on;) {
        mmb_set *set = NULL;
        *right = mmb_open("set", NULL, &set, NULL) == MMB_OK && is_sound_and_has_renewed_keys(set);
        mmb_close(set, NULL);
    }
    return NULL;
}

Test(staged_sharing, readers_find_no_damage_and_miss_no_key_while_stages_are_cleared)
{
    const mmb_open_options options = {.struct_size = sizeof options, .flags = MMB_OPEN_WRITE};
    build_run("set", staged_params(MMB_WINDOW, 1, 0.001), 0, RENEWED_KEYS);
    bool all_right = true;
    pthread_t reader;
    renewals_go_on = true;
    cr_assert_eq(pthread_create(&reader, NULL, read_with_new_handles, &all_right), 0);
    for (int session = 0; session < 10; session++) {
        mmb_set *writer = NULL;
        ASSERT_OK(mmb_open("set", &options, &writer, &last_error));
        for (int renewal = 0; renewal < 3; renewal++) {
            step_clock(WINDOW);
            add_run(writer, 0, RENEWED_KEYS);
            ASSERT_OK(mmb_sync(writer, &last_error));
        }
        close_set(writer);
    }
    renewals_go_on = false;
    pthread_join(reader, NULL);
    cr_assert(all_right);
}

static bool finds_last_key_and_cannot_add(void *set)
{
    bool found = false;
    return mmb_has_int(set, 19999, &found, NULL) == MMB_OK && found &&
           mmb_add_int(set, -1, NULL) == MMB_ERR_ARGUMENT;
}

Test(staged_sharing, a_follower_and_a_forked_child_see_stages_that_are_new_to_their_handles)
{
    mmb_set *idle = start_live("set", staged_params(MMB_GROWING, 1, NO_ERRORS));
    mmb_follower *follower = NULL;
    ASSERT_OK(mmb_follow("set", NULL, &follower, &last_error));
    mmb_set *writer = open_with("set", MMB_OPEN_WRITE);
    add_run(writer, 0, 20000);
    cr_assert_gt(size_of_file("set"), idle->file.mapping.size);
    assert_in_child(finds_last_key_and_cannot_add, idle);

    mmb_set *followed = mmb_follower_acquire(follower);
    cr_assert_eq(found_in_run(followed, -20000, 40000), 20000);
    mmb_follower_release(followed);
    mmb_follower_close(follower);
    close_set(idle);
    close_and_verify(writer);
}

/* As rsync --inplace leaves it after its first write. */
static void overwrite_start(const char *from, const char *to)
{
    char pages[8192];
    const int source = open(from, O_RDONLY);
    const int target = open(to, O_WRONLY);
    cr_assert(read(source, pages, sizeof pages) == sizeof pages &&
              write(target, pages, sizeof pages) == sizeof pages);
    cr_assert_eq(close(source) + close(target), 0);
}

static void assert_found_or_refused(mmb_set *reader, size_t keys)
{
    size_t missed = 0;
    for (size_t key = 0; key < keys; key++) {
        bool found = false;
        missed += mmb_has_int(reader, (int64_t)key, &found, NULL) == MMB_OK && !found;
    }
    cr_assert_eq(missed, 0, "%zu of %zu keys that both files have were absent", missed, keys);
}

Test(staged_sharing, a_reader_misses_no_key_while_another_build_is_written_over_its_file)
{
    const mmb_params params = staged_params(MMB_GROWING, 0, 0.001);
    build_run("set", params, 0, 5000);
    step_clock(1);
    build_run("next", params, 0, 6000);
    mmb_set *reader = open_set("set");
    cr_assert_eq(found_in_run(reader, 0, 5000), 5000);
    overwrite_start("next", "set");
    assert_found_or_refused(reader, 5000);
    close_set(reader);
}

Test(staged_sharing, a_reader_notices_that_one_snapshot_is_written_over_another)
{
    const char *source = "live";
    build_run(source, staged_params(MMB_WINDOW, 0, 0.001), 0, 10);
    ASSERT_OK(mmb_merge("set", &source, 1, MMB_UNION, NULL, &last_error));
    step_clock(1);
    ASSERT_OK(mmb_merge("next", &source, 1, MMB_UNION, NULL, &last_error));
    mmb_set *reader = open_set("set");
    copy_file("next", "set", false);
    ASSERT_STATUS(mmb_has_int(reader, 0, &(bool){0}, &last_error), MMB_ERR_REPLACED);
    close_set(reader);
}

Test(staged_sharing, a_reader_misses_no_key_while_a_later_copy_is_written_over_its_file)
{
    mmb_set *writer = start_live("next", staged_params(MMB_WINDOW, 0, 0.001));
    for (int quarter = 0; quarter < 8; quarter++) {
        step_clock(QUARTER);
        add_int(writer, -1 - quarter);
    }
    add_run(writer, 0, 5000);
    close_set(writer);
    copy_file("next", "set", true);
    mmb_set *reader = open_set("set");
    cr_assert_eq(found_in_run(reader, -5000, 10000), 5005);

    writer = open_with("next", MMB_OPEN_WRITE);
    step_clock(WINDOW);
    add_run(writer, 0, 5000);
    step_clock(QUARTER);
    add_int(writer, -1);
    close_set(writer);
    step_clock(-1);
    cr_assert_eq(found_in_run(reader, 0, 5000), 5000);
    overwrite_start("next", "set");
    assert_found_or_refused(reader, 5000);
    close_set(reader);
}
