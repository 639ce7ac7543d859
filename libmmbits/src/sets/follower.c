/* Following a path from one file to the next. */
#include "core/structs.h"
#include "sets/set.h"

#include <mmbits/follow.h>
#include <mmbits/inspect.h>

#include <stdlib.h>

enum {
    DEFAULT_INTERVAL_MILLISECONDS = 250
};

struct mmb_follower {
    mmb_follow_options options;
    _Atomic int64_t next_update; /* On the coarse clock. */

    /* It changes under both mutexes, and the follower is one of its users. */
    mmb_set *current;
    unsigned forks; /* When update_mutex was last initialised. */

    pthread_mutex_t update_mutex; /* Guards the rest. */
    bool has_refused;
    struct statx refused;  /* Zeros if the path named nothing. */
    bool refused_on_merit; /* And not only because a system call failed. */
    bool refusal_stands;   /* Until that file changes, there is no use in checking it again. */
};

/* Guards each follower's `current` and `forks`. It is never held for long, and a fork waits for it.
 */
static pthread_mutex_t current_mutex = PTHREAD_MUTEX_INITIALIZER;
static unsigned forks;
static bool watching_forks;

static void lock_current(void)
{
    pthread_mutex_lock(&current_mutex);
}

static void unlock_current(void)
{
    pthread_mutex_unlock(&current_mutex);
}

static void count_fork(void)
{
    forks++;
    unlock_current();
}

static int watch_forks(void)
{
    lock_current();
    const int error = watching_forks ? 0 : pthread_atfork(lock_current, unlock_current, count_fork);
    watching_forks = error == 0;
    unlock_current();
    return error;
}

/* In a forked child, the thread that was updating is gone. */
static pthread_mutex_t *update_mutex_of(mmb_follower *follower)
{
    lock_current();
    if (follower->forks != forks) {
        follower->forks = forks;
        follower->has_refused = false;
        pthread_mutex_init(&follower->update_mutex, NULL);
    }
    unlock_current();
    return &follower->update_mutex;
}

/* `now` is what the path names. */
static bool is_overwritten(const mmb_set *set, const struct statx *now)
{
    const mmb_file *file = &set->file;
    if (!mmb_same_file(now, &file->identity))
        return false;
    /* Reading the guard of an empty file would fault. */
    if (now->stx_size == 0 || mmb_set_is_overwritten(set))
        return true;

    /* The guard misses an overwrite with the same header and no truncation, as by rsync --inplace.
     * Until that is done, chunks fail their checks. */
    mmb_file_state state;
    return file->met_damage && !mmb_same_time(now->stx_ctime, file->identity.stx_ctime) &&
           mmb_file_read_state(file, &state, NULL) == MMB_OK && mmb_is_sealed(state);
}

/* The whole file is checked first: damage met later would fail a query that the old one answers. */
static mmb_status check_successor(const mmb_set *old, mmb_set *fresh, mmb_error *err)
{
    const mmb_hasher *was = &old->file.header.hasher;
    const mmb_hasher *is = &fresh->file.header.hasher;
    if (is->rule != was->rule || is->ignore_case != was->ignore_case)
        return MMB_FAIL(err, MMB_ERR_MISMATCH, "%s: the new file has another key rule",
                        fresh->file.path);
    if (!mmb_has_trait(fresh->kind, MMB_TRAIT_NATIVE))
        return MMB_OK;
    mmb_state state;
    return mmb_verify(fresh, NULL, NULL, &state, err);
}

static void refuse(mmb_follower *follower, const struct statx *file, bool keeps_old,
                   const mmb_error *why)
{
    const mmb_follow_options *options = &follower->options;
    const bool on_merit = why->status != MMB_ERR_SYSTEM && why->status != MMB_ERR_MEMORY;
    const bool known = follower->has_refused && mmb_same_file(file, &follower->refused);
    if (options->report && keeps_old && (!known || (on_merit && !follower->refused_on_merit)))
        options->report(options->report_context, why);
    follower->has_refused = true;
    follower->refused = *file;
    follower->refused_on_merit = on_merit || (known && follower->refused_on_merit);

    /* The times of files are coarse, so one that has just been written may be written again and
     * show no change. */
    follower->refusal_stands = on_merit && llabs(time(NULL) - file->stx_ctime.tv_sec) > 1;
}

