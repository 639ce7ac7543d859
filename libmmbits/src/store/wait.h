/* Waiting for another process, for as long as the caller allows. */
#ifndef MMB_STORE_WAIT_H
#define MMB_STORE_WAIT_H

#include <mmbits/base.h>

#include <sys/types.h>
#include <time.h>

/* How long a job that makes a whole file waits, by default. */
#define MMB_OFFLINE_WAIT_MILLISECONDS 10000

/* In place of a process id: somebody holds the lock, but not in a way that says who. */
#define MMB_UNKNOWN_HOLDER (-1)

/* One wait, which may span several locks. */
typedef struct mmb_waiter {
    mmb_wait wait;
    const char *path;
    unsigned rounds;
    int64_t started;
    int64_t last_asked;
} mmb_waiter;

static inline mmb_waiter mmb_waiter_for(mmb_wait wait, int64_t default_milliseconds,
                                        const char *path)
{
    if (wait.milliseconds == 0)
        wait.milliseconds = default_milliseconds;
    return (mmb_waiter){.wait = wait, .path = path};
}

/* Fails with MMB_ERR_BUSY, `reason` and the holder, if that is known, once the wait is over. It may
 * run the caller's callback, which may call the library, so hold no mutex and no stripe. */
mmb_status mmb_keep_waiting(mmb_waiter *waiter, const char *reason, pid_t holder, mmb_error *err);

/* The same, and then it sleeps a little. */
mmb_status mmb_back_off(mmb_waiter *waiter, const char *reason, pid_t holder, mmb_error *err);

/* In nanoseconds. It costs no system call, and ticks at the same moment for every process. */
static inline int64_t mmb_coarse_clock(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

#endif
