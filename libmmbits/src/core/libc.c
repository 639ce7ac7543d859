#include "core/libc.h"

#ifndef __GLIBC__
#include <sys/syscall.h>

/* They are weak, since a program that links the static library may have its own. */

__attribute__((weak)) int statx(int folder, const char *path, int flags, unsigned mask,
                                struct statx *status)
{
    return (int)syscall(SYS_statx, folder, path, flags, mask, status);
}

__attribute__((weak)) int renameat2(int from, const char *old, int to, const char *name,
                                    unsigned flags)
{
    return (int)syscall(SYS_renameat2, from, old, to, name, flags);
}
#endif