static void update(mmb_follower *follower)
{
    mmb_set *old = follower->current;
    follower->next_update =
        mmb_coarse_clock() + (int64_t)follower->options.interval_milliseconds * 1000000;

    /* Looking before opening means that a race can repeat a check, but never skip one. */
    struct statx file;
    mmb_error why;
    mmb_status status = mmb_identify(old->file.folder, old->file.path, old->file.path, &file, &why);
    const bool overwritten = is_overwritten(old, &file);
    if (status == MMB_OK && mmb_same_file(&file, &old->file.identity) && !overwritten) {
        follower->has_refused = false;
        return;
    }
    if (follower->has_refused && follower->refusal_stands &&
        mmb_same_file(&file, &follower->refused) &&
        mmb_same_time(file.stx_ctime, follower->refused.stx_ctime))
        return;

    mmb_set *fresh = NULL;
    if (status == MMB_OK)
        status = mmb_reopen(old, &fresh, &why);
    if (status == MMB_OK)
        status = check_successor(old, fresh, &why);
    if (status == MMB_OK) {
        follower->has_refused = false;
        fresh->users = 1;
        lock_current();
        follower->current = fresh;
        unlock_current();
        mmb_follower_release(old);
    } else {
        (void)mmb_close(fresh, NULL);
        refuse(follower, &file, !overwritten, &why);
    }
}

void mmb_follower_update(mmb_follower *follower)
{
    pthread_mutex_lock(update_mutex_of(follower));
    update(follower);
    pthread_mutex_unlock(&follower->update_mutex);
}

mmb_status mmb_follow(const char *path, const mmb_follow_options *given, mmb_follower **out,
                      mmb_error *err)
{
    *out = NULL;
    mmb_follow_options options;
    MMB_TRY(mmb_import_struct(&options, sizeof options, given, "mmb_follow_options", err));
    MMB_TRY(mmb_check_flags(options.flags, MMB_OPEN_BULK, "mmb_follow_options", err));
    if (options.interval_milliseconds == 0)
        options.interval_milliseconds = DEFAULT_INTERVAL_MILLISECONDS;
    const int error = watch_forks();
    if (error)
        return MMB_FAIL_SYSTEM(err, error, "%s: cannot follow it", path);
    mmb_follower *follower = malloc(sizeof *follower);
    if (!follower)
        return MMB_FAIL_MEMORY(err);
    *follower = (mmb_follower){.options = options, .update_mutex = PTHREAD_MUTEX_INITIALIZER};

    mmb_open_options opening = MMB_OPEN_OPTIONS_INIT;
    opening.flags = options.flags;
    const mmb_status status = mmb_open(path, &opening, &follower->current, err);
    if (status != MMB_OK) {
        free(follower);
        return status;
    }
    follower->current->users = 1;
    *out = follower;
    return MMB_OK;
}

void mmb_follower_close(mmb_follower *follower)
{
    if (follower)
        mmb_follower_release(follower->current);
    free(follower);
}

mmb_set *mmb_follower_acquire(mmb_follower *follower)
{
    /* While one thread checks a new file, the others go on with the old. */
    if (mmb_coarse_clock() >= follower->next_update &&
        pthread_mutex_trylock(update_mutex_of(follower)) == 0) {
        update(follower);
        pthread_mutex_unlock(&follower->update_mutex);
    }
    lock_current();
    mmb_set *set = follower->current;
    set->users++;
    unlock_current();
    return set;
}

void mmb_follower_release(mmb_set *set)
{
    if (--set->users == 0)
        (void)mmb_close(set, NULL);
}

static mmb_status ask(mmb_follower *follower, mmb_batch batch, mmb_answer *answers, mmb_error *err)
{
    mmb_set *set = mmb_follower_acquire(follower);
    for (;;) {
        mmb_error why;
        mmb_status status = mmb_ask(set, batch, answers, &why);
        if (status == MMB_ERR_REPLACED || status == MMB_ERR_DAMAGED) {
            mmb_follower_update(follower);
            mmb_set *next = mmb_follower_acquire(follower);
            const bool moved = next != set;
            mmb_follower_release(set);
            set = next;
            if (moved)
                continue;

            struct statx now;
            if (mmb_identify(set->file.fd, "", set->file.path, &now, NULL) == MMB_OK &&
                is_overwritten(set, &now))
                status = mmb_fail_overwritten(set->file.path, &why);
        }
        mmb_follower_release(set);
        return status == MMB_OK ? MMB_OK : mmb_pass_error(err, &why);
    }
}

mmb_status mmb_follower_has(mmb_follower *follower, mmb_key key, bool *found, mmb_error *err)
{
    mmb_answer answer = MMB_NO;
    const mmb_status status = ask(follower, mmb_key_batch(&key, 1), &answer, err);
    *found = status == MMB_OK && answer == MMB_YES;
    return status;
}

mmb_status mmb_follower_has_many(mmb_follower *follower, const mmb_key *keys, size_t count,
                                 mmb_answer *answers, mmb_error *err)
{
    return ask(follower, mmb_key_batch(keys, count), answers, err);
}

mmb_status mmb_follower_has_ints(mmb_follower *follower, const int64_t *values, size_t count,
                                 mmb_answer *answers, mmb_error *err)
{
    return ask(follower, mmb_value_batch(values, count), answers, err);
}
