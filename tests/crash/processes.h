/* Child processes that share memory with their parent and never outlive it. */
#ifndef CRASH_PROCESSES_H
#define CRASH_PROCESSES_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

/* Zeroed, and shared with every later child. */
void *shared_memory(size_t size);

typedef void role(unsigned number);
pid_t spawn(role *play, unsigned number);

/* Numbers them from 0. */
void spawn_many(role *play, unsigned count);

/* Each of these fails as soon as any child does. */
void wait_for_all(void);
void expect_all_running(void);
bool wait_for_victim(pid_t victim); /* Whether SIGKILL ended it. */

#endif
