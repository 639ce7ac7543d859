/* A library to preload, which stands in for a slow disk. While the working folder has a file
 * `gate`, the call that $GATED_CALL names makes a file `at-gate`, and waits. */
#include <dlfcn.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

/* Returns the real function, once the call may go on. */
static void *pass_gate(const char *call)
{
    const char *gated = getenv("GATED_CALL");
    if (gated && strcmp(gated, call) == 0 && access("gate", F_OK) == 0) {
        close(creat("at-gate", 0600));
        while (access("gate", F_OK) == 0)
            nanosleep(&(struct timespec){.tv_nsec = 2000000}, NULL);
    }
    return dlsym(RTLD_NEXT, call);
}

int fsync(int fd)
{
    __typeof__(fsync) *real = pass_gate("fsync");
    return real(fd);
}

int fallocate(int fd, int mode, off_t offset, off_t length)
{
    __typeof__(fallocate) *real = pass_gate("fallocate");
    return real(fd, mode, offset, length);
}

ssize_t pwritev(int fd, const struct iovec *vectors, int count, off_t offset)
{
    __typeof__(pwritev) *real = pass_gate("pwritev");
    return real(fd, vectors, count, offset);
}

int fstatvfs(int fd, struct statvfs *disk)
{
    __typeof__(fstatvfs) *real = pass_gate("fstatvfs");
    return real(fd, disk);
}
