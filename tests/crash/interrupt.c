#include "interrupt.h"

#include "support.h"

#include <errno.h>
#include <signal.h>
#include <time.h>
#include <unistd.h>

enum {
    LEAST_NANOSECONDS = 20000,
    MOST_NANOSECONDS = 100000,
};

static _Thread_local struct {
    void (*action)(void);
    timer_t timer;
    uint64_t random_state;
} plan;

/* A periodic timer could fire again before a slow handler had let the thread take a step. */
static void set_timer(void)
{
    const uint64_t delay =
        LEAST_NANOSECONDS + random_below(&plan.random_state, MOST_NANOSECONDS - LEAST_NANOSECONDS);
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

void interrupt_often(void (*action)(void), uint64_t seed)
{
    plan.action = action;
    plan.random_state = seed;
    const struct sigaction handler = {.sa_handler = handle, .sa_flags = SA_RESTART};
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGALRM};
    event._sigev_un._tid = gettid(); /* Older glibc has no public name for it. */
    EXPECT(sigaction(SIGALRM, &handler, NULL) == 0 &&
               timer_create(CLOCK_MONOTONIC, &event, &plan.timer) == 0,
           "cannot make a timer");
    set_timer();
}

void stop_interrupting(void)
{
    timer_delete(plan.timer);
}

static void sleep_briefly(void)
{
    nanosleep(&(struct timespec){.tv_nsec = LEAST_NANOSECONDS}, NULL);
}

void stumble_often(uint64_t seed)
{
    interrupt_often(sleep_briefly, seed);
}
