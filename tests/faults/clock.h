/* The clocks that the library sees, through the linker's --wrap.
 *
 * The coarse clock outruns a writer's lease between any two readings. So every hold of stripes
 * makes its system calls, and a run repeats however loaded the machine is. */
#ifndef FAULTS_CLOCK_H
#define FAULTS_CLOCK_H

/* A window filter's stage takes keys for one quarter of the window. Time passes only in whole
 * quarters, so a key is there for exactly QUARTERS_TO_FORGET of them. */
enum {
    QUARTER_MILLISECONDS = 1000,
    WINDOW_MILLISECONDS = 4 * QUARTER_MILLISECONDS,
    QUARTERS_TO_FORGET = 5,
};

/* The real-time clock, which stands still until a test moves it. */
extern unsigned current_quarter;

#endif
