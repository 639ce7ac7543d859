/* Lanes let several threads feed one object at once: each takes a lane, and works on that lane's
 * share of the object. */
#ifndef MMB_CORE_LANES_H
#define MMB_CORE_LANES_H

#include "core/threads.h"

#include <pthread.h>

typedef struct mmb_lanes {
    unsigned count;
    struct {
        pthread_mutex_t mutex;
        mmb_error failure; /* After one, keys may be missing, so the object must not finish. */
    } each[MMB_MAX_THREADS];
} mmb_lanes;

void mmb_lanes_init(mmb_lanes *lanes, unsigned count);
void mmb_lanes_destroy(mmb_lanes *lanes);

unsigned mmb_lane_take(mmb_lanes *lanes);

/* Leaves a lane that has not failed, and waits for another. */
void mmb_lane_change(mmb_lanes *lanes, unsigned from, unsigned to);

static inline mmb_error *mmb_lane_failure(mmb_lanes *lanes, unsigned lane)
{
    return &lanes->each[lane].failure;
}

/* Returns the lane's failure if it has one, and otherwise `status`. */
mmb_status mmb_lane_leave(mmb_lanes *lanes, unsigned lane, mmb_status status, mmb_error *err);

/* The failure of any lane, once all have been left. */
mmb_status mmb_lanes_check(const mmb_lanes *lanes, mmb_error *err);

#endif
