/* The options that bound what a command may use: memory, threads and time. */
#ifndef TOOLS_OPTIONS_RESOURCES_H
#define TOOLS_OPTIONS_RESOURCES_H

#include "options/parser.h"

#include <mmbits/base.h>

/* Zero in any of these means the default. */
struct resources {
    uint64_t memory;
    const char *temp_dir;
    uint64_t threads;
    int64_t wait_milliseconds; /* As in mmb_wait. */
};

/* Fills a struct resources. */
extern const struct option_group resource_options;

/* For a command whose only resource is threads. Fills a uint64_t. */
#define THREADS_OPTION(offset)                                                                     \
    {                                                                                              \
        "threads", 0, "N", "use at most N threads (default: one for each CPU)", read_threads,      \
            offset                                                                                 \
    }
#define MEMORY_OPTION(offset)                                                                      \
    {                                                                                              \
        "memory", 0, "SIZE", "use at most this much memory (default: up to 1G)", read_memory,      \
            offset                                                                                 \
    }
option_reader read_memory;
option_reader read_threads;
option_reader read_wait; /* Fills an int64_t, as in mmb_wait. */

/* --memory or its default, as by mmb_memory_budget. The first call settles it. */
uint64_t memory_budget(const struct resources *resources);

/* What is left of that for the library, after the reader and the program: half at least.
 * `windowed` is as in struct input. */
uint64_t library_memory(const struct resources *resources, bool windowed);

/* A --memory, in whole MiB, that leaves the library this many bytes. */
uint64_t mebibytes_to_leave(uint64_t bytes, bool windowed);

/* A wait that keeps to --wait, and says so if it lasts a second. */
mmb_wait announced_wait(int64_t milliseconds);

#endif
