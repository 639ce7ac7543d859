#include "sets/follower.h"

#include "output/message.h"
#include "sets/foreign.h"
#include "sets/open.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* A file that has not changed for this long is no longer being written. */
#define LONGEST_STALL_SECONDS 10
#define RETRY_NANOSECONDS 50000000

static struct statx look_at(const char *path)
{
    struct statx file;
    if (statx(AT_FDCWD, path, 0, STATX_INO | STATX_SIZE | STATX_CTIME, &file) != 0)
        memset(&file, 0, sizeof file);
    return file;
}

static void report_bad_file(void *context, const mmb_error *why)
{
    (void)context;
    notify("%s; keeping the old file", why->message);
}

bool follower_start(struct follower *follower, const char *path, mmb_key_rule keys, uint32_t flags)
{
    mmb_follow_options options = MMB_FOLLOW_OPTIONS_INIT;
    mmb_error error;

    *follower = (struct follower){.path = path,
                                  .keys = keys,
                                  .foreign_lock = PTHREAD_RWLOCK_INITIALIZER,
                                  .foreign_file = look_at(path)};
    mmb_set *set = open_any_set(path, keys, flags);
    if (!set)
        return false;
    follower->params = params_of(set);
    if (!mmb_kind_has(follower->params.kind, MMB_TRAIT_NATIVE)) {
        follower->foreign = set;
        return true;
    }

    close_set(set);
    options.flags = flags;
    options.report = report_bad_file;
    return mmb_follow(path, &options, &follower->own, &error) == MMB_OK || complain_of(&error);
}

void follower_end(struct follower *follower)
{
    mmb_follower_close(follower->own);
    close_set(follower->foreign);
}

static bool is_unchanged(const struct statx *a, const struct statx *b)
{
    return a->stx_ino == b->stx_ino && a->stx_size == b->stx_size &&
           a->stx_ctime.tv_sec == b->stx_ctime.tv_sec &&
           a->stx_ctime.tv_nsec == b->stx_ctime.tv_nsec;
}

/* Other tools rewrite a filter in place, so a change counts as a replacement. */
static void update_foreign(struct follower *follower)
{
    /* Looking before opening means that a race can repeat a check, but never skip one. */
    struct statx file = look_at(follower->path);
    mmb_set *fresh;
    mmb_error error;

    pthread_rwlock_wrlock(&follower->foreign_lock);
    if (!is_unchanged(&file, &follower->foreign_file)) {
        bool reported = follower->foreign_refused && file.stx_ino == follower->foreign_file.stx_ino;
        follower->foreign_file = file;
        follower->foreign_refused =
            open_foreign(follower->path, follower->keys, &fresh, &error) != MMB_OK;
        if (!follower->foreign_refused) {
            close_set(follower->foreign);
            follower->foreign = fresh;
        } else if (!reported) {
            report_bad_file(NULL, &error);
        }
    }
    pthread_rwlock_unlock(&follower->foreign_lock);
}

void follower_update(struct follower *follower)
{
    if (follower->own)
        mmb_follower_update(follower->own);
    else
        update_foreign(follower);
}

/* Gives whoever is overwriting the file a little more time, unless they have stopped. */
static bool await_overwrite(struct follower *follower)
{
    if (llabs(time(NULL) - look_at(follower->path).stx_ctime.tv_sec) > LONGEST_STALL_SECONDS)
        return false;
    nanosleep(&(struct timespec){.tv_nsec = RETRY_NANOSECONDS}, NULL);
    follower_update(follower);
    return true;
}

/* One of `keys` and `values` is NULL. */
static mmb_status ask(struct follower *follower, const mmb_key *keys, const int64_t *values,
                      size_t count, mmb_answer *answers, mmb_error *error)
{
    mmb_status status;
    do {
        if (follower->own) {
            status = keys ? mmb_follower_has_many(follower->own, keys, count, answers, error)
                          : mmb_follower_has_ints(follower->own, values, count, answers, error);
            continue;
        }
        pthread_rwlock_rdlock(&follower->foreign_lock);
        status = keys ? mmb_has_many(follower->foreign, keys, count, answers, error)
                      : mmb_has_ints(follower->foreign, values, count, answers, error);
        pthread_rwlock_unlock(&follower->foreign_lock);
    } while (status == MMB_ERR_REPLACED && await_overwrite(follower));
    return status;
}

mmb_status follower_has_many(struct follower *follower, const mmb_key *keys, size_t count,
                             mmb_answer *answers, mmb_error *error)
{
    return ask(follower, keys, NULL, count, answers, error);
}

mmb_status follower_has_ints(struct follower *follower, const int64_t *values, size_t count,
                             mmb_answer *answers, mmb_error *error)
{
    return ask(follower, NULL, values, count, answers, error);
}
