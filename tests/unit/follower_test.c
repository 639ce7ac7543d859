/* A follower moves to each good file at its path, and to no other. */
#include "support.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

enum {
    PAYLOAD = 4096,
    HOUR = 3600 * 1000,
};

static mmb_follower *follower;
static unsigned reports;
static mmb_status last_report;

static void count_report(void *context, const mmb_error *why)
{
    (void)context;
    reports++;
    last_report = why->status;
}

static void follow(uint32_t interval_milliseconds)
{
    mmb_follow_options options = MMB_FOLLOW_OPTIONS_INIT;
    options.interval_milliseconds = interval_milliseconds;
    options.report = count_report;
    BUILD_TEXTS("set", sample_params(MMB_BITMAP), "1");
    BUILD_TEXTS("next", sample_params(MMB_BLOOM), "2");
    ASSERT_OK(mmb_follow("set", &options, &follower, &last_error));
}

static void stop_following(void)
{
    mmb_follower_close(follower);
    remove_scratch();
}

TestSuite(follower, .init = enter_scratch, .fini = stop_following, .timeout = 120);

/* Which of the keys 1 and 2 the file has. */
static int member(void)
{
    const int64_t values[] = {1, 2};
    const mmb_key keys[] = {text_key("1"), text_key("2")};
    mmb_answer answers[2];
    ASSERT_OK(mmb_follower_has_ints(follower, values, 2, answers, &last_error));
    cr_assert_neq(answers[0], answers[1]);
    ASSERT_OK(mmb_follower_has_many(follower, keys, 2, answers, &last_error));
    cr_assert_neq(answers[0], answers[1]);
    return answers[0] == MMB_YES ? 1 : 2;
}

Test(follower, the_first_file_must_open)
{
    ASSERT_STATUS(mmb_follow("missing", NULL, &follower, &last_error), MMB_ERR_SYSTEM);
    cr_assert_null(follower);

    mmb_follow_options options = MMB_FOLLOW_OPTIONS_INIT;
    options.flags = MMB_OPEN_WRITE;
    ASSERT_STATUS(mmb_follow("missing", &options, &follower, &last_error), MMB_ERR_ARGUMENT);
}

Test(follower, queries_alone_move_it_to_a_new_file)
{
    follow(1);
    cr_assert(member() == 1 && rename("next", "set") == 0);
    while (member() == 1)
        usleep(1000);
    cr_assert_eq(reports, 0);
}

Test(follower, it_looks_only_when_due_or_told_to)
{
    follow(HOUR);
    cr_assert(member() == 1 && rename("next", "set") == 0);
    cr_assert_eq(member(), 1);
    mmb_follower_update(follower);
    cr_assert_eq(member(), 2);
}

static void assert_passed_over(mmb_status why)
{
    const unsigned before = reports;
    mmb_follower_update(follower);
    mmb_follower_update(follower);
    cr_assert(member() == 1 && reports == before + 1);
    cr_assert_eq(last_report, why);
}

Test(follower, a_bad_file_is_passed_over_and_reported_once)
{
    follow(HOUR);
    cr_assert_eq(unlink("set"), 0);
    assert_passed_over(MMB_ERR_SYSTEM);

    write_text_file("set", "<html>Service unavailable</html>\n");
    assert_passed_over(MMB_ERR_FOREIGN);

    BUILD_TEXTS("words", bloom_params(MMB_KEYS_TEXT, 100, 0.01), "2");
    cr_assert_eq(rename("words", "set"), 0);
    assert_passed_over(MMB_ERR_MISMATCH);

    flip_bits("next", PAYLOAD, 1);
    cr_assert_eq(rename("next", "set"), 0);
    assert_passed_over(MMB_ERR_DAMAGED);

    flip_bits("set", PAYLOAD, 1);
    mmb_follower_update(follower);
    cr_assert_eq(member(), 2);
}

Test(follower, a_lent_file_outlives_its_successor_and_the_follower)
{
    follow(HOUR);
    mmb_set *lent = mmb_follower_acquire(follower);
    cr_assert_eq(rename("next", "set"), 0);
    mmb_follower_update(follower);
    cr_assert_eq(member(), 2);
    mmb_follower_close(follower);
    follower = NULL;
    cr_assert(has_int(lent, 1) && !has_int(lent, 2));
    mmb_follower_release(lent);
}

Test(follower, an_overwritten_file_gives_errors_until_it_is_whole)
{
    follow(HOUR);
    cr_assert_eq(member(), 1);
    copy_file("next", "half", true);
    cr_assert_eq(truncate("half", (off_t)size_of_file("half") / 2), 0);
    copy_file("half", "set", true);

    bool found = true;
    ASSERT_STATUS(mmb_follower_has(follower, text_key("1"), &found, &last_error), MMB_ERR_REPLACED);
    cr_assert_not(found);
    copy_file("next", "set", false);
    cr_assert_eq(member(), 2);
}

static void *keep_updating(void *finished)
{
    while (!*(atomic_bool *)finished) {
        mmb_follower_update(follower);
        mmb_follower_release(mmb_follower_acquire(follower));
    }
    return NULL;
}

static bool update_and_ask(void *unused)
{
    (void)unused;
    bool found = false;
    alarm(30);
    mmb_follower_update(follower);
    return mmb_follower_has(follower, text_key("1"), &found, NULL) == MMB_OK && found;
}

Test(follower, a_child_that_is_forked_during_another_threads_call_can_use_it)
{
    atomic_bool finished = false;
    pthread_t thread;
    follow(1);
    cr_assert_eq(pthread_create(&thread, NULL, keep_updating, &finished), 0);
    for (int i = 0; i < 50; i++)
        assert_in_child(update_and_ask, NULL);
    finished = true;
    pthread_join(thread, NULL);
}
