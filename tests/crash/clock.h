/* The real-time clock that the library sees, through the linker's --wrap, and when each batch was
 * added by it. All of a program's processes share both. Times are in milliseconds. */
#ifndef CRASH_CLOCK_H
#define CRASH_CLOCK_H

#include <stdbool.h>
#include <stdint.h>

enum {
    BATCHES_PER_STAGE = 4, /* Of a window filter, since the clock moves with the batches. */
    BATCHES_PER_WINDOW = 4 * BATCHES_PER_STAGE,
    BATCH_MILLISECONDS = 100,
    WINDOW_MILLISECONDS = BATCHES_PER_WINDOW * BATCH_MILLISECONDS,
};

/* For a new file. Unless that forgets, a batch stays within its window for ever. */
void reset_clock(bool forgets);

/* Moves the clock on by the time of one batch. */
void tick(void);

/* Keeps it from going further than this many more ticks, until it is released. */
void limit_clock(unsigned ticks);
void release_clock(void);

void note_adding(unsigned index);
void note_added(unsigned index);

/* The clock may move during a lookup, so ask the first after one, and the second before. */
bool is_within_window(unsigned index);
bool is_forgotten(unsigned index);

#endif
