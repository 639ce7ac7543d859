/* Child processes that share memory with their parent and never outlive it. */
#ifndef CRASH_PROCESSES_H
#define CRASH_PROCESSES_H

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

/* Zeroed, and shared with every later child. */
void *shared_memory(size_t size);
void init_shared_barrier(pthread_barrier_t *barrier, unsigned count);

typedef void role(unsigned number);
pid_t spawn(role *play, unsigned number);

/* From now on each child is process 1 of a PID namespace of its own, as in a container. The caller
 * must be process 1 too, with the right to make namespaces. */
void isolate_children(void);

/* Numbers them from 0. */
void spawn_many(role *play, unsigned count);

/* Returns false if the child ends instead, and leaves it to be waited for. */
bool wait_for_stop(pid_t child);
void resume(pid_t child);

/* Each of these fails as soon as any child does. */
void wait_for_all(void);
void expect_none_failed(void);
void expect_all_running(void);
bool wait_for_victim(pid_t victim); /* Whether SIGKILL ended it. */

#endif
