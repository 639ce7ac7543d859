/* Where file systems differ. Unless noted, each call returns 0 or an errno. */
#ifndef MMB_CORE_FILESYSTEM_H
#define MMB_CORE_FILESYSTEM_H

#include <stdbool.h>
#include <stdint.h>

typedef struct mmb_filesystem {
    /* FUSE or a network's. Other mounts can have the same files, with other pages and locks. */
    bool is_remote;
    /* flock is a lock on all the file's bytes, and so meets the other kind. */
    bool flock_locks_bytes;
} mmb_filesystem;

int mmb_filesystem_of(int fd, mmb_filesystem *filesystem);

/* On tmpfs, even beneath an overlay, reading a hole through a mapping fills it. That takes room,
 * and raises SIGBUS if there is none. In doubt, this is true. */
bool mmb_reads_fill_holes(int fd);

/* Whether a call failed because the file system or the kernel has no such thing. */
bool mmb_is_unsupported(int error);

/* Some file systems cannot, and then there is nothing more to be done for a name. */
int mmb_sync_folder_fd(int folder);

/* Gives the bytes from `start` to `end` disk space, and makes the file that long if it is shorter.
 * Where the file system cannot, this writes zeros over each page of zeros, so nobody else may be
 * changing such a page. */
int mmb_allocate(int fd, uint64_t start, uint64_t end);

/* The first byte from `offset` on that is in no hole, or UINT64_MAX. A file system that does not
 * tell has no holes. */
int mmb_find_data(int fd, uint64_t offset, uint64_t *data);

#endif
