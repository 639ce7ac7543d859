#include "store/lock.h"

#include "core/bytes.h"
#include "core/error.h"
#include "core/system.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>

enum {
    TURN_BYTE = 0,
    WRITER_BYTE = 1,

    FIRST_PAUSE_NANOSECONDS = 16000,
    MOST_DOUBLINGS = 7,
    ASK_EVERY_MILLISECONDS = 100,
};

/* Every open mmb_locks, for a forked child to close. */
static pthread_mutex_t registry_mutex = PTHREAD_MUTEX_INITIALIZER;
static mmb_locks registry = {.previous = &registry, .next = &registry};
static bool watching_forks;

static void lock_registry(void)
{
    pthread_mutex_lock(&registry_mutex);
}

static void unlock_registry(void)
{
    pthread_mutex_unlock(&registry_mutex);
}

static void close_and_unlink(mmb_locks *locks)
{
    mmb_close_fd(&locks->fd);
    locks->open = false;
    locks->previous->next = locks->next;
    locks->next->previous = locks->previous;
}

static void close_all_in_child(void)
{
    while (registry.next != &registry)
        close_and_unlink(registry.next);
    unlock_registry();
}

mmb_status mmb_locks_open(mmb_locks *locks, int fd, bool writable, const char *path, mmb_error *err)
{
    /* The mutex spans the open, or a fork could fall between it and the registration. */
    lock_registry();
    int error =
        watching_forks ? 0 : pthread_atfork(lock_registry, unlock_registry, close_all_in_child);
    watching_forks = error == 0;
    if (!error)
        error = mmb_open_at(AT_FDCWD, mmb_path_of_fd(fd).text, writable ? O_RDWR : O_RDONLY, 0,
                            &locks->fd);
    if (!error) {
        locks->open = true;
        locks->path = path;
        locks->previous = &registry;
        locks->next = registry.next;
        registry.next->previous = locks;
        registry.next = locks;
    }
    unlock_registry();
    return error ? MMB_FAIL_SYSTEM(err, error, "%s: cannot open it through /proc to lock it", path)
                 : MMB_OK;
}

void mmb_locks_close(mmb_locks *locks)
{
    lock_registry();
    if (locks->open)
        close_and_unlink(locks);
    unlock_registry();
}

static struct flock byte_lock(mmb_lock_kind kind, short type)
{
    return (struct flock){.l_type = type,
                          .l_whence = SEEK_SET,
                          .l_start = kind == MMB_LOCK_WRITER ? WRITER_BYTE : TURN_BYTE,
                          .l_len = 1};
}

/* A replacer uses flock, the one exclusive lock that a read-only file allows. */
static int change_lock(int fd, mmb_lock_kind kind, bool take)
{
    if (kind == MMB_LOCK_REPLACER)
        return (int)TEMP_FAILURE_RETRY(flock(fd, take ? LOCK_EX | LOCK_NB : LOCK_UN));
    struct flock request = byte_lock(kind, kind == MMB_LOCK_TURN ? F_WRLCK : F_RDLCK);
    if (!take)
        request.l_type = F_UNLCK;
    return (int)TEMP_FAILURE_RETRY(fcntl(fd, F_OFD_SETLK, &request));
}

mmb_status mmb_lock_try(mmb_locks *locks, mmb_lock_kind kind, bool *taken, mmb_error *err)
{
    *taken = change_lock(locks->fd, kind, true) == 0;
    if (!*taken && errno != EAGAIN && errno != EACCES)
        return MMB_FAIL_SYSTEM(err, errno, "%s: cannot lock", locks->path);
    return MMB_OK;
}

mmb_status mmb_lock_drop(mmb_locks *locks, mmb_lock_kind kind, mmb_error *err)
{
    if (change_lock(locks->fd, kind, false) != 0)
        return MMB_FAIL_SYSTEM(err, errno, "%s: cannot unlock", locks->path);
    return MMB_OK;
}

mmb_status mmb_lock_is_held(int fd, mmb_lock_kind kind, const char *path, bool *held,
                            mmb_error *err)
{
    /* Asking as a reader passes over those who only hold the file still. */
    struct flock probe = byte_lock(kind, kind == MMB_LOCK_TURN ? F_RDLCK : F_WRLCK);
    if (TEMP_FAILURE_RETRY(fcntl(fd, F_OFD_GETLK, &probe)) != 0)
        return MMB_FAIL_SYSTEM(err, errno, "%s: cannot test its locks", path);
    *held = probe.l_type != F_UNLCK;
    return MMB_OK;
}

mmb_waiter mmb_waiter_for(mmb_wait wait, int64_t default_milliseconds, const char *path)
{
    if (wait.milliseconds == 0)
        wait.milliseconds = default_milliseconds;
    return (mmb_waiter){.wait = wait, .path = path};
}

static int64_t now_milliseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* Waits poll: a blocking lock can only be given a time limit by a signal, and signals belong to the
 * program. */
mmb_status mmb_pause(mmb_waiter *waiter, const char *reason, mmb_error *err)
{
    const int64_t now = now_milliseconds();
    if (waiter->pauses == 0)
        waiter->started = waiter->last_asked = now;

    const mmb_wait *wait = &waiter->wait;
    bool go_on = now - waiter->started < wait->milliseconds;
    if (go_on && wait->keep_waiting && now - waiter->last_asked >= ASK_EVERY_MILLISECONDS) {
        waiter->last_asked = now;
        go_on = wait->keep_waiting(wait->context, waiter->path, now - waiter->started);
    }
    if (!go_on)
        return MMB_FAIL(err, MMB_ERR_BUSY, "%s: busy: %s", waiter->path, reason);

    const struct timespec pause = {.tv_nsec = (long)FIRST_PAUSE_NANOSECONDS << waiter->pauses};
    waiter->pauses = (unsigned)mmb_min(waiter->pauses + 1, MOST_DOUBLINGS);
    (void)nanosleep(&pause, NULL);
    return MMB_OK;
}

mmb_status mmb_lock_take(mmb_locks *locks, mmb_lock_kind kind, mmb_waiter *waiter, mmb_error *err)
{
    static const char *const reasons[] = {
        [MMB_LOCK_TURN] = "another process is changing, merging or replacing it",
        [MMB_LOCK_STILL] = "another process is changing it",
        [MMB_LOCK_WRITER] = "another program has locked it",
        [MMB_LOCK_REPLACER] = "another process is replacing it",
    };
    for (;;) {
        bool taken;
        MMB_TRY(mmb_lock_try(locks, kind, &taken, err));
        if (taken)
            return MMB_OK;
        MMB_TRY(mmb_pause(waiter, reasons[kind], err));
    }
}
