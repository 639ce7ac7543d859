#include "store/wait.h"

#include "core/bytes.h"
#include "core/error.h"

#include <stdio.h>

enum {
    FIRST_SLEEP_NANOSECONDS = 16000,
    MOST_DOUBLINGS = 7,
    ASK_EVERY_MILLISECONDS = 100,
};

static _Thread_local char cause[128];

const char *mmb_wait_cause(void)
{
    return cause;
}

static void put_cause(const char *reason, pid_t holder)
{
    if (holder > 0)
        (void)snprintf(cause, sizeof cause, "%s (process %d)", reason, (int)holder);
    else
        (void)snprintf(cause, sizeof cause, "%s", reason);
}

mmb_status mmb_keep_waiting(mmb_waiter *waiter, const char *reason, pid_t holder, mmb_error *err)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    const int64_t now = time.tv_sec * 1000 + time.tv_nsec / 1000000;
    if (waiter->rounds == 0)
        waiter->started = waiter->last_asked = now;
    waiter->rounds = (unsigned)mmb_min(waiter->rounds + 1, 1 + MOST_DOUBLINGS);

    const mmb_wait *wait = &waiter->wait;
    bool go_on = now - waiter->started < wait->milliseconds;
    if (go_on && wait->keep_waiting && now - waiter->last_asked >= ASK_EVERY_MILLISECONDS) {
        waiter->last_asked = now;
        put_cause(reason, holder);
        go_on = wait->keep_waiting(wait->context, waiter->path, now - waiter->started);
    }
    if (go_on)
        return MMB_OK;
    put_cause(reason, holder);
    return MMB_FAIL(err, MMB_ERR_BUSY, "%s: busy: %s", waiter->path, cause);
}

/* Waits for file locks poll: a blocking one can only be given a time limit by a signal, and signals
 * belong to the program. */
mmb_status mmb_back_off(mmb_waiter *waiter, const char *reason, pid_t holder, mmb_error *err)
{
    MMB_TRY(mmb_keep_waiting(waiter, reason, holder, err));
    const long nanoseconds = (long)FIRST_SLEEP_NANOSECONDS << (waiter->rounds - 1);
    (void)nanosleep(&(struct timespec){.tv_nsec = nanoseconds}, NULL);
    return MMB_OK;
}
