#include "disk.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* NULL if there is none. The model keeps each file open, so no inode number is used twice. */
static struct disk_file *file_at(struct disk *disk, const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return NULL;
    for (size_t i = 0; i < disk->file_count; i++)
        if (disk->files[i].inode == status.st_ino)
            return &disk->files[i];

    REQUIRE(disk->file_count < MOST_FILES, "too many files for the model");
    struct disk_file *file = &disk->files[disk->file_count++];
    file->inode = status.st_ino;
    file->fd = open(path, O_RDONLY);
    file->versions[0] = image_new(0);
    file->version_count = 1;
    return file;
}

static bool observe_file(struct disk_file *file)
{
    const struct image now = image_of_fd(file->fd);
    if (same_image(now, file->versions[file->version_count - 1])) {
        free(now.bytes);
        return false;
    }
    REQUIRE(file->version_count < MOST_VERSIONS, "too many snapshots for the model");
    file->versions[file->version_count++] = now;
    return true;
}

static void sync_file(struct disk_file *file)
{
    observe_file(file);
    for (size_t i = 0; i + 1 < file->version_count; i++)
        free(file->versions[i].bytes);
    file->versions[0] = file->versions[file->version_count - 1];
    file->version_count = 1;
}

struct disk *disk_new(const char *path)
{
    struct disk *disk = calloc(1, sizeof *disk);
    REQUIRE(disk, "out of memory");
    disk->path = path;
    disk->names[disk->name_count++] = file_at(disk, path);
    if (disk->names[0])
        sync_file(disk->names[0]);
    return disk;
}

void disk_free(struct disk *disk)
{
    for (struct disk_file *file = disk->files; file < disk->files + disk->file_count; file++) {
        for (size_t i = 0; i < file->version_count; i++)
            free(file->versions[i].bytes);
        close(file->fd);
    }
    free(disk);
}

bool disk_observe(struct disk *disk)
{
    struct disk_file *file = file_at(disk, disk->path);
    const bool renamed = file != disk->names[disk->name_count - 1];
    if (renamed) {
        REQUIRE(disk->name_count < MOST_FILES, "too many renames for the model");
        disk->names[disk->name_count++] = file;
    }
    return (file && observe_file(file)) || renamed;
}

bool is_folder(int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 && S_ISDIR(status.st_mode);
}

void disk_sync(struct disk *disk, int fd)
{
    if (is_folder(fd)) {
        disk->names[0] = file_at(disk, disk->path);
        disk->name_count = 1;
        return;
    }
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    struct disk_file *file = file_at(disk, path);
    REQUIRE(file, "a sync of descriptor %d, which is not open", fd);
    sync_file(file);
}

/* The oldest and the newest disagree the most, so they get most of the chances. */
static struct image any_version(const struct disk_file *file)
{
    const size_t choices[] = {0, file->version_count - 1, random_below(file->version_count)};
    return file->versions[choices[random_below(COUNT_OF(choices))]];
}

struct image disk_crash(const struct disk *disk, ino_t *inode)
{
    const struct disk_file *file = disk->names[random_below(disk->name_count)];
    *inode = file ? file->inode : 0;
    if (!file)
        return (struct image){NULL, 0};

    const struct image image = image_new(any_version(file).size);
    for (size_t at = 0; at < image.size; at += SECTOR)
        copy_sector(image, any_version(file), at);
    return image;
}
