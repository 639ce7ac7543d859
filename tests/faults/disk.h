/* A model of what a disk may hold at one path. It promises only what fsync does: each sector and
 * the length of a file, and the file that the path names, may be as at the last sync or as at any
 * moment since. */
#ifndef FAULTS_DISK_H
#define FAULTS_DISK_H

#include "support.h"

#include <sys/types.h>

enum {
    MOST_VERSIONS = 256,
    MOST_FILES = 64,
};

struct disk_file {
    ino_t inode;
    int fd;
    struct image versions[MOST_VERSIONS]; /* The first is durable. */
    size_t version_count;
};

struct disk {
    const char *path;
    struct disk_file files[MOST_FILES];
    size_t file_count;
    struct disk_file *names[MOST_FILES]; /* The first is durable. NULL: no file. */
    size_t name_count;
};

/* Whatever is at the path now is durable. */
struct disk *disk_new(const char *path);
void disk_free(struct disk *disk);

/* Takes a snapshot, and returns whether it differs from the last. */
bool disk_observe(struct disk *disk);

/* Of a file, or of the path's folder. */
void disk_sync(struct disk *disk, int fd);
bool is_folder(int fd);

/* One thing that a power loss now could leave. Its bytes are NULL if that is no file. */
struct image disk_crash(const struct disk *disk, ino_t *inode);

#endif
