/* The real-time clock of the test program, which is the system's until a test sets it. */
#ifndef MMBITS_TESTS_CLOCK_H
#define MMBITS_TESTS_CLOCK_H

#include <stdint.h>

/* Stops it at this many milliseconds since 1970. */
void set_clock(int64_t milliseconds);
void step_clock(int64_t milliseconds);
int64_t clock_now(void);

/* Runs `work` once, within this thread's `nth` reading from now, counted from 1. That reading gives
 * the time as `work` leaves it. So a call can be paused at a known point, with no second thread. */
void pause_at_clock_reading(unsigned nth, void (*work)(void));

#endif
