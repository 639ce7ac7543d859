#include "store/lock.h"

#include "core/error.h"
#include "core/filesystem.h"
#include "core/system.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/file.h>
#include <unistd.h>

enum {
    EXCLUSIVE_BYTE = 0,
    WRITER_BYTE = 1,
    REGION_SHIFT = 23, /* A process id is below 2^22, so locks in two regions never touch. */
};

/* The kernel does not say who holds such a lock, but it does give the lock's length. So a holder
 * also locks as many bytes as its process id, in a region for the kind. */
static const uint32_t regions[] = {[MMB_LOCK_EXCLUSIVE] = 1,
                                   [MMB_LOCK_SHARED] = 1,
                                   [MMB_LOCK_WRITER] = 2,
                                   [MMB_LOCK_REPLACE] = 3,
                                   [MMB_LOCK_PAUSE] = 4};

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

/* A new open file description, of the very file that `fd` has. ESTALE if nothing names it. */
static int reopen(int fd, int folder, const char *name, int flags, int *again)
{
    int error = mmb_open_at(AT_FDCWD, mmb_path_of_fd(fd).text, flags, 0, again);
    if (error != ENOENT && error != EACCES)
        return error;

    struct stat old;
    struct stat named;
    error = mmb_open_at(folder, name, flags | O_NONBLOCK, 0, again);
    if (error)
        return error == ENOENT || error == ENOTDIR ? ESTALE : error;
    if (fstat(fd, &old) != 0 || fstat(*again, &named) != 0)
        error = errno;
    else if (old.st_dev != named.st_dev || old.st_ino != named.st_ino)
        error = ESTALE;
    if (error)
        mmb_close_fd(again);
    return error;
}

mmb_status mmb_locks_open(mmb_locks *locks, int fd, int folder, const char *name, bool writable,
                          const char *path, mmb_error *err)
{
    /* The mutex spans the open, or a fork could fall between it and the registration. */
    lock_registry();
    int error =
        watching_forks ? 0 : pthread_atfork(lock_registry, unlock_registry, close_all_in_child);
    watching_forks = error == 0;
    if (!error)
        error = reopen(fd, folder, name, writable ? O_RDWR : O_RDONLY, &locks->fd);
    locks->is_duplicate = !writable && (error == ESTALE || error == EACCES);
    if (locks->is_duplicate)
        error = (locks->fd = fcntl(fd, F_DUPFD_CLOEXEC, 0)) < 0 ? errno : 0;
    if (!error) {
        locks->open = true;
        locks->path = path;
        locks->previous = &registry;
        locks->next = registry.next;
        registry.next->previous = locks;
        registry.next = locks;
    }
    unlock_registry();
    if (error == ESTALE)
        return MMB_FAIL(err, MMB_ERR_REPLACED, "%s: was replaced while it was being opened", path);
    return error ? MMB_FAIL_SYSTEM(err, error, "%s: cannot open it to lock it", path) : MMB_OK;
}

static int set_lock(int fd, short type, off_t start, off_t length)
{
    struct flock lock = {.l_type = type, .l_whence = SEEK_SET, .l_start = start, .l_len = length};
    return (int)TEMP_FAILURE_RETRY(fcntl(fd, F_OFD_SETLK, &lock));
}

void mmb_locks_close(mmb_locks *locks)
{
    lock_registry();
    /* Closing is not enough for a duplicate, nor where FUSE passes locks on to its server. */
    mmb_locks_drop_all(locks);
    if (locks->open && locks->is_duplicate)
        (void)flock(locks->fd, LOCK_UN);
    if (locks->open)
        close_and_unlink(locks);
    unlock_registry();
}

static int set_region(int fd, uint32_t region, bool take)
{
    return set_lock(fd, take ? F_RDLCK : F_UNLCK, (off_t)region << REGION_SHIFT, getpid());
}

static off_t byte_of(mmb_lock_kind kind)
{
    return kind == MMB_LOCK_WRITER ? WRITER_BYTE : EXCLUSIVE_BYTE;
}

/* Region 3 decides who may replace a file, but mmbits 0.1 goes by this alone. NFS and SMB would
 * make it a write lock on every byte, which is in the way and needs a writable descriptor. */
static int set_flock(int fd, bool take)
{
    mmb_filesystem filesystem;
    const int error = mmb_filesystem_of(fd, &filesystem);
    errno = error;
    if (error)
        return -1;
    if (filesystem.flock_locks_bytes ||
        TEMP_FAILURE_RETRY(flock(fd, take ? LOCK_EX | LOCK_NB : LOCK_UN)) == 0)
        return 0;
    return errno == EBADF || mmb_is_unsupported(errno) ? 0 : -1;
}

static int set_kind(int fd, mmb_lock_kind kind, bool take)
{
    if (kind == MMB_LOCK_PAUSE)
        return 0;
    if (kind == MMB_LOCK_REPLACE)
        return set_flock(fd, take);
    if (!take)
        return set_lock(fd, F_UNLCK, byte_of(kind), 1);
    return set_lock(fd, kind == MMB_LOCK_EXCLUSIVE ? F_WRLCK : F_RDLCK, byte_of(kind), 1);
}

