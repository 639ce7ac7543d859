#include "calls.h"

#include "core/libc.h"
#include "support.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <lmdb.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/vfs.h>
#include <time.h>
#include <unistd.h>

unsigned calls_boot;
struct calls_disguise calls_disguise;
time_t calls_seconds_ahead;
bool calls_refuse_unnamed_files;

static struct {
    uint32_t remote_type; /* For statfs, or 0. */
    bool is_bare;
    bool lacks_proc;
} acting;

static call_hook *current_hook;
static pthread_mutex_t hook_mutex = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local bool in_hook;
static atomic_long blocks;
static atomic_long mapped_bytes;

call_hook *calls_set_hook(call_hook *hook)
{
    call_hook *previous = current_hook;
    current_hook = hook;
    return previous;
}

void calls_act_as(const char *system)
{
    acting.is_bare = strcmp(system, "bare") == 0;
    acting.lacks_proc = strcmp(system, "no-proc") == 0;
    acting.remote_type = acting.is_bare      ? FUSE_SUPER_MAGIC
                         : acting.lacks_proc ? 0
                                             : NFS_SUPER_MAGIC;
    REQUIRE(acting.is_bare || acting.lacks_proc || strcmp(system, "nfs") == 0, "no such system");
    calls_refuse_unnamed_files = acting.remote_type != 0;
}

/* Returns `condition`, and sets errno if it holds. */
static bool refuses(bool condition, int error)
{
    if (condition)
        errno = error;
    return condition;
}

static bool is_hidden(const char *path)
{
    return refuses(acting.lacks_proc && strncmp(path, "/proc/", strlen("/proc/")) == 0, ENOENT);
}

bool is_call(const struct call *call, const char *name)
{
    return strcmp(call->name, name) == 0;
}

bool only_reads(const struct call *call)
{
    return is_call(call, "madvise") || is_call(call, "lseek") || is_call(call, "pread");
}

struct holdings calls_holdings(void)
{
    struct holdings holdings = {blocks, mapped_bytes, 0};
    DIR *folder = opendir("/proc/self/fd");
    REQUIRE(folder, "cannot list the descriptors");
    while (readdir(folder))
        holdings.descriptors++;
    closedir(folder);
    return holdings;
}

/* Also sets errno, if the call is to fail. */
static int ask_hook(const struct call *call)
{
    if (!current_hook || in_hook)
        return CALL_PROCEEDS;

    const int saved = errno;
    in_hook = true;
    pthread_mutex_lock(&hook_mutex);
    const int fate = current_hook(call);
    pthread_mutex_unlock(&hook_mutex);
    in_hook = false;
    errno = fate > 0 ? fate : saved;
    return fate;
}

void calls_interleave(void (*run)(void *context), void *context)
{
    pthread_mutex_unlock(&hook_mutex);
    in_hook = false;
    run(context);
    in_hook = true;
    pthread_mutex_lock(&hook_mutex);
}

static int disguise(int result, struct stat *status)
{
    if (result == 0 && status->st_ino == calls_disguise.real)
        status->st_ino = calls_disguise.shown;
    return result;
}

static void *count_block(void *block)
{
    blocks += block != NULL;
    return block;
}

static int open_boot_id(void)
{
    const int fd = memfd_create("boot_id", MFD_CLOEXEC);
    REQUIRE(dprintf(fd, "%08x-0000-4000-8000-000000000000\n", calls_boot) > 0, "no boot id");
    return fd;
}

#define FATE(name, fd, ...) ask_hook(&(struct call){#name, fd, (const int[]){__VA_ARGS__, 0}})

/* CMakeLists.txt finds the names to wrap in the lines that start with WRAP. */
#define WRAP(type, name, parameters)                                                               \
    type __real_##name parameters;                                                                 \
    type __wrap_##name parameters;                                                                 \
    type __wrap_##name parameters

/* A call that returns -1 and sets errno. */
#define WRAP_SYSTEM(type, name, parameters, arguments, fd, ...)                                    \
    WRAP(type, name, parameters)                                                                   \
    {                                                                                              \
        return FATE(name, fd, __VA_ARGS__) ? -1 : __real_##name arguments;                         \
    }

/* The same, for one that some systems refuse. */
#define WRAP_REFUSED(type, name, parameters, arguments, refusal, fd, ...)                          \
    WRAP(type, name, parameters)                                                                   \
    {                                                                                              \
        return FATE(name, fd, __VA_ARGS__) || (refusal) ? -1 : __real_##name arguments;            \
    }

