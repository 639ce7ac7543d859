#include "core/filesystem.h"

#include "core/bytes.h"
#include "core/system.h"

#include <linux/fiemap.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <sys/syscall.h>
#include <sys/vfs.h>

/* Older kernel headers lack these. */
#define FUSE_MAGIC 0x65735546
#define CEPH_MAGIC 0x00C36400
#define CIFS_MAGIC 0xFF534D42
#define SMB2_MAGIC 0xFE534D42
#define VBOXSF_MAGIC 0x786F4256

enum {
    PAGE = 4096
};

int mmb_filesystem_of(int fd, mmb_filesystem *filesystem)
{
    struct statfs system;
    *filesystem = (mmb_filesystem){0};
    if (fstatfs(fd, &system) != 0)
        return errno == ENOSYS ? 0 : errno;

    switch ((uint32_t)system.f_type) {
    case NFS_SUPER_MAGIC:
    case CIFS_MAGIC:
    case SMB2_MAGIC:
        filesystem->is_remote = filesystem->flock_locks_bytes = true;
        break;
    case FUSE_MAGIC:
    case V9FS_MAGIC:
    case CEPH_MAGIC:
    case VBOXSF_MAGIC:
        filesystem->is_remote = true;
        break;
    default:
        break;
    }
    return 0;
}

bool mmb_reads_fill_holes(int fd)
{
    struct statfs system;
    if (fstatfs(fd, &system) != 0)
        return true;
    /* An overlay hides its layers' types, but passes on a request for extents, which a disk has. */
    if (system.f_type == OVERLAYFS_SUPER_MAGIC)
        return syscall(SYS_ioctl, fd, FS_IOC_FIEMAP, &(struct fiemap){.fm_length = 1}) != 0;
    return system.f_type == TMPFS_MAGIC;
}

bool mmb_is_unsupported(int error)
{
    return error == EOPNOTSUPP || error == EINVAL || error == ENOSYS;
}

int mmb_sync_folder_fd(int folder)
{
    const int error = mmb_sync_fd(folder);
    return mmb_is_unsupported(error) ? 0 : error;
}

/* Not as posix_fallocate does it. musl's does not, and glibc's also writes in pages that have other
 * bytes, such as those of a chunk table, which writers change without a lock. */
static int write_over_zeros(int fd, uint64_t start, uint64_t end)
{
    struct stat status;
    int error = fstat(fd, &status) != 0 ? errno : 0;
    const uint64_t length = error ? 0 : (uint64_t)status.st_size;
    for (uint64_t page = start - start % PAGE; page < end && !error; page += PAGE) {
        uint8_t bytes[PAGE] = {0};
        const size_t old = page < length ? mmb_min(PAGE, length - page) : 0;
        error = mmb_read_at(fd, bytes, old, page);

        const size_t from = mmb_all_zero(bytes, PAGE) ? 0 : old;
        const size_t to = mmb_min(PAGE, end - page);
        if (!error && from < to)
            error = mmb_write_at(fd, bytes + from, to - from, page + from);
    }
    return error;
}

int mmb_allocate(int fd, uint64_t start, uint64_t end)
{
    if (start >= end ||
        TEMP_FAILURE_RETRY(fallocate(fd, 0, (off_t)start, (off_t)(end - start))) == 0)
        return 0;
    return mmb_is_unsupported(errno) ? write_over_zeros(fd, start, end) : errno;
}

int mmb_find_data(int fd, uint64_t offset, uint64_t *data)
{
    const off_t found = lseek(fd, (off_t)offset, SEEK_DATA);
    const int error = found < 0 ? errno : 0;
    *data = error == ENXIO ? UINT64_MAX : error ? offset : (uint64_t)found;
    return error == ENXIO || mmb_is_unsupported(error) ? 0 : error;
}
