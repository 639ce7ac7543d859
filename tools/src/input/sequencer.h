/* Letting threads act one at a time, in the order of their tickets: 0, 1, 2 and so on. */
#ifndef TOOLS_INPUT_SEQUENCER_H
#define TOOLS_INPUT_SEQUENCER_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

struct turns {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    uint64_t current;
    bool stopped;
};
#define TURNS_INIT                                                                                 \
    {                                                                                              \
        .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER                     \
    }

/* False if the turn will never come. Returns at once to the ticket whose turn it is. */
bool turns_wait(struct turns *turns, uint64_t ticket);

/* Ends the current turn and, unless `go_on`, all later ones. */
void turns_pass(struct turns *turns, bool go_on);

#endif