/* A call that returns its error. */
#define WRAP_POSIX(type, name, parameters, arguments, fd, ...)                                     \
    WRAP(type, name, parameters)                                                                   \
    {                                                                                              \
        const int error = FATE(name, fd, __VA_ARGS__);                                             \
        return error ? error : __real_##name arguments;                                            \
    }

#define WRAP_ALLOCATOR(type, name, parameters, arguments)                                          \
    WRAP(type, name, parameters)                                                                   \
    {                                                                                              \
        return FATE(name, -1, ENOMEM) ? NULL : count_block(__real_##name arguments);               \
    }

/* The linker chooses these names. */
/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

/* clang-format off */
WRAP_ALLOCATOR(void *, malloc, (size_t size), (size))
WRAP_ALLOCATOR(void *, calloc, (size_t count, size_t size), (count, size))
WRAP_ALLOCATOR(void *, aligned_alloc, (size_t alignment, size_t size), (alignment, size))
WRAP_ALLOCATOR(char *, strdup, (const char *text), (text))
WRAP_ALLOCATOR(char *, strndup, (const char *text, size_t size), (text, size))

WRAP_REFUSED(int, access, (const char *path, int mode), (path, mode),
             is_hidden(path), -1, EIO, ENOMEM)
WRAP_SYSTEM(int, fchmod, (int fd, mode_t mode), (fd, mode), fd, EIO, ENOSPC)
WRAP_SYSTEM(int, fchown, (int fd, uid_t user, gid_t group), (fd, user, group), fd, EIO, ENOSPC)
WRAP_REFUSED(ssize_t, fgetxattr, (int fd, const char *name, void *value, size_t size),
             (fd, name, value, size),
             refuses(acting.remote_type, EOPNOTSUPP), fd, EIO, ENOMEM)
WRAP_REFUSED(int, flock, (int fd, int operation), (fd, operation),
             refuses(acting.remote_type, acting.is_bare ? ENOSYS : EBADF), fd, ENOLCK, EINTR)
WRAP_REFUSED(int, fremovexattr, (int fd, const char *name), (fd, name),
             refuses(acting.remote_type, EOPNOTSUPP), fd, EIO)
WRAP_SYSTEM(int, fsetxattr, (int fd, const char *name, const void *value, size_t size, int flags),
            (fd, name, value, size, flags), fd, ENOSPC, EINVAL)
WRAP_SYSTEM(int, ftruncate, (int fd, off_t length), (fd, length), fd, ENOSPC, EIO, EINTR)
WRAP_REFUSED(ssize_t, getxattr, (const char *path, const char *name, void *value, size_t size),
             (path, name, value, size),
             is_hidden(path) || refuses(acting.remote_type, EOPNOTSUPP), -1, EIO, ENOMEM)
WRAP_REFUSED(int, linkat, (int from, const char *old, int to, const char *name, int flags),
             (from, old, to, name, flags),
             is_hidden(old) || refuses(acting.is_bare, EPERM), to, ENOSPC, EIO, ENOMEM)
WRAP_REFUSED(off_t, lseek, (int fd, off_t offset, int whence), (fd, offset, whence),
             refuses(acting.is_bare && whence >= SEEK_DATA, EINVAL), fd, EIO)
WRAP_SYSTEM(ssize_t, readlinkat, (int folder, const char *path, char *target, size_t size),
            (folder, path, target, size), -1, EIO, ENOMEM)
WRAP_REFUSED(int, renameat2, (int from, const char *old, int to, const char *name, unsigned flags),
             (from, old, to, name, flags),
             refuses(acting.remote_type && flags, EINVAL), to, ENOSPC, EIO, ENOMEM)
WRAP_SYSTEM(int, sched_getaffinity, (pid_t process, size_t size, cpu_set_t *cpus),
            (process, size, cpus), -1, EINVAL)
WRAP_REFUSED(int, stat, (const char *path, struct stat *status), (path, status),
             is_hidden(path), -1, EIO, ENOMEM)
WRAP_SYSTEM(int, sync_file_range, (int fd, off_t offset, off_t size, unsigned flags),
            (fd, offset, size, flags), fd, ENOSPC, EIO, ENOMEM)
WRAP_SYSTEM(int, unlinkat, (int fd, const char *path, int flags), (fd, path, flags), fd, EIO)

WRAP_POSIX(int, posix_fadvise, (int fd, off_t offset, off_t size, int advice),
           (fd, offset, size, advice), fd, ENOMEM)
WRAP_POSIX(int, pthread_create,
           (pthread_t *thread, const pthread_attr_t *how, void *(*run)(void *), void *argument),
           (thread, how, run, argument), -1, EAGAIN)
WRAP_POSIX(int, pthread_atfork, (void (*before)(void), void (*parent)(void), void (*child)(void)),
           (before, parent, child), -1, ENOMEM)

/* LMDB's own system calls are out of the linker's reach, so it fails as a whole. */
WRAP_POSIX(int, mdb_env_open, (MDB_env *env, const char *path, unsigned flags, mdb_mode_t mode),
           (env, path, flags, mode), -1, EMFILE, ENOMEM)
WRAP_POSIX(int, mdb_txn_begin, (MDB_env *env, MDB_txn *parent, unsigned flags, MDB_txn **txn),
           (env, parent, flags, txn), -1, ENOMEM)
WRAP_POSIX(int, mdb_put, (MDB_txn *txn, MDB_dbi table, MDB_val *key, MDB_val *value, unsigned how),
           (txn, table, key, value, how), -1, ENOMEM)
/* clang-format on */

WRAP(int, fallocate, (int fd, int mode, off_t offset, off_t size))
{
    const int fate = mode & FALLOC_FL_PUNCH_HOLE ? FATE(punch, fd, EOPNOTSUPP, ENOSPC, EIO, EINTR)
                                                 : FATE(allocate, fd, ENOSPC, EIO, EINTR);
    return fate || refuses(acting.remote_type, EOPNOTSUPP)
               ? -1
               : __real_fallocate(fd, mode, offset, size);
}

WRAP(int, mdb_env_create, (MDB_env * *env))
{
    const int error = FATE(mdb_env_create, -1, ENOMEM) ? ENOMEM : __real_mdb_env_create(env);
    blocks += !error;
    return error;
}

WRAP(void, mdb_env_close, (MDB_env * env))
{
    blocks--;
    __real_mdb_env_close(env);
}

/* A commit ends its transaction even when it fails. */
WRAP(int, mdb_txn_commit, (MDB_txn * txn))
{
    const int error = FATE(mdb_txn_commit, -1, ENOSPC, EIO);
    if (error)
        mdb_txn_abort(txn);
    return error ? error : __real_mdb_txn_commit(txn);
}

WRAP(void, free, (void *block))
{
    blocks -= block != NULL;
    __real_free(block);
}

WRAP(void *, realloc, (void *block, size_t size))
{
    if (FATE(realloc, -1, ENOMEM))
        return NULL;
    const bool first = !block;
    void *grown = __real_realloc(block, size);
    return first ? count_block(grown) : grown;
}

WRAP(char *, realpath, (const char *path, char *buffer))
{
    if (FATE(realpath, -1, EIO, ENOMEM))
        return NULL;
    char *result = __real_realpath(path, buffer);
    return buffer ? result : count_block(result);
}

WRAP(char *, getcwd, (char *buffer, size_t size))
{
    if (FATE(getcwd, -1, ENOMEM))
        return NULL;
    char *result = __real_getcwd(buffer, size);
    return buffer ? result : count_block(result);
}

WRAP(void *, mmap, (void *at, size_t size, int protection, int flags, int fd, off_t offset))
{
    if (FATE(mmap, fd, ENOMEM))
        return MAP_FAILED;
    void *map = __real_mmap(at, size, protection, flags, fd, offset);
    if (map != MAP_FAILED && !(flags & MAP_FIXED))
        mapped_bytes += (long)size;
    return map;
}

WRAP(int, munmap, (void *map, size_t size))
{
    mapped_bytes -= (long)size;
    return __real_munmap(map, size);
}

WRAP(int, madvise, (void *map, size_t size, int advice))
{
    const bool populates = advice == MADV_POPULATE_READ || advice == MADV_POPULATE_WRITE;
    if (populates ? FATE(madvise, -1, ENOMEM, EFAULT, EINTR) : FATE(madvise, -1, ENOMEM))
        return -1;
    return __real_madvise(map, size, advice);
}

WRAP(int, openat, (int folder, const char *path, int flags, mode_t mode))
{
    if (FATE(openat, folder, ENOSPC, EIO, ENOMEM, EMFILE, EINTR) || is_hidden(path))
        return -1;
    if (calls_refuse_unnamed_files && (flags & O_TMPFILE) == O_TMPFILE) {
        errno = EOPNOTSUPP;
        return -1;
    }
    if (strcmp(path, "/proc/sys/kernel/random/boot_id") == 0)
        return open_boot_id();
    return __real_openat(folder, path, flags, mode);
}

WRAP(int, fstat, (int fd, struct stat *status))
{
    return FATE(fstat, fd, EIO, ENOMEM) ? -1 : disguise(__real_fstat(fd, status), status);
}

WRAP(int, fstatat, (int fd, const char *path, struct stat *status, int flags))
{
    if (FATE(fstatat, fd, EIO, ENOMEM))
        return -1;
    return disguise(__real_fstatat(fd, path, status, flags), status);
}

WRAP(int, statx, (int fd, const char *path, int flags, unsigned mask, struct statx *status))
{
    const int result =
        FATE(statx, fd, EIO, ENOMEM) ? -1 : __real_statx(fd, path, flags, mask, status);
    if (result == 0 && acting.remote_type) {
        status->stx_mask &= ~STATX_BTIME;
        status->stx_btime = (struct statx_timestamp){0};
    }
    return result;
}

/* The tests run on tmpfs for speed, and it stands in for a disk, where holes are punched. */
WRAP(int, fstatfs, (int fd, struct statfs *system))
{
    const int result = FATE(fstatfs, fd, EIO) ? -1 : __real_fstatfs(fd, system);
    if (result == 0 && system->f_type == TMPFS_MAGIC)
        system->f_type = EXT4_SUPER_MAGIC;
    if (result == 0 && acting.remote_type)
        system->f_type = acting.remote_type;
    return result;
}

/* Which of two sessions drew the higher number decides how a copy is judged, so a seed fixes it. */
WRAP(int, getentropy, (void *bytes, size_t size))
{
    if (FATE(getentropy, -1, EIO))
        return -1;
    for (size_t i = 0; i < size; i++)
        ((uint8_t *)bytes)[i] = (uint8_t)random_below(256);
    return 0;
}

WRAP(time_t, time, (time_t * out))
{
    const time_t now = __real_time(NULL) + calls_seconds_ahead;
    if (out)
        *out = now;
    return now;
}

/* Linux frees the descriptor even when close fails. */
WRAP(int, close, (int fd))
{
    const int error = FATE(close, fd, EIO, EINTR);
    REQUIRE(__real_close(fd) == 0, "descriptor %d was closed twice", fd);
    return error ? -1 : 0;
}

WRAP(int, fcntl, (int fd, int command, void *argument))
{
    return FATE(fcntl, fd, ENOLCK, EINTR) ? -1 : __real_fcntl(fd, command, argument);
}

/* No test here needs the real disk to keep anything, so none waits for it. */
WRAP(int, fsync, (int fd))
{
    struct stat status;
    const bool of_folder =
        acting.is_bare && __real_fstat(fd, &status) == 0 && S_ISDIR(status.st_mode);
    return FATE(fsync, fd, ENOSPC, EIO, EINTR) || refuses(of_folder, EINVAL) ? -1 : 0;
}

WRAP(ssize_t, pread, (int fd, void *bytes, size_t size, off_t offset))
{
    const int fate = FATE(pread, fd, EIO, EINTR, CALL_IS_SHORT);
    if (fate > 0)
        return -1;
    return __real_pread(fd, bytes, fate == CALL_IS_SHORT ? (size + 1) / 2 : size, offset);
}

WRAP(ssize_t, pwritev, (int fd, const struct iovec *vectors, int count, off_t offset))
{
    const int fate = FATE(pwritev, fd, ENOSPC, EIO, EINTR, CALL_IS_SHORT);
    if (fate != CALL_IS_SHORT)
        return fate ? -1 : __real_pwritev(fd, vectors, count, offset);

    const int whole = count / 2;
    const ssize_t first = __real_pwritev(fd, vectors, whole, offset);
    return first +
           pwrite(fd, vectors[whole].iov_base, (vectors[whole].iov_len + 1) / 2, offset + first);
}

/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
