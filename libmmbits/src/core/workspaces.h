/* Several threads feeding one object at once. The object keeps its state in an array, and a thread
 * locks one element, its workspace, for the length of a call. */
#ifndef MMB_CORE_WORKSPACES_H
#define MMB_CORE_WORKSPACES_H

#include "core/threads.h"

#include <pthread.h>

typedef struct mmb_workspaces {
    unsigned count;
    struct {
        pthread_mutex_t mutex;
        mmb_error failure; /* After one, keys may be missing, so the object must not finish. */
    } each[MMB_MAX_THREADS];
} mmb_workspaces;

void mmb_workspaces_init(mmb_workspaces *workspaces, unsigned count);
void mmb_workspaces_destroy(mmb_workspaces *workspaces);

/* Locks a workspace and returns its index. It waits only if all are taken. */
unsigned mmb_workspace_take(mmb_workspaces *workspaces);

/* Leaves a workspace that has not failed, and waits for another. */
void mmb_workspace_change(mmb_workspaces *workspaces, unsigned from, unsigned to);

static inline mmb_error *mmb_workspace_failure(mmb_workspaces *workspaces, unsigned workspace)
{
    return &workspaces->each[workspace].failure;
}

/* Returns the workspace's failure if it has one, and otherwise `status`. */
mmb_status mmb_workspace_leave(mmb_workspaces *workspaces, unsigned workspace, mmb_status status,
                               mmb_error *err);

/* The failure of any workspace, once all have been left. */
mmb_status mmb_workspaces_check(const mmb_workspaces *workspaces, mmb_error *err);

#endif
