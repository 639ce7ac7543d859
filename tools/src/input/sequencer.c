#include "input/sequencer.h"

bool sequencer_wait(struct sequencer *sequencer, uint64_t ticket)
{
    pthread_mutex_lock(&sequencer->lock);
    while (sequencer->current != ticket && !sequencer->stopped)
        pthread_cond_wait(&sequencer->changed, &sequencer->lock);
    bool granted = !sequencer->stopped;
    pthread_mutex_unlock(&sequencer->lock);
    return granted;
}

void sequencer_advance(struct sequencer *sequencer, bool go_on)
{
    pthread_mutex_lock(&sequencer->lock);
    sequencer->current++;
    sequencer->stopped = !go_on;
    pthread_mutex_unlock(&sequencer->lock);
    pthread_cond_broadcast(&sequencer->changed);
}
