/* System calls, carried through interruptions and short transfers. Unless noted, each returns 0
 * or an errno, since only the caller can say what was being attempted. */
#ifndef MMB_CORE_SYSTEM_H
#define MMB_CORE_SYSTEM_H

#include "core/libc.h"

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>
#include <sys/uio.h>

/* The size of a huge page, and so the largest unit in which the kernel caches a file. */
#define MMB_HUGE_PAGE ((size_t)2 << 20)

/* The descriptor is close-on-exec, and -1 on failure. */
int mmb_open_at(int folder, const char *path, int flags, mode_t mode, int *fd);

/* Accepts -1, and leaves it behind. */
void mmb_close_fd(int *fd);

/* A name for an open file that holds whatever happens to its path. The kernel knows it only if
 * /proc is mounted, but mmb_open_to_read and mmb_fd_of_path always do. */
typedef struct mmb_fd_path {
    char text[32];
} mmb_fd_path;
mmb_fd_path mmb_path_of_fd(int fd);
bool mmb_fd_has_path(int fd);

/* The descriptor that such a name stands for, or -1. */
int mmb_fd_of_path(const char *path);

/* Never blocks. With no /proc, an open file's name gives a duplicate of its descriptor. */
int mmb_open_to_read(int folder, const char *path, int *fd);

/* Replaces a path that is a symbolic link with that of its target, which need not exist. Otherwise
 * *followed is false. */
int mmb_follow_link(int folder, char path[PATH_MAX], bool *followed);
#define MMB_MOST_LINKS 40

/* Makes a file with no name, which vanishes with the process. Where the file system has no such
 * thing, or there is no /proc to name it through later, the file gets a random name, stored in
 * `name`; otherwise that is left empty. */
typedef struct mmb_temp_name {
    char text[48];
} mmb_temp_name;
int mmb_create_temporary(int folder, mode_t mode, int *fd, mmb_temp_name *name);
/* For a file that will never need a name: any random one is removed at once. */
int mmb_create_unnamed(int folder, mode_t mode, int *fd);

/* Reaching the end of the file first is ENODATA. */
int mmb_read_at(int fd, void *bytes, size_t size, uint64_t offset);
int mmb_write_at(int fd, const void *bytes, size_t size, uint64_t offset);
/* Changes the vectors as it goes. */
int mmb_write_vectors_at(int fd, struct iovec *vectors, size_t count, uint64_t offset);

int mmb_set_length(int fd, uint64_t length);
int mmb_sync_fd(int fd);

/* Zeroed memory that costs nothing until touched, and goes back to the system when freed. NULL on
 * failure. Huge pages suit memory that is filled densely. */
typedef enum mmb_page_size {
    MMB_SMALL_PAGES,
    MMB_HUGE_PAGES
} mmb_page_size;
void *mmb_pages_new(size_t size, mmb_page_size page_size);
/* Accepts NULL. */
void mmb_pages_free(void *pages, size_t size);

/* Zeroed memory that may be small, or vast and mostly unused. calloc would clear all of a vast
 * block that it had used before. NULL on failure. */
void *mmb_zeros_new(size_t size);
void mmb_zeros_free(void *zeros, size_t size);

#endif