mmb_status mmb_lock_try(mmb_locks *locks, mmb_lock_kind kind, bool *taken, mmb_error *err)
{
    *taken = set_kind(locks->fd, kind, true) == 0;
    if (*taken ? set_region(locks->fd, regions[kind], true) != 0
               : errno != EAGAIN && errno != EACCES)
        return MMB_FAIL_SYSTEM(err, errno, "%s: cannot lock", locks->path);
    if (!*taken || kind != MMB_LOCK_REPLACE)
        return MMB_OK;

    /* A read-only descriptor can take only read locks. But of two that each take one and then look
     * for the other's, at least one sees it and gives way. */
    pid_t rival;
    MMB_TRY(mmb_lock_holder(locks->fd, kind, locks->path, &rival, err));
    *taken = rival == 0;
    return *taken ? MMB_OK : mmb_lock_drop(locks, kind, err);
}

mmb_status mmb_lock_take(mmb_locks *locks, mmb_lock_kind kind, mmb_waiter *waiter, mmb_error *err)
{
    static const char *const reasons[] = {
        [MMB_LOCK_EXCLUSIVE] = "another process is changing, merging or replacing it",
        [MMB_LOCK_SHARED] = "another process is changing it",
        [MMB_LOCK_WRITER] = "another program has locked it",
        [MMB_LOCK_REPLACE] = "another process is replacing it",
    };
    for (;;) {
        bool taken;
        pid_t holder;
        MMB_TRY(mmb_lock_try(locks, kind, &taken, err));
        if (taken)
            return MMB_OK;
        MMB_TRY(mmb_lock_holder(locks->fd, kind, locks->path, &holder, err));
        MMB_TRY(mmb_back_off(waiter, reasons[kind], holder, err));
    }
}

mmb_status mmb_lock_drop(mmb_locks *locks, mmb_lock_kind kind, mmb_error *err)
{
    if (set_region(locks->fd, regions[kind], false) != 0 || set_kind(locks->fd, kind, false) != 0)
        return MMB_FAIL_SYSTEM(err, errno, "%s: cannot unlock", locks->path);
    return MMB_OK;
}

void mmb_locks_drop_all(const mmb_locks *locks)
{
    /* If this fails, they last until the descriptor is closed. */
    if (locks->open)
        (void)set_lock(locks->fd, F_UNLCK, 0, 0);
}

/* Finds a lock that would keep one of `type` off the byte. */
static mmb_status find_lock(int fd, short type, off_t byte, const char *path, struct flock *found,
                            mmb_error *err)
{
    *found = (struct flock){.l_type = type, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1};
    if (TEMP_FAILURE_RETRY(fcntl(fd, F_OFD_GETLK, found)) != 0)
        return MMB_FAIL_SYSTEM(err, errno, "%s: cannot test its locks", path);
    return MMB_OK;
}

mmb_status mmb_lock_is_held(int fd, mmb_lock_kind kind, const char *path, bool *held,
                            mmb_error *err)
{
    /* Asking as a reader passes over holders of the shared lock. */
    struct flock found;
    MMB_TRY(find_lock(fd, kind == MMB_LOCK_EXCLUSIVE ? F_RDLCK : F_WRLCK, byte_of(kind), path,
                      &found, err));
    *held = found.l_type != F_UNLCK;
    return MMB_OK;
}

mmb_status mmb_lock_holder(int fd, mmb_lock_kind kind, const char *path, pid_t *holder,
                           mmb_error *err)
{
    return mmb_slot_holder(fd, regions[kind], path, holder, err);
}

mmb_status mmb_lock_out_writers(mmb_locks *locks, mmb_waiter *waiter, mmb_error *err)
{
    for (;;) {
        bool has_writers;
        MMB_TRY(mmb_lock_take(locks, MMB_LOCK_SHARED, waiter, err));
        MMB_TRY(mmb_lock_is_held(locks->fd, MMB_LOCK_WRITER, locks->path, &has_writers, err));
        if (!has_writers)
            return MMB_OK;
        /* They need the exclusive lock to leave. */
        pid_t writer;
        MMB_TRY(mmb_lock_drop(locks, MMB_LOCK_SHARED, err));
        MMB_TRY(mmb_lock_holder(locks->fd, MMB_LOCK_WRITER, locks->path, &writer, err));
        MMB_TRY(mmb_back_off(waiter, "it has live writers, whose keys would be lost", writer, err));
    }
}

mmb_status mmb_slot_take(mmb_locks *locks, uint32_t slot, mmb_error *err)
{
    if (set_region(locks->fd, slot, true) != 0)
        return MMB_FAIL_SYSTEM(err, errno, "%s: cannot lock", locks->path);
    return MMB_OK;
}

mmb_status mmb_slot_holder(int fd, uint32_t slot, const char *path, pid_t *holder, mmb_error *err)
{
    const off_t start = (off_t)slot << REGION_SHIFT;
    struct flock found;
    MMB_TRY(find_lock(fd, F_WRLCK, start, path, &found, err));
    if (found.l_type == F_UNLCK) {
        *holder = 0;
        return MMB_OK;
    }
    /* A lock on the whole file, such as a backup program's, hides any that lie beneath it. */
    *holder = found.l_start == start ? (pid_t)found.l_len : MMB_UNKNOWN_HOLDER;
    return MMB_OK;
}
