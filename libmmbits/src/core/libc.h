/* What glibc has and other C libraries, such as musl, may lack. */
#ifndef MMB_CORE_LIBC_H
#define MMB_CORE_LIBC_H

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#ifndef STATX_BASIC_STATS
#include <linux/stat.h>
#endif

#ifndef TEMP_FAILURE_RETRY
#define TEMP_FAILURE_RETRY(call)                                                                   \
    __extension__({                                                                                \
        long retried;                                                                              \
        do                                                                                         \
            retried = (long)(call);                                                                \
        while (retried == -1 && errno == EINTR);                                                   \
        retried;                                                                                   \
    })
#endif

#ifndef ALLPERMS
#define ALLPERMS 07777
#endif
#ifndef S_BLKSIZE
#define S_BLKSIZE 512
#endif
#ifndef RENAME_NOREPLACE
#define RENAME_NOREPLACE 1
#endif
#ifndef MADV_POPULATE_READ
#define MADV_POPULATE_READ 22
#define MADV_POPULATE_WRITE 23
#endif

#ifndef __GLIBC__
int statx(int folder, const char *path, int flags, unsigned mask, struct statx *status);
int renameat2(int from, const char *old, int to, const char *name, unsigned flags);
#endif

#endif
