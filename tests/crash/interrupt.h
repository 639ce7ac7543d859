/* Stops a thread between any two instructions, which a scheduler with few CPUs would seldom do. */
#ifndef CRASH_INTERRUPT_H
#define CRASH_INTERRUPT_H

#include <stdint.h>

/* Runs `action` in a signal handler on this thread, at random moments some microseconds apart,
 * until the thread ends or calls stop_interrupting. */
void interrupt_often(void (*action)(void), uint64_t seed);
void stop_interrupting(void);

/* The action is a short sleep, in which others can reach whatever the thread is in the middle of.
 * The moments are some tens of microseconds apart. */
void stumble_often(uint64_t seed);

#endif
