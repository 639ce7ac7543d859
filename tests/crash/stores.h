/* Catches a process's stores to SET_PATH, by making its mappings read-only. */
#ifndef CRASH_STORES_H
#define CRASH_STORES_H

#include <stddef.h>

/* Runs `action` in a signal handler before each store to another page than the last. On x86-64 it
 * also runs before every store to the state, the directory and the first page of the table.
 *
 * Call this again whenever the library may have mapped the file anew. */
void watch_stores(void (*action)(size_t offset));

#endif
