#include "core/workspaces.h"

#include "core/error.h"

void mmb_workspaces_init(mmb_workspaces *workspaces, unsigned count)
{
    workspaces->count = count;
    for (unsigned i = 0; i < count; i++) {
        pthread_mutex_init(&workspaces->each[i].mutex, NULL);
        workspaces->each[i].failure.status = MMB_OK;
    }
}

void mmb_workspaces_destroy(mmb_workspaces *workspaces)
{
    for (unsigned i = 0; i < workspaces->count; i++)
        pthread_mutex_destroy(&workspaces->each[i].mutex);
}

/* A thread keeps to one workspace while it can, since its cache holds that one. */
static _Thread_local unsigned favourite;

unsigned mmb_workspace_take(mmb_workspaces *workspaces)
{
    for (unsigned tries = 0;; tries++, favourite++) {
        if (favourite >= workspaces->count)
            favourite = 0;
        pthread_mutex_t *mutex = &workspaces->each[favourite].mutex;
        const bool all_taken = tries == workspaces->count;
        if ((all_taken ? pthread_mutex_lock(mutex) : pthread_mutex_trylock(mutex)) == 0)
            return favourite;
    }
}

void mmb_workspace_change(mmb_workspaces *workspaces, unsigned from, unsigned to)
{
    pthread_mutex_unlock(&workspaces->each[from].mutex);
    pthread_mutex_lock(&workspaces->each[to].mutex);
    favourite = to;
}

mmb_status mmb_workspace_leave(mmb_workspaces *workspaces, unsigned workspace, mmb_status status,
                               mmb_error *err)
{
    if (workspaces->each[workspace].failure.status != MMB_OK)
        status = mmb_pass_error(err, &workspaces->each[workspace].failure);
    pthread_mutex_unlock(&workspaces->each[workspace].mutex);
    return status;
}

mmb_status mmb_workspaces_check(const mmb_workspaces *workspaces, mmb_error *err)
{
    for (unsigned i = 0; i < workspaces->count; i++)
        MMB_TRY(mmb_pass_error(err, &workspaces->each[i].failure));
    return MMB_OK;
}
