/* Letting threads act one at a time, in the order of their tickets: 0, 1, 2 and so on. */
#ifndef TOOLS_INPUT_SEQUENCER_H
#define TOOLS_INPUT_SEQUENCER_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

struct sequencer {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    uint64_t current;
    bool stopped;
};
#define SEQUENCER_INIT                                                                             \
    {                                                                                              \
        .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER                     \
    }

/* Waits until the ticket is current, which it may be already. False if it never will be. */
bool sequencer_wait(struct sequencer *sequencer, uint64_t ticket);

/* Makes the next ticket current or, unless `go_on`, fails every wait from now on. */
void sequencer_advance(struct sequencer *sequencer, bool go_on);

#endif
