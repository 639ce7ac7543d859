/* Looks at the bytes of SET_PATH where format-spec puts them, with no help from the library. */
#ifndef CRASH_LAYOUT_H
#define CRASH_LAYOUT_H

#include <mmbits/mmbits.h>

/* Maps the lock words of the file that is there now, for this process and its later children. The
 * two calls after it are safe in a signal handler. */
void watch_locks(void);

uint32_t newest_slot(void);
bool holds_a_stripe(uint32_t slot);

typedef struct stretch {
    void *start;
    size_t size;
} stretch;

/* Where the library has mapped the payload and the trailer. `set` must be the process's only handle
 * for writing. */
stretch mapped_payload(mmb_set *set);

#endif
