#include "ring/shards.h"

#include "message.h"
#include "process.h"
#include "ring/rings.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#define ALL_BUFFERS_SIZE ((size_t)64 << 20)
#define LARGEST_BUFFER ((size_t)128 << 10)
#define DRAFT_NAME "/.mmbits-partial-XXXXXX"

struct shards {
    const char *path; /* As it was given. */
    const mmb_ring *ring;
    uint32_t count;

    char target[PATH_MAX];
    mode_t mode;
    char draft[PATH_MAX + sizeof DRAFT_NAME];
    bool has_draft;
    int draft_fd;

    size_t buffer_size;
    char *buffers;
    size_t filled[];
};

static bool complain_of_folder(const struct shards *shards, const char *doing)
{
    return complain("%s: cannot %s: %s", shards->path, doing, strerror(errno));
}

static bool complain_of_content(const struct shards *shards)
{
    return complain("%s: is not empty, and split never replaces or joins other files; remove it, "
                    "or name a new folder",
                    shards->path);
}

static bool check_empty(const struct shards *shards)
{
    DIR *folder = opendir(shards->target);
    bool empty = true;

    if (!folder)
        return complain_of_folder(shards, "use it as a folder");
    for (const struct dirent *entry; empty && (entry = readdir(folder));)
        empty = strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0;
    closedir(folder);
    return empty || complain_of_content(shards);
}

/* The draft will take the folder's place. That fails for a mount point, and would leave a shell in
 * a folder that is gone. */
static bool adopt_folder(struct shards *shards)
{
    struct statx folder;
    struct statx current;

    if (!realpath(shards->path, shards->target) ||
        statx(AT_FDCWD, shards->target, 0, STATX_MODE | STATX_INO, &folder) != 0 ||
        statx(AT_FDCWD, "", AT_EMPTY_PATH, STATX_INO, &current) != 0)
        return complain_of_folder(shards, "use it as a folder");
    bool is_current = folder.stx_ino == current.stx_ino &&
                      folder.stx_dev_major == current.stx_dev_major &&
                      folder.stx_dev_minor == current.stx_dev_minor;
    if (is_current || (folder.stx_attributes & STATX_ATTR_MOUNT_ROOT))
        return complain("%s: is %s; name a new folder inside it", shards->path,
                        is_current ? "the current folder" : "a mount point");
    shards->mode = folder.stx_mode & ALLPERMS;
    return check_empty(shards);
}

static bool choose_target(struct shards *shards)
{
    struct stat status;

    if (lstat(shards->path, &status) == 0)
        return adopt_folder(shards);
    if (errno != ENOENT)
        return complain_of_folder(shards, "use it as a folder");

    const mode_t mask = umask(0);
    umask(mask);
    shards->mode = ACCESSPERMS & ~mask;
    snprintf(shards->target, sizeof shards->target, "%s", shards->path);
    return true;
}

static bool make_draft(struct shards *shards)
{
    char copy[PATH_MAX];

    memcpy(copy, shards->target, sizeof copy);
    snprintf(shards->draft, sizeof shards->draft, "%s" DRAFT_NAME, dirname(copy));
    shards->has_draft = mkdtemp(shards->draft);
    if (shards->has_draft)
        shards->draft_fd = open(shards->draft, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return shards->draft_fd >= 0 || complain_of_folder(shards, "make the folder");
}

static bool write_file(const struct shards *shards, uint32_t node, int flags, const char *data,
                       size_t size)
{
    const char *name = mmb_ring_node(shards->ring, node).name;
    int fd = openat(shards->draft_fd, name, O_WRONLY | O_APPEND | O_CLOEXEC | flags, DEFFILEMODE);
    int error = fd >= 0 && write_all(fd, data, size) ? 0 : errno;

    if (fd >= 0 && close(fd) != 0 && !error)
        error = errno;
    return !error || complain("%s/%s: cannot write: %s", shards->path, name, strerror(error));
}

/* O_EXCL keeps two nodes from sharing a file where names ignore case. */
static bool make_files(const struct shards *shards)
{
    for (uint32_t node = 0; node < shards->count; node++)
        if (!write_file(shards, node, O_CREAT | O_EXCL, NULL, 0))
            return false;
    return true;
}

struct shards *shards_begin(const char *path, const mmb_ring *ring)
{
    const uint32_t count = ring_info_of(ring).node_count;
    struct shards *shards = calloc(1, sizeof *shards + count * sizeof *shards->filled);

    if (!shards) {
        complain("out of memory");
        return NULL;
    }
    shards->path = path;
    shards->ring = ring;
    shards->count = count;
    shards->draft_fd = -1;
    shards->buffer_size = MIN(ALL_BUFFERS_SIZE / count, LARGEST_BUFFER);
    shards->buffers = malloc(count * shards->buffer_size);
    if (!shards->buffers)
        complain("out of memory");
    else if (choose_target(shards) && make_draft(shards) && make_files(shards))
        return shards;
    shards_end(shards);
    return NULL;
}

static char *buffer_of(const struct shards *shards, uint32_t node)
{
    return shards->buffers + node * shards->buffer_size;
}

static bool flush(struct shards *shards, uint32_t node)
{
    const size_t size = shards->filled[node];
    shards->filled[node] = 0;
    return !size || write_file(shards, node, 0, buffer_of(shards, node), size);
}

bool shards_append(struct shards *shards, uint32_t node, const void *data, size_t size)
{
    if (size > shards->buffer_size - shards->filled[node] && !flush(shards, node))
        return false;
    if (size > shards->buffer_size)
        return write_file(shards, node, 0, data, size);
    memcpy(buffer_of(shards, node) + shards->filled[node], data, size);
    shards->filled[node] += size;
    return true;
}

bool shards_publish(struct shards *shards)
{
    for (uint32_t node = 0; node < shards->count; node++)
        if (!flush(shards, node))
            return false;

    /* Sync before renaming, or a crash could publish short files. One call serves them all. */
    if (fchmod(shards->draft_fd, shards->mode) != 0 || syncfs(shards->draft_fd) != 0)
        return complain_of_folder(shards, "write");
    /* This replaces only an empty folder, so files that came meanwhile are safe. */
    if (rename(shards->draft, shards->target) != 0)
        return errno == ENOTEMPTY ? complain_of_content(shards)
                                  : complain_of_folder(shards, "make the folder");
    shards->has_draft = false;
    return true;
}

void shards_end(struct shards *shards)
{
    if (!shards)
        return;
    if (shards->has_draft) {
        for (uint32_t node = 0; node < shards->count; node++)
            unlinkat(shards->draft_fd, mmb_ring_node(shards->ring, node).name, 0);
        rmdir(shards->draft);
    }
    if (shards->draft_fd >= 0)
        close(shards->draft_fd);
    free(shards->buffers);
    free(shards);
}
