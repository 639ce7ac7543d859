#include "ring/shards.h"

#include "input/source.h"
#include "output/message.h"
#include "process/process.h"
#include "ring/rings.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <linux/openat2.h>
#include <mmbits/build.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define ALL_BUFFERS_SIZE ((size_t)64 << 20)
#define LARGEST_BUFFER ((size_t)128 << 10)
#define STAGING_NAME "/.mmbits-partial-XXXXXX"
#define DRAFT_NAME "/shards"

struct shards {
    const char *path; /* As it was given. */
    const mmb_ring *ring;
    uint32_t count;

    char target[PATH_MAX];
    bool replaces;
    mode_t file_mode;

    /* The draft has the access that it will end with, so it is made inside a private folder.
     * Each name is empty unless it is ours to remove. */
    char staging[PATH_MAX + sizeof STAGING_NAME];
    char draft[PATH_MAX + sizeof STAGING_NAME + sizeof DRAFT_NAME];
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

/* A link in /proc leads to an open folder, which its text may not name. */
static bool has_magic_link(const char *path)
{
    struct open_how how = {.flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_NO_MAGICLINKS};
    const int fd = (int)syscall(SYS_openat2, AT_FDCWD, path, &how, sizeof how);

    if (fd >= 0)
        close(fd);
    return fd < 0 && errno == ELOOP && access(path, F_OK) == 0;
}

static bool choose_target(struct shards *shards)
{
    struct stat status;
    struct statx folder;
    struct statx current;

    if (lstat(shards->path, &status) != 0) {
        if (errno != ENOENT)
            return complain_of_folder(shards, "use it as a folder");
        snprintf(shards->target, sizeof shards->target, "%s", shards->path);
        return true;
    }

    /* The draft will take the folder's place. That fails for a mount point, and would leave a shell
     * in a folder that is gone. */
    if (has_magic_link(shards->path))
        return complain("%s: stands for an open file; name a folder", shards->path);
    if (!realpath(shards->path, shards->target) ||
        statx(AT_FDCWD, shards->target, 0, STATX_INO, &folder) != 0 ||
        statx(AT_FDCWD, "", AT_EMPTY_PATH, STATX_INO, &current) != 0)
        return complain_of_folder(shards, "use it as a folder");
    bool is_current = folder.stx_ino == current.stx_ino &&
                      folder.stx_dev_major == current.stx_dev_major &&
                      folder.stx_dev_minor == current.stx_dev_minor;
    if (is_current || (folder.stx_attributes & STATX_ATTR_MOUNT_ROOT))
        return complain("%s: is %s; name a new folder inside it", shards->path,
                        is_current ? "the current folder" : "a mount point");
    shards->replaces = true;

    DIR *entries = opendir(shards->target);
    bool empty = true;
    if (!entries)
        return complain_of_folder(shards, "use it as a folder");
    for (const struct dirent *entry; empty && (entry = readdir(entries));)
        empty = strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0;
    closedir(entries);
    return empty || complain_of_content(shards);
}

static bool make_draft(struct shards *shards)
{
    char copy[PATH_MAX];
    mmb_error error;

    memcpy(copy, shards->target, sizeof copy);
    snprintf(shards->staging, sizeof shards->staging, "%s" STAGING_NAME, dirname(copy));
    if (!mkdtemp(shards->staging)) {
        shards->staging[0] = '\0';
        return complain_of_folder(shards, "make the folder");
    }
    snprintf(shards->draft, sizeof shards->draft, "%s" DRAFT_NAME, shards->staging);
    if (mkdir(shards->draft, ACCESSPERMS) == 0)
        shards->draft_fd = open(shards->draft, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (shards->draft_fd < 0)
        return complain_of_folder(shards, "make the folder");

    /* Before there are files, which take their group and ACL from the folder. */
    return !shards->replaces ||
           mmb_copy_access(shards->draft_fd, shards->target, &error) == MMB_OK ||
           complain_of(&error);
}

static bool write_file(const struct shards *shards, uint32_t node, int flags, const char *data,
                       size_t size)
{
    const char *name = mmb_ring_node(shards->ring, node).name;
    int fd =
        openat(shards->draft_fd, name, O_WRONLY | O_APPEND | O_CLOEXEC | flags, shards->file_mode);
    int error = fd >= 0 && write_all(fd, data, size) ? 0 : errno;

    if (fd >= 0 && close(fd) != 0 && !error)
        error = errno;
    return !error || complain("%s/%s: cannot write: %s", shards->path, name, strerror(error));
}

/* The first file shows which mode, in this folder, is as private as the inputs. */
static bool make_files(struct shards *shards, struct words inputs)
{
    const char *name = mmb_ring_node(shards->ring, 0).name;
    const int fd = openat(shards->draft_fd, name, O_WRONLY | O_CREAT | O_CLOEXEC, DEFFILEMODE);
    struct stat file = {0};
    mmb_error error;
    bool made = true;

    if (fd < 0)
        return complain_of_folder(shards, "write");
    for (size_t i = 0; made && i < inputs.count; i++)
        made = mmb_limit_access(fd, source_path(inputs.items[i]), &error) == MMB_OK ||
               complain_of(&error);
    made = made && (fstat(fd, &file) == 0 || complain_of_folder(shards, "write"));
    shards->file_mode = file.st_mode & DEFFILEMODE;
    close(fd);

    /* O_EXCL keeps two nodes from sharing a file where names ignore case. */
    for (uint32_t node = 1; made && node < shards->count; node++)
        made = write_file(shards, node, O_CREAT | O_EXCL, NULL, 0);
    return made;
}

struct shards *shards_begin(const char *path, const mmb_ring *ring, struct words inputs)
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
    else if (choose_target(shards) && make_draft(shards) && make_files(shards, inputs))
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
    if (syncfs(shards->draft_fd) != 0)
        return complain_of_folder(shards, "write");
    /* This replaces only an empty folder, so files that came meanwhile are safe. */
    if (rename(shards->draft, shards->target) != 0)
        return errno == ENOTEMPTY ? complain_of_content(shards)
                                  : complain_of_folder(shards, "make the folder");
    shards->draft[0] = '\0';
    return true;
}

void shards_end(struct shards *shards)
{
    if (!shards)
        return;
    if (shards->draft[0]) {
        for (uint32_t node = 0; node < shards->count; node++)
            unlinkat(shards->draft_fd, mmb_ring_node(shards->ring, node).name, 0);
        rmdir(shards->draft);
    }
    if (shards->staging[0])
        rmdir(shards->staging);
    if (shards->draft_fd >= 0)
        close(shards->draft_fd);
    free(shards->buffers);
    free(shards);
}
