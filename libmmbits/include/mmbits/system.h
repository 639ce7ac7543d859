/* The library's own dealings with the system, for a program that should behave as it does. */
#ifndef MMBITS_SYSTEM_H
#define MMBITS_SYSTEM_H

#include <mmbits/base.h>

/* The CPUs on which the calling thread may run, or its cgroup's quota, rounded up, if that is less.
 * At least 1. */
MMB_API unsigned mmb_cpu_count(void);

/* The machine's memory in bytes, or the cgroup's limit if that is less. */
MMB_API uint64_t mmb_memory_size(void);

/* The budget of a build or counter whose `memory` is `wanted`. Zero stands for 1 GiB, or half of
 * mmb_memory_size() if that is less. Under `ulimit -v` or `-d`, that is cut to a quarter of what is
 * left, and any other budget to a half. None of these takes it below 32 MiB. */
MMB_API uint64_t mmb_memory_budget(uint64_t wanted);

/* On FUSE or a network file system, a writer cannot tell whether one that came through another
 * mount or machine is still alive, so it fails with MMB_ERR_ABANDONED. This call says that there is
 * none, and the next writer then recovers the file. If there was one, keys can be lost. */
MMB_API mmb_status mmb_mark_abandoned(const char *path, mmb_error *err);

/* $TMPDIR, or else /var/tmp, which unlike /tmp is never held in memory. The string is valid until
 * the environment changes. */
MMB_API const char *mmb_temp_dir(void);

/* Makes an empty file in `folder`, or in mmb_temp_dir() if that is NULL. The file has no name, so
 * it vanishes when it is closed, even by a kill. *fd is open for reading and writing, and is
 * close-on-exec. On failure, it is -1. */
MMB_API mmb_status mmb_temp_file(const char *folder, int *fd, mmb_error *err);

/* Makes untrusted bytes safe to print on one line, as in mmb_error.message, whatever the locale.
 * UTF-8 is copied, and a tab becomes \t. Each byte of another control character, of a line or
 * paragraph separator, or of malformed UTF-8 becomes \xNN. A backslash is copied too, so escaping
 * twice changes nothing, and the result is not for parsing.
 *
 * Unless `capacity` is 0, `out` ends with a NUL. It may be cut short, between characters or
 * escapes, if `capacity` is below 4 * size + 1. */
MMB_API void mmb_escape(char *out, size_t capacity, const void *bytes, size_t size);

#endif
