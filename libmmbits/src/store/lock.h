/* The locks that processes share a file by, and waiting for them. The kernel drops a lock when its
 * process dies, so none is ever stale. */
#ifndef MMB_STORE_LOCK_H
#define MMB_STORE_LOCK_H

#include <mmbits/base.h>

typedef enum mmb_lock_kind {
    MMB_LOCK_TURN,     /* To change the file. Excludes the next. */
    MMB_LOCK_STILL,    /* The turn, shared: nothing changes while anyone holds it. */
    MMB_LOCK_WRITER,   /* Shared. Says that a writer is alive. */
    MMB_LOCK_REPLACER, /* To put another file in this one's place. */
} mmb_lock_kind;

/* A descriptor that exists only to hold locks. A lock belongs to an open file description, which a
 * mapping keeps alive and a forked child shares; this one is never mapped, and a child closes it.
 * It must not move while open. A zeroed one is closed. */
typedef struct mmb_locks {
    bool open;
    int fd;
    const char *path; /* Borrowed, for messages. */
    struct mmb_locks *previous;
    struct mmb_locks *next;
} mmb_locks;

/* Opens the same file as `fd`. Only MMB_LOCK_TURN needs `writable`. */
mmb_status mmb_locks_open(mmb_locks *locks, int fd, bool writable, const char *path,
                          mmb_error *err);

/* Drops every lock. */
void mmb_locks_close(mmb_locks *locks);

mmb_status mmb_lock_try(mmb_locks *locks, mmb_lock_kind kind, bool *taken, mmb_error *err);
mmb_status mmb_lock_drop(mmb_locks *locks, mmb_lock_kind kind, mmb_error *err);

/* Whether a description other than `fd` holds MMB_LOCK_TURN or MMB_LOCK_WRITER. */
mmb_status mmb_lock_is_held(int fd, mmb_lock_kind kind, const char *path, bool *held,
                            mmb_error *err);

/* How long a job that makes a whole file waits, by default. */
#define MMB_OFFLINE_WAIT_MILLISECONDS 10000

/* One wait, which may span several locks. */
typedef struct mmb_waiter {
    mmb_wait wait;
    const char *path;
    unsigned pauses;
    int64_t started;
    int64_t last_asked;
} mmb_waiter;

mmb_waiter mmb_waiter_for(mmb_wait wait, int64_t default_milliseconds, const char *path);

/* Sleeps a little, or fails with MMB_ERR_BUSY and `reason` if the wait is over. */
mmb_status mmb_pause(mmb_waiter *waiter, const char *reason, mmb_error *err);

mmb_status mmb_lock_take(mmb_locks *locks, mmb_lock_kind kind, mmb_waiter *waiter, mmb_error *err);

#endif
