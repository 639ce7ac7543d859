#include "clock.h"

#include <stdatomic.h>
#include <time.h>

enum {
    TICK_MILLISECONDS = 3
};

unsigned current_quarter;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names. */
__typeof__(clock_gettime) __real_clock_gettime, __wrap_clock_gettime;

int __wrap_clock_gettime(clockid_t clock, struct timespec *now)
{
    static atomic_long coarse;
    if (clock != CLOCK_MONOTONIC_COARSE && clock != CLOCK_REALTIME)
        return __real_clock_gettime(clock, now);
    const long milliseconds = clock == CLOCK_REALTIME
                                  ? (long)current_quarter * QUARTER_MILLISECONDS
                                  : atomic_fetch_add(&coarse, TICK_MILLISECONDS);
    *now = (struct timespec){milliseconds / 1000, milliseconds % 1000 * 1000000};
    return 0;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
