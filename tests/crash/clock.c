#include "clock.h"

#include "support.h"

#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

/* A time of 0 is none. */
static struct {
    bool forgets;
    _Atomic int64_t now;
    _Atomic int64_t limit;
    _Atomic int64_t first_adding[MOST_BATCHES];
    _Atomic int64_t last_added[MOST_BATCHES];
} * shared;

__attribute__((constructor)) static void share_clock(void)
{
    shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    EXPECT(shared != MAP_FAILED, "cannot map the clock");
    reset_clock(false);
}

/* Relaxed, or ThreadSanitizer would take the clock to order the library's threads. */
static int64_t now(void)
{
    return atomic_load_explicit(&shared->now, memory_order_relaxed);
}

void reset_clock(bool forgets)
{
    memset(shared, 0, sizeof *shared);
    shared->forgets = forgets;
    shared->now = BATCH_MILLISECONDS;
    release_clock();
}

void tick(void)
{
    if (now() < atomic_load_explicit(&shared->limit, memory_order_relaxed))
        atomic_fetch_add_explicit(&shared->now, BATCH_MILLISECONDS, memory_order_relaxed);
}

void limit_clock(unsigned ticks)
{
    shared->limit = now() + ticks * BATCH_MILLISECONDS;
}

void release_clock(void)
{
    shared->limit = INT64_MAX;
}

void note_adding(unsigned index)
{
    atomic_compare_exchange_strong(&shared->first_adding[index], &(int64_t){0}, now());
}

void note_added(unsigned index)
{
    shared->last_added[index] = now();
}

bool is_within_window(unsigned index)
{
    return !shared->forgets || now() <= shared->first_adding[index] + WINDOW_MILLISECONDS;
}

bool is_forgotten(unsigned index)
{
    const int64_t added = shared->last_added[index];
    return shared->forgets && added != 0 && now() >= added + WINDOW_MILLISECONDS * 5 / 4;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names. */
__typeof__(clock_gettime) __real_clock_gettime, __wrap_clock_gettime;

int __wrap_clock_gettime(clockid_t clock, struct timespec *time)
{
    if (clock != CLOCK_REALTIME)
        return __real_clock_gettime(clock, time);
    const int64_t milliseconds = now();
    *time = (struct timespec){milliseconds / 1000, milliseconds % 1000 * 1000000};
    return 0;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
