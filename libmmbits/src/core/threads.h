/* Running one job on several threads. */
#ifndef MMB_CORE_THREADS_H
#define MMB_CORE_THREADS_H

#include <mmbits/base.h>

#define MMB_MAX_THREADS 16

/* The threads to use when the caller asked for `wanted`, where zero means one for each CPU. They
 * are fewer if the address space is short. */
unsigned mmb_thread_count(uint64_t wanted);

/* `worker` is below the thread count, and no two running tasks share it. */
typedef mmb_status mmb_task(void *context, size_t index, unsigned worker, mmb_error *err);

/* Runs `work` for every index below `count`, on up to `threads` threads, the caller's among them.
 * If `commit` is not NULL, it follows each `work` on the same worker, one at a time and in order of
 * index. The first failure stops the rest and is returned. */
mmb_status mmb_run_tasks(size_t count, unsigned threads, mmb_task *work, mmb_task *commit,
                         void *context, mmb_error *err);

#endif
