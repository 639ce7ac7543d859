#include "intercept.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdarg.h>
#include <stdbool.h>
#include <sys/stat.h>
#include <sys/vfs.h>

void (*around_call)(system_call call);
void (*before_wait)(uint32_t holders_slot);

/* Returns `result`, with its errno. */
static int notify(system_call call, int result)
{
    const int error = errno;
    if (around_call)
        around_call(call);
    errno = error;
    return result;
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
WRAP(fallocate, mode ? CALL_PUNCH : CALL_ALLOCATE, (int fd, int mode, off_t at, off_t size),
     (fd, mode, at, size))
WRAP(mmb_begin_stage, CALL_BEGIN_STAGE, (void *writer, const void *chain, void *err),
     (writer, chain, err))
WRAP(fsync, CALL_SYNC, (int fd), (fd))
WRAP(linkat, CALL_NAME, (int from, const char *old, int to, const char *name, int flags),
     (from, old, to, name, flags))
WRAP(renameat2, CALL_NAME, (int from, const char *old, int to, const char *name, unsigned flags),
     (from, old, to, name, flags))

/* The tests run on tmpfs for speed, and it stands in for a disk, where holes are punched. */
__typeof__(fstatfs) __real_fstatfs, __wrap_fstatfs;
int __wrap_fstatfs(int fd, struct statfs *system)
{
    const int result = __real_fstatfs(fd, system);
    if (result == 0 && system->f_type == TMPFS_MAGIC)
        system->f_type = EXT4_SUPER_MAGIC;
    return result;
}

/* A stripe begins with its lock word, whose top bit is not part of the slot. */
bool __real_mmb_stripe_lock_soon(_Atomic uint32_t *stripe, uint32_t slot);
bool __wrap_mmb_stripe_lock_soon(_Atomic uint32_t *stripe, uint32_t slot);
bool __wrap_mmb_stripe_lock_soon(_Atomic uint32_t *stripe, uint32_t slot)
{
    const uint32_t holder = *stripe & INT32_MAX;
    if (before_wait && holder)
        before_wait(holder);
    return __real_mmb_stripe_lock_soon(stripe, slot);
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
    return notify(CALL_LOCK, __real_fcntl(fd, command, argument));
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
