#include "intercept.h"

#include "support.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

void (*around_call)(system_call call);

/* Returns `result`, with its errno. */
static int notify(system_call call, int result)
{
    const int error = errno;
    if (around_call)
        around_call(call);
    errno = error;
    return result;
}

/* The bytes are those of format-spec/sharing.md. */
static bool is_removed(const struct flock *lock)
{
    const char *removed = getenv("WITHOUT_LOCK");
    return removed && strcmp(removed, lock->l_start == 0 ? "turn" : "writer") == 0;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names. */
#define WRAP(name, call, parameters, arguments)                                                    \
    int __real_##name parameters;                                                                  \
    int __wrap_##name parameters;                                                                  \
    int __wrap_##name parameters                                                                   \
    {                                                                                              \
        notify(call, 0);                                                                           \
        return notify(call, __real_##name arguments);                                              \
    }

WRAP(fstat, CALL_GET_LENGTH, (int fd, struct stat *status), (fd, status))
WRAP(ftruncate, CALL_SET_LENGTH, (int fd, off_t length), (fd, length))
WRAP(posix_fallocate, CALL_ALLOCATE, (int fd, off_t at, off_t size), (fd, at, size))
WRAP(fsync, CALL_SYNC, (int fd), (fd))
WRAP(linkat, CALL_NAME, (int from, const char *old, int to, const char *name, int flags),
     (from, old, to, name, flags))
WRAP(renameat2, CALL_NAME, (int from, const char *old, int to, const char *name, unsigned flags),
     (from, old, to, name, flags))

/* A writer loads a chunk between reading a cell and first changing it. Sleeping there lets another
 * process into the gap that a removed lock leaves, even on one CPU. */
int __real_madvise(void *start, size_t size, int advice);
int __wrap_madvise(void *start, size_t size, int advice);
int __wrap_madvise(void *start, size_t size, int advice)
{
    if (getenv("WITHOUT_LOCK"))
        nap();
    return __real_madvise(start, size, advice);
}

int __real_fcntl(int fd, int command, ...);
int __wrap_fcntl(int fd, int command, ...);
int __wrap_fcntl(int fd, int command, ...)
{
    va_list arguments;
    va_start(arguments, command);
    void *argument = va_arg(arguments, void *);
    va_end(arguments);

    notify(CALL_LOCK, 0);
    if (command == F_OFD_SETLK && is_removed(argument))
        return 0;
    return notify(CALL_LOCK, __real_fcntl(fd, command, argument));
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
