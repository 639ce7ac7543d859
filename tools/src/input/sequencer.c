#include "input/sequencer.h"

bool turns_wait(struct turns *turns, uint64_t ticket)
{
    pthread_mutex_lock(&turns->lock);
    while (turns->current != ticket && !turns->stopped)
        pthread_cond_wait(&turns->changed, &turns->lock);
    bool granted = !turns->stopped;
    pthread_mutex_unlock(&turns->lock);
    return granted;
}

void turns_pass(struct turns *turns, bool go_on)
{
    pthread_mutex_lock(&turns->lock);
    turns->current++;
    turns->stopped = !go_on;
    pthread_mutex_unlock(&turns->lock);
    pthread_cond_broadcast(&turns->changed);
}
