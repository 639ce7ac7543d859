#include "clock.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>
#include <time.h>

static atomic_bool is_set;
static _Atomic int64_t set_time;
static _Thread_local unsigned readings_until_pause;
static _Thread_local void (*work_in_pause)(void);

void set_clock(int64_t milliseconds)
{
    set_time = milliseconds;
    is_set = true;
}

void step_clock(int64_t milliseconds)
{
    set_time += milliseconds;
}

int64_t clock_now(void)
{
    return set_time;
}

void pause_at_clock_reading(unsigned nth, void (*work)(void))
{
    readings_until_pause = nth;
    work_in_pause = work;
}

/* Through libc, since each change of a set reads a clock, and a system call would slow them all. */
static int read_system_clock(clockid_t clock, struct timespec *now)
{
    static void *_Atomic found;
    void *symbol = found;
    if (!symbol)
        found = symbol = dlsym(RTLD_NEXT, "clock_gettime");
    int (*read_clock)(clockid_t, struct timespec *);
    memcpy(&read_clock, &symbol, sizeof read_clock);
    return read_clock(clock, now);
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's are reserved. */
int clock_gettime(clockid_t clock, struct timespec *now)
{
    if (clock != CLOCK_REALTIME || !is_set)
        return read_system_clock(clock, now);
    if (readings_until_pause > 0 && --readings_until_pause == 0)
        work_in_pause();
    const int64_t milliseconds = set_time;
    *now = (struct timespec){milliseconds / 1000, milliseconds % 1000 * 1000000};
    return 0;
}
