/* What info, verify and dump do with a ring. Each returns false after reporting a failure. */
#ifndef TOOLS_RING_INSPECT_H
#define TOOLS_RING_INSPECT_H

#include <stdbool.h>
#include <stdint.h>

bool print_ring_info(const char *path, bool json);
bool verify_ring(const char *path);

/* The offset and length choose bytes of each record. A length of zero shows only the first few. */
bool dump_ring(const char *path, uint64_t offset, uint64_t length);

#endif
