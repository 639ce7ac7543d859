#include "core/system.h"

#include "core/bytes.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <unistd.h>

#define FD_FOLDER "/proc/self/fd/"

int mmb_open_at(int folder, const char *path, int flags, mode_t mode, int *fd)
{
    *fd = (int)TEMP_FAILURE_RETRY(openat(folder, path, flags | O_CLOEXEC | O_NOCTTY, mode));
    return *fd < 0 ? errno : 0;
}

void mmb_close_fd(int *fd)
{
    /* Whatever must last has been synced by now, so close has nothing to report. */
    if (*fd >= 0)
        (void)close(*fd);
    *fd = -1;
}

mmb_fd_path mmb_path_of_fd(int fd)
{
    mmb_fd_path path;
    (void)snprintf(path.text, sizeof path.text, FD_FOLDER "%d", fd);
    return path;
}

bool mmb_fd_has_path(int fd)
{
    return access(mmb_path_of_fd(fd).text, F_OK) == 0 || (errno != ENOENT && errno != EACCES);
}

int mmb_fd_of_path(const char *path)
{
    if (strncmp(path, FD_FOLDER, strlen(FD_FOLDER)) != 0)
        return -1;
    const char *number = path + strlen(FD_FOLDER);
    const size_t digits = strspn(number, "0123456789");
    return digits > 0 && digits < 10 && !number[digits] ? (int)strtoull(number, NULL, 10) : -1;
}

int mmb_open_to_read(int folder, const char *path, int *fd)
{
    const int error = mmb_open_at(folder, path, O_RDONLY | O_NONBLOCK, 0, fd);
    if ((error != ENOENT && error != EACCES) || mmb_fd_of_path(path) < 0)
        return error;
    *fd = fcntl(mmb_fd_of_path(path), F_DUPFD_CLOEXEC, 0);
    return *fd < 0 ? error : 0;
}

int mmb_follow_link(int folder, char path[PATH_MAX], bool *followed)
{
    char target[PATH_MAX];
    const ssize_t size = readlinkat(folder, path, target, sizeof target);
    *followed = size >= 0;
    if (size < 0)
        return errno == EINVAL || errno == ENOENT ? 0 : errno;

    const char *slash = strrchr(path, '/');
    const size_t kept = slash && target[0] != '/' ? (size_t)(slash + 1 - path) : 0;
    if (kept + (size_t)size >= PATH_MAX)
        return ENAMETOOLONG;
    memcpy(path + kept, target, (size_t)size);
    path[kept + (size_t)size] = '\0';
    return 0;
}

static int create_without_name(int folder, mode_t mode, int *fd)
{
    /* A kernel that does not know the flag sees only a folder opened for writing. */
    const int error = mmb_open_at(folder, ".", O_TMPFILE | O_RDWR, mode, fd);
    return error == EISDIR || error == EINVAL || error == ENOSYS ? EOPNOTSUPP : error;
}

static int create_with_name(int folder, mode_t mode, int *fd, mmb_temp_name *name)
{
    uint64_t random;
    if (getentropy(&random, sizeof random) != 0)
        return errno;
    (void)snprintf(name->text, sizeof name->text, ".mmbits-%016" PRIx64 ".tmp", random);
    const int error = mmb_open_at(folder, name->text, O_CREAT | O_EXCL | O_RDWR, mode, fd);
    if (error)
        name->text[0] = '\0';
    return error;
}

int mmb_create_temporary(int folder, mode_t mode, int *fd, mmb_temp_name *name)
{
    name->text[0] = '\0';
    *fd = -1;
    const int error = mmb_fd_has_path(folder) ? create_without_name(folder, mode, fd) : EOPNOTSUPP;
    return error == EOPNOTSUPP ? create_with_name(folder, mode, fd, name) : error;
}

int mmb_create_unnamed(int folder, mode_t mode, int *fd)
{
    int error = create_without_name(folder, mode, fd);
    if (error != EOPNOTSUPP)
        return error;
    mmb_temp_name name;
    error = create_with_name(folder, mode, fd, &name);
    if (!error)
        (void)unlinkat(folder, name.text, 0);
    return error;
}

int mmb_read_at(int fd, void *bytes, size_t size, uint64_t offset)
{
    for (size_t done = 0; done < size;) {
        const ssize_t got = TEMP_FAILURE_RETRY(
            pread(fd, (uint8_t *)bytes + done, size - done, (off_t)(offset + done)));
        if (got <= 0)
            return got < 0 ? errno : ENODATA;
        done += (size_t)got;
    }
    return 0;
}

int mmb_write_vectors_at(int fd, struct iovec *vectors, size_t count, uint64_t offset)
{
    while (count > 0) {
        const ssize_t written = TEMP_FAILURE_RETRY(pwritev(fd, vectors, (int)count, (off_t)offset));
        if (written < 0)
            return errno;

        size_t left = (size_t)written;
        offset += left;
        for (; count > 0 && left >= vectors->iov_len; vectors++, count--)
            left -= vectors->iov_len;
        if (count > 0) {
            vectors->iov_base = (uint8_t *)vectors->iov_base + left;
            vectors->iov_len -= left;
        }
    }
    return 0;
}

int mmb_write_at(int fd, const void *bytes, size_t size, uint64_t offset)
{
    struct iovec vector = {(void *)bytes, size};
    return mmb_write_vectors_at(fd, &vector, size > 0, offset);
}

int mmb_set_length(int fd, uint64_t length)
{
    return TEMP_FAILURE_RETRY(ftruncate(fd, (off_t)length)) != 0 ? errno : 0;
}

int mmb_sync_fd(int fd)
{
    return TEMP_FAILURE_RETRY(fsync(fd)) != 0 ? errno : 0;
}

void *mmb_pages_new(size_t size, mmb_page_size page_size)
{
    /* The kernel aligns a mapping for huge pages if its size is a multiple of one. */
    void *pages = mmap(NULL, mmb_round_up(size, MMB_HUGE_PAGE), PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (pages == MAP_FAILED)
        return NULL;
    /* Advice covers only `size`, so that a huge page never takes memory past it. */
    (void)madvise(pages, size, page_size == MMB_HUGE_PAGES ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
    return pages;
}

void mmb_pages_free(void *pages, size_t size)
{
    if (pages)
        (void)munmap(pages, mmb_round_up(size, MMB_HUGE_PAGE));
}

void *mmb_zeros_new(size_t size)
{
    return size < MMB_HUGE_PAGE ? calloc(size, 1) : mmb_pages_new(size, MMB_SMALL_PAGES);
}

void mmb_zeros_free(void *zeros, size_t size)
{
    if (size < MMB_HUGE_PAGE)
        free(zeros);
    else
        mmb_pages_free(zeros, size);
}
