/* Portable Roaring. Values that share their upper 16 bits, the key, make a container:
 *
 *     the cookie and the count of containers
 *     a flag for each that is of runs
 *     the key of each, and its cardinality less one
 *     the offset of each
 *     the containers
 *
 * Everything is little-endian, and nothing is aligned. */
#ifndef MMB_KINDS_FOREIGN_ROARING_H
#define MMB_KINDS_FOREIGN_ROARING_H

#include "core/bytes.h"

enum {
    MMB_COOKIE_PLAIN = 12346, /* 32 bits. The count follows, and there are no flags. */
    MMB_COOKIE_RUNS = 12347,  /* 16 bits. The count less one follows. */

    MMB_MOST_CONTAINERS = 65536,
    MMB_CONTAINER_VALUES = 65536,
    MMB_BITSET_SIZE = MMB_CONTAINER_VALUES / 8,
    MMB_LONGEST_ARRAY = 4096, /* More values than this, unless as runs, are a bitset. */
};

static inline bool mmb_has_roaring_cookie(const uint8_t *bytes, size_t size)
{
    return size >= 4 && (mmb_load32(bytes) == MMB_COOKIE_PLAIN ||
                         (uint16_t)mmb_load32(bytes) == MMB_COOKIE_RUNS);
}

static inline bool mmb_roaring_has_offsets(bool has_runs, uint32_t containers)
{
    return !has_runs || containers >= 4;
}

#endif
