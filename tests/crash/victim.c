/* A victim arranges its own death, because on a busy machine a parent would miss the short phases.
 * Half die at a system call, where the steps of the protocol meet. The others die by a timer, which
 * can fall between any two instructions. */
#include "victim.h"

#include "intercept.h"
#include "support.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum {
    MOST_CALLS = 12,
    MOST_DOUBLINGS = 10, /* Of a microsecond. */
};

static struct {
    role *play;
    phase target;
    uint64_t calls; /* Zero: the timer decides. */
    long nanoseconds;
    bool armed;
} plan;

static uint64_t random_state;
static _Atomic phase *current;
static unsigned kills[PHASES];

void victims_start(const char *seed)
{
    random_state = strtoull(seed, NULL, 10);
    current = shared_memory(sizeof *current);
}

static void start_timer(void)
{
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL};
    const struct itimerspec delay = {.it_value.tv_nsec = plan.nanoseconds};
    timer_t timer;
    EXPECT(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0 &&
               timer_settime(timer, 0, &delay, NULL) == 0,
           "cannot set a timer");
}

void enter(phase next)
{
    *current = next;
    if (next != plan.target || plan.armed)
        return;
    plan.armed = true;
    if (plan.calls == 0)
        start_timer();
}

static void watch_call(system_call call)
{
    static phase interrupted;
    if ((*current == PREPARING || *current == ADDING) &&
        (call == CALL_SET_LENGTH || call == CALL_BEGIN_STAGE)) {
        interrupted = *current;
        enter(call == CALL_BEGIN_STAGE ? STAGING : GROWING);
    } else if ((*current == GROWING && call == CALL_SYNC) ||
               (*current == STAGING && call == CALL_BEGIN_STAGE)) {
        enter(interrupted);
    } else if (*current == BUILDING && call == CALL_SYNC) {
        enter(PUBLISHING);
    }

    if (plan.armed && plan.calls > 0 && --plan.calls == 0)
        raise(SIGKILL);
}

static void live(unsigned number)
{
    around_call = watch_call;
    plan.play(number);
    enter(IDLE);
}

bool run_victim(role *play, unsigned number, phase target)
{
    const uint64_t scale = (uint64_t)1000 << random_below(&random_state, MOST_DOUBLINGS);
    plan.play = play;
    plan.target = target;
    plan.nanoseconds = (long)(scale + random_below(&random_state, scale));
    plan.calls = random_below(&random_state, 2) ? 1 + random_below(&random_state, MOST_CALLS) : 0;

    *current = IDLE;
    const bool killed = wait_for_victim(spawn(live, number)) && *current != IDLE;
    kills[*current] += killed;
    return killed;
}

unsigned kills_in(phase of)
{
    return kills[of];
}

unsigned kills_in_all(void)
{
    unsigned total = 0;
    for (phase of = OPENING; of < PHASES; of++)
        total += kills[of];
    return total;
}

void print_kills(void)
{
    static const char *const names[PHASES] = {
        [OPENING] = "opening", [PREPARING] = "preparing", [ADDING] = "adding",
        [GROWING] = "growing", [STAGING] = "staging",     [CLOSING] = "closing",
        [SEALING] = "sealing", [BUILDING] = "building",   [PUBLISHING] = "publishing",
    };
    for (phase of = OPENING; of < PHASES; of++)
        if (kills[of] > 0)
            printf("%s %u, ", names[of], kills[of]);
    printf("%u kills in all\n", kills_in_all());
}
