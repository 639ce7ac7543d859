/* Signals and descriptors: what the library leaves to the program. */
#ifndef TOOLS_PROCESS_PROCESS_H
#define TOOLS_PROCESS_PROCESS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Call first. False if the process cannot run safely. */
bool prepare_process(void);

/* Allows as many open files as the system will. If that fails, an open says so later. */
void raise_descriptor_limit(void);

/* Carries on through interruptions and short writes. False with errno set. */
bool write_all(int fd, const char *data, size_t size);

/* The most resident memory so far, in bytes. */
uint64_t peak_memory(void);

/* Turns SIGBUS, which a mapped file raises if it shrinks or its disk fails, into the failure of a
 * call or, where the library cannot do that, a message that names `path` and exit status 2. */
void blame_bus_errors_on(const char *path);

#endif
