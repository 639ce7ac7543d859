/* Following a path. A fault may put off the move to a new file, but only until the next look. */
#include "calls.h"
#include "scenarios.h"

#include <mmbits/follow.h>

#include <stdlib.h>
#include <unistd.h>

struct reports {
    struct trial *trial;
    unsigned faults;
    unsigned damage;
};

static void note_report(void *context, const mmb_error *why)
{
    struct reports *reports = context;
    if (why->status == MMB_ERR_DAMAGED) {
        reports->damage++;
        return;
    }
    err = *why;
    REQUIRE(!attempt(reports->trial, why->status), "a report of no error");
    reports->faults++;
}

/* Every query looks at the path. The files seem old, since a follower looks again at a new one
 * whatever it found before. NULL after a failure. */
static mmb_follower *follow(struct reports *reports)
{
    calls_seconds_ahead = 3600;
    mmb_follow_options options = MMB_FOLLOW_OPTIONS_INIT;
    options.interval_milliseconds = 1;
    options.report = note_report;
    options.report_context = reports;
    mmb_follower *follower;
    const bool opened = attempt(reports->trial, mmb_follow(PATH, &options, &follower, &err));
    REQUIRE(opened == (follower != NULL), "the handle does not agree with the status");
    return follower;
}

static mmb_status ask(const struct trial *trial, mmb_follower *follower, key_mask *keys)
{
    int64_t values[KEYS];
    mmb_answer answers[KEYS];
    const size_t count = values_of(trial->kind, UINT64_MAX, values);
    const mmb_status status = mmb_follower_has_ints(follower, values, count, answers, &err);
    *keys = status == MMB_OK ? keys_answered(answers) : 0;
    return status;
}

static void require_answer(const struct trial *trial, mmb_follower *follower, key_mask expected)
{
    key_mask keys;
    MUST(ask(trial, follower, &keys));
    REQUIRE(keys == expected, "the follower answers from the wrong file");
}

static void attempt_answer(struct trial *trial, mmb_follower *follower, key_mask expected)
{
    key_mask keys;
    if (attempt(trial, ask(trial, follower, &keys)))
        REQUIRE(keys == expected, "the follower answers from the wrong file");
}

static void move_other_into_place(struct trial *trial)
{
    REQUIRE(rename(OTHER_PATH, PATH) == 0, "cannot rename");
    trial->keys = trial->former = NEW_KEYS;
}

static void follow_replacement(struct trial *trial)
{
    struct reports reports = {.trial = trial};
    mmb_follower *follower = follow(&reports);
    if (!follower) {
        unlink(OTHER_PATH);
        return;
    }
    attempt_answer(trial, follower, OLD_KEYS);
    mmb_set *lent = mmb_follower_acquire(follower);

    move_other_into_place(trial);
    const unsigned earlier = reports.faults;
    key_mask keys;
    if (attempt(trial, ask(trial, follower, &keys)))
        REQUIRE(keys == (reports.faults > earlier ? OLD_KEYS : NEW_KEYS),
                "the answer is not from the file that the reports imply");
    REQUIRE(reports.faults <= 1 && reports.damage == 0, "there were needless reports");

    call_hook *hook = calls_set_hook(NULL);
    require_answer(trial, follower, NEW_KEYS);
    calls_set_hook(hook);
    mmb_follower_close(follower);
    if (attempt(trial, find_keys(lent, trial->kind, &keys)))
        REQUIRE(keys == OLD_KEYS, "a lent file changed");
    mmb_follower_release(lent);
}

static void follow_past_damage(struct trial *trial)
{
    call_hook *hook = calls_set_hook(NULL);
    const struct image damaged = image_of_path(OTHER_PATH);
    damaged.bytes[damaged.size - 1] ^= 1;
    struct reports reports = {.trial = trial};
    mmb_follower *follower = follow(&reports);
    require_answer(trial, follower, OLD_KEYS);
    image_save(damaged, PATH);
    free(damaged.bytes);

    calls_set_hook(hook);
    for (int round = 0; round < 3; round++)
        attempt_answer(trial, follower, OLD_KEYS);
    calls_set_hook(NULL);
    require_answer(trial, follower, OLD_KEYS);
    REQUIRE(reports.damage > 0, "the damage was never reported");
    REQUIRE(reports.damage == 1 || reports.faults > 0, "the damage was reported twice");

    move_other_into_place(trial);
    require_answer(trial, follower, NEW_KEYS);
    mmb_follower_close(follower);
}

/* There is no old file to keep, so a fault may fail the query that meets it. */
static void follow_overwrite(struct trial *trial)
{
    call_hook *hook = calls_set_hook(NULL);
    struct reports reports = {.trial = trial};
    mmb_follower *follower = follow(&reports);
    require_answer(trial, follower, OLD_KEYS);
    const struct image other = image_of_path(OTHER_PATH);
    image_restore(other, PATH);
    free(other.bytes);
    unlink(OTHER_PATH);
    trial->keys = trial->former = NEW_KEYS;

    calls_set_hook(hook);
    key_mask keys;
    const mmb_status status = ask(trial, follower, &keys);
    if (status == MMB_ERR_REPLACED)
        trial->failed = true;
    else if (attempt(trial, status))
        REQUIRE(keys == NEW_KEYS, "the follower gave a wrong answer");

    calls_set_hook(NULL);
    require_answer(trial, follower, NEW_KEYS);
    mmb_follower_close(follower);
}

const struct scenario follower_scenarios[] = {
    {"follow", two_files, follow_replacement},
    {"follow-past-damage", two_files, follow_past_damage},
    {"follow-overwrite", two_files, follow_overwrite},
    {0},
};
