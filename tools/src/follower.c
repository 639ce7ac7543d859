#include "follower.h"

#include "foreign.h"
#include "message.h"
#include "sets.h"

#include <errno.h>
#include <fcntl.h>
#include <mmbits/inspect.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void let_go(struct edition *edition)
{
    if (edition && --edition->users == 0) {
        any_set_close(&edition->set);
        free(edition);
    }
}

static bool blame(mmb_error *error, const char *path, const char *cause)
{
    snprintf(error->message, sizeof error->message, "%s: %s", path, cause);
    return false;
}

static bool make_current(struct follower *follower, struct any_set set, mmb_error *error)
{
    struct edition *edition = malloc(sizeof *edition);
    if (!edition)
        return blame(error, follower->path, strerror(ENOMEM));

    *edition = (struct edition){.set = set, .users = 1};
    let_go(follower->current);
    follower->current = edition;
    return true;
}

static bool same_time(struct statx_timestamp a, struct statx_timestamp b)
{
    return a.tv_sec == b.tv_sec && a.tv_nsec == b.tv_nsec;
}

/* Inode numbers are reused, so the time of birth counts too. */
static bool same_file(const struct statx *a, const struct statx *b)
{
    return a->stx_ino == b->stx_ino && a->stx_dev_major == b->stx_dev_major &&
           a->stx_dev_minor == b->stx_dev_minor && same_time(a->stx_btime, b->stx_btime);
}

static bool is_unchanged(const struct statx *a, const struct statx *b)
{
    return same_file(a, b) && same_time(a->stx_ctime, b->stx_ctime);
}

static bool look_at(const char *path, struct statx *file, mmb_error *error)
{
    if (statx(AT_FDCWD, path, 0, STATX_INO | STATX_BTIME | STATX_CTIME, file) == 0)
        return true;
    memset(file, 0, sizeof *file);
    return blame(error, path, strerror(errno));
}

bool follower_start(struct follower *follower, const char *path, mmb_key_rule keys, uint32_t flags)
{
    struct any_set set;
    mmb_error error;

    *follower = (struct follower){.path = path, .lock = PTHREAD_MUTEX_INITIALIZER};
    (void)look_at(path, &follower->foreign_file, &error);
    if (!any_set_open(&set, path, keys, flags))
        return false;
    follower->params = set.params;
    if (make_current(follower, set, &error))
        return true;
    any_set_close(&set);
    return complain("%s", error.message);
}

/* The whole file is checked first: damage met later would end a command that could have gone on. */
static bool is_fit(const struct follower *follower, mmb_set *fresh, mmb_error *error)
{
    mmb_params params = params_of(fresh);
    mmb_state state;

    if (params.keys != follower->params.keys || params.ignore_case != follower->params.ignore_case)
        return blame(error, follower->path, "the new file has another key rule");
    return mmb_verify(fresh, NULL, NULL, &state, error) == MMB_OK;
}

/* These two return whether the current edition is now the file at the path. */

static bool follow_own(struct follower *follower, enum verdict *verdict, mmb_error *error)
{
    struct any_set fresh = {0};

    if (mmb_refresh(follower->current->set.own, &fresh.own, error) != MMB_OK)
        return false;
    if (!fresh.own)
        return true;
    fresh.params = params_of(fresh.own);
    if (is_fit(follower, fresh.own, error) && make_current(follower, fresh, error))
        return true;
    *verdict = BAD_FILE_EXAMINED;
    any_set_close(&fresh);
    return false;
}

/* Other tools rewrite a filter in place, so a change counts as a replacement. */
static bool follow_foreign(struct follower *follower, const struct statx *file,
                           enum verdict *verdict, mmb_error *error)
{
    struct any_set fresh = follower->current->set;

    if (is_unchanged(file, &follower->foreign_file))
        return true;
    /* Trying again could mean unpacking it again. */
    *verdict = BAD_FILE_EXAMINED;
    if (open_foreign(follower->path, follower->params.keys, &fresh.foreign, error) != MMB_OK)
        return false;
    if (!make_current(follower, fresh, error)) {
        any_set_close(&fresh);
        return false;
    }
    follower->foreign_file = *file;
    return true;
}

static void follow(struct follower *follower)
{
    struct statx file;
    enum verdict verdict = BAD_FILE_UNOPENED;
    mmb_error error;

    /* Looking before opening means that a race can repeat a check, but never skip one. */
    bool present = look_at(follower->path, &file, &error);
    bool reported = follower->verdict != NO_BAD_FILE && same_file(&file, &follower->bad_file);
    if (follower->verdict == BAD_FILE_EXAMINED && is_unchanged(&file, &follower->bad_file))
        return;

    if (present &&
        (follower->current->set.own ? follow_own(follower, &verdict, &error)
                                    : follow_foreign(follower, &file, &verdict, &error))) {
        follower->verdict = NO_BAD_FILE;
        return;
    }
    if (!reported)
        notify("%s; keeping the old file", error.message);
    follower->verdict = verdict;
    follower->bad_file = file;
}

struct edition *follower_acquire(struct follower *follower)
{
    pthread_mutex_lock(&follower->lock);
    follow(follower);
    struct edition *edition = follower->current;
    edition->users++;
    pthread_mutex_unlock(&follower->lock);
    return edition;
}

void follower_release(struct follower *follower, struct edition *edition)
{
    pthread_mutex_lock(&follower->lock);
    let_go(edition);
    pthread_mutex_unlock(&follower->lock);
}

void follower_end(struct follower *follower)
{
    let_go(follower->current);
}
