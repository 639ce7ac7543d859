/* Comes first in the few sources of the library that the controls compile again. It stands in for
 * the calls that the linker cannot reach, or must not change for every caller. */
#ifndef CRASH_CONTROLS_STAND_IN_H
#define CRASH_CONTROLS_STAND_IN_H

#include "guards.h"
#include "store/hold.h"

#include <pthread.h>

/* Ending a hold as soon as it begins keeps the sequences and echoes in step. With no lock at all,
 * writers would stop over those before they could do the harm that a test looks for. */

static inline mmb_status stand_in_hold_begin(mmb_writer *writer, mmb_stripes stripes,
                                             uint64_t cells, mmb_hold *hold, mmb_error *err)
{
    const mmb_status status = mmb_hold_begin(writer, stripes, cells, hold, err);
    return status == MMB_OK && is_removed("stripes") ? mmb_hold_end(writer, hold, status, err)
                                                     : status;
}

static inline bool stand_in_try_hold(mmb_writer *writer, mmb_stripes stripes, uint64_t cells,
                                     mmb_hold *hold)
{
    return mmb_try_hold(writer, stripes, cells, hold) &&
           (!is_removed("stripes") || mmb_hold_end(writer, hold, MMB_OK, NULL) == MMB_OK);
}

static inline mmb_status stand_in_hold_end(mmb_writer *writer, const mmb_hold *hold,
                                           mmb_status status, mmb_error *err)
{
    return is_removed("stripes") ? status : mmb_hold_end(writer, hold, status, err);
}

static inline int unless_removed(int (*call)(pthread_mutex_t *), pthread_mutex_t *mutex)
{
    return is_removed("mutexes") ? 0 : call(mutex);
}

#define mmb_hold_begin stand_in_hold_begin
#define mmb_try_hold stand_in_try_hold
#define mmb_hold_end stand_in_hold_end
#define pthread_mutex_lock(mutex) unless_removed(pthread_mutex_lock, mutex)
#define pthread_mutex_trylock(mutex) unless_removed(pthread_mutex_trylock, mutex)
#define pthread_mutex_unlock(mutex) unless_removed(pthread_mutex_unlock, mutex)

#endif
