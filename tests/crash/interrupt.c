#include "interrupt.h"

#include "support.h"

#include <errno.h>
#include <signal.h>
#include <time.h>
#include <unistd.h>

/* Older glibc has no public name for it. */
#ifndef sigev_notify_thread_id
#define sigev_notify_thread_id _sigev_un._tid
#endif

/* The least gaps between interrupts. A fast CPU adds a batch in a few microseconds, so long gaps
 * would miss most writers. Short ones grow, since a slow CPU could spend them all on the signal. */
enum {
    SHORT_NANOSECONDS = 3000,
    LONG_NANOSECONDS = 20000,
    GROWTH_NANOSECONDS = 100,
    MOST_OVER_LEAST = 5,
};

static _Thread_local struct {
    void (*action)(void);
    uint64_t least_nanoseconds;
    timer_t timer;
    uint64_t random_state;
} plan;

/* A periodic timer could fire again before a slow handler had let the thread take a step. */
static void set_timer(void)
{
    const uint64_t least = plan.least_nanoseconds;
    const uint64_t delay = least + random_below(&plan.random_state, least * (MOST_OVER_LEAST - 1));
    if (least < LONG_NANOSECONDS)
        plan.least_nanoseconds += GROWTH_NANOSECONDS;
    timer_settime(plan.timer, 0, &(struct itimerspec){.it_value.tv_nsec = (long)delay}, NULL);
}

static void handle(int signal_number)
{
    (void)signal_number;
    const int error = errno;
    plan.action();
    set_timer();
    errno = error;
}

static void start(void (*action)(void), uint64_t least_nanoseconds, uint64_t seed)
{
    plan.action = action;
    plan.least_nanoseconds = least_nanoseconds;
    plan.random_state = seed;
    const struct sigaction handler = {.sa_handler = handle, .sa_flags = SA_RESTART};
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGALRM};
    event.sigev_notify_thread_id = gettid();
    EXPECT(sigaction(SIGALRM, &handler, NULL) == 0 &&
               timer_create(CLOCK_MONOTONIC, &event, &plan.timer) == 0,
           "cannot make a timer");
    set_timer();
}

void interrupt_often(void (*action)(void), uint64_t seed)
{
    start(action, SHORT_NANOSECONDS, seed);
}

void stop_interrupting(void)
{
    timer_delete(plan.timer);
}

static void sleep_briefly(void)
{
    nanosleep(&(struct timespec){.tv_nsec = LONG_NANOSECONDS}, NULL);
}

void stumble_often(uint64_t seed)
{
    start(sleep_briefly, LONG_NANOSECONDS, seed);
}
