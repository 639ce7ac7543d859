#include "core/workspaces.h"

#include "core/error.h"

void mmb_lanes_init(mmb_lanes *lanes, unsigned count)
{
    lanes->count = count;
    for (unsigned i = 0; i < count; i++) {
        pthread_mutex_init(&lanes->each[i].mutex, NULL);
        lanes->each[i].failure.status = MMB_OK;
    }
}

void mmb_lanes_destroy(mmb_lanes *lanes)
{
    for (unsigned i = 0; i < lanes->count; i++)
        pthread_mutex_destroy(&lanes->each[i].mutex);
}

/* A thread keeps to one lane while it can, since that lane is in its cache. */
static _Thread_local unsigned favourite;

unsigned mmb_lane_take(mmb_lanes *lanes)
{
    for (unsigned tries = 0;; tries++, favourite++) {
        if (favourite >= lanes->count)
            favourite = 0;
        pthread_mutex_t *mutex = &lanes->each[favourite].mutex;
        const bool all_taken = tries == lanes->count;
        if ((all_taken ? pthread_mutex_lock(mutex) : pthread_mutex_trylock(mutex)) == 0)
            return favourite;
    }
}

void mmb_lane_change(mmb_lanes *lanes, unsigned from, unsigned to)
{
    pthread_mutex_unlock(&lanes->each[from].mutex);
    pthread_mutex_lock(&lanes->each[to].mutex);
    favourite = to;
}

mmb_status mmb_lane_leave(mmb_lanes *lanes, unsigned lane, mmb_status status, mmb_error *err)
{
    if (lanes->each[lane].failure.status != MMB_OK)
        status = mmb_pass_error(err, &lanes->each[lane].failure);
    pthread_mutex_unlock(&lanes->each[lane].mutex);
    return status;
}

mmb_status mmb_lanes_check(const mmb_lanes *lanes, mmb_error *err)
{
    for (unsigned i = 0; i < lanes->count; i++)
        MMB_TRY(mmb_pass_error(err, &lanes->each[i].failure));
    return MMB_OK;
}
