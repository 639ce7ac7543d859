/* The file locks that processes share a file by. The kernel drops one when its process dies, so
 * none is ever stale. */
#ifndef MMB_STORE_LOCK_H
#define MMB_STORE_LOCK_H

#include "store/wait.h"

typedef enum mmb_lock_kind {
    MMB_LOCK_EXCLUSIVE, /* To join or leave a set's writers, or to change a ring. */
    MMB_LOCK_SHARED,    /* Keeps out those. */
    MMB_LOCK_WRITER,    /* Says that a writer is alive. Many can hold it. */
    MMB_LOCK_REPLACE,   /* To put another file in this one's place. */
    MMB_LOCK_PAUSE,     /* Tells writers to change no cell. Many can hold it. */
} mmb_lock_kind;

/* A descriptor that exists only to hold locks. A lock belongs to an open file description, which a
 * mapping keeps alive and a forked child shares; this one is never mapped, and a child closes it.
 * It must not move while open. A zeroed one is closed. */
typedef struct mmb_locks {
    bool open;
    bool is_duplicate; /* With no /proc, a file that has lost its name cannot be opened again. */
    int fd;
    const char *path; /* Borrowed, for messages. */
    struct mmb_locks *previous;
    struct mmb_locks *next;
} mmb_locks;

/* Opens the same file as `fd`, which with no /proc is looked for as `name` in `folder`. Only
 * MMB_LOCK_EXCLUSIVE needs `writable`, and only that can fail with MMB_ERR_REPLACED. */
mmb_status mmb_locks_open(mmb_locks *locks, int fd, int folder, const char *name, bool writable,
                          const char *path, mmb_error *err);

/* Drops every lock. */
void mmb_locks_close(mmb_locks *locks);

mmb_status mmb_lock_try(mmb_locks *locks, mmb_lock_kind kind, bool *taken, mmb_error *err);
mmb_status mmb_lock_take(mmb_locks *locks, mmb_lock_kind kind, mmb_waiter *waiter, mmb_error *err);
mmb_status mmb_lock_drop(mmb_locks *locks, mmb_lock_kind kind, mmb_error *err);

/* Takes MMB_LOCK_SHARED at a moment when the file has no writers. */
mmb_status mmb_lock_out_writers(mmb_locks *locks, mmb_waiter *waiter, mmb_error *err);

/* Drops all but the flock of MMB_LOCK_REPLACE, and is safe while other threads use the descriptor.
 */
void mmb_locks_drop_all(const mmb_locks *locks);

/* The questions below are about descriptions other than that of `fd`. */

/* For MMB_LOCK_EXCLUSIVE or MMB_LOCK_WRITER. */
mmb_status mmb_lock_is_held(int fd, mmb_lock_kind kind, const char *path, bool *held,
                            mmb_error *err);

/* The process id of a holder, in its own PID namespace. It is 0 if there is none, and also for one
 * that does not give its id, as only those of MMB_LOCK_PAUSE must. */
mmb_status mmb_lock_holder(int fd, mmb_lock_kind kind, const char *path, pid_t *holder,
                           mmb_error *err);

/* A slot is a number that names one writer for as long as it lives. */
#define MMB_FIRST_SLOT 8U
#define MMB_LAST_SLOT 0x7FFFFFFFU

mmb_status mmb_slot_take(mmb_locks *locks, uint32_t slot, mmb_error *err);

/* *holder is 0 if the slot is free. */
mmb_status mmb_slot_holder(int fd, uint32_t slot, const char *path, pid_t *holder, mmb_error *err);

#endif
