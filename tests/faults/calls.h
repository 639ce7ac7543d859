/* Stands between the library and the system. The linker's --wrap sends here every call that can
 * fail, so the library under test is the one that ships. */
#ifndef FAULTS_CALLS_H
#define FAULTS_CALLS_H

#include <stdbool.h>
#include <sys/types.h>

/* What becomes of a call: one of these, or an errno to fail with. */
enum {
    CALL_PROCEEDS = 0,
    CALL_IS_SHORT = -1, /* It reads or writes only half. */
};

struct call {
    const char *name;
    int fd;            /* Or -1. */
    const int *faults; /* What could plausibly become of it, ending with 0. */
};

bool is_call(const struct call *call, const char *name);

/* A large file takes several such calls for each chunk. */
bool only_reads(const struct call *call);

/* Runs before each call but its own, on one thread at a time. */
typedef int call_hook(const struct call *call);

/* Returns the hook that it replaces. Either may be NULL. */
call_hook *calls_set_hook(call_hook *hook);

/* For a hook: runs something whose calls come to the hook in turn, as another process's would. */
void calls_interleave(void (*run)(void *context), void *context);

/* Each number has a boot id of its own. */
extern unsigned calls_boot;

/* Shows one file under another's inode number, as if it were that file in a later boot. */
extern struct calls_disguise {
    ino_t real;
    ino_t shown;
} calls_disguise;

/* Added to the time of day, to make files look old. */
extern time_t calls_seconds_ahead;

/* Acts as a file system that lacks O_TMPFILE. */
extern bool calls_refuse_unnamed_files;

/* From now on, acts as a system that cannot be had here:
 * - "nfs" has no O_TMPFILE, RENAME_NOREPLACE, fallocate, ACLs or birth times, and an exclusive
 *   flock needs a writable descriptor.
 * - "bare" is FUSE with none of those, and no flock, links, SEEK_DATA or syncing of folders.
 * - "no-proc" has no /proc. */
void calls_act_as(const char *system);

struct holdings {
    long blocks;
    long mapped_bytes;
    long descriptors;
};

struct holdings calls_holdings(void);

#endif
