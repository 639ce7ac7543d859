/* Portable Roaring. Values that share their upper 16 bits, the key, make a container:
 *
 *     the cookie and the count of containers
 *     a flag for each that is of runs
 *     the key of each, and its cardinality less one
 *     the offset of each
 *     the containers
 *
 * A 64-bit file is a 64-bit count of buckets, and then the buckets in ascending order. Each is the
 * upper 32 bits of its values, and a whole 32-bit file of their lower bits.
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
    MMB_MOST_RUNS = MMB_CONTAINER_VALUES / 2, /* With gaps between them. */

    MMB_ROARING64_MAGIC_SIZE = 16, /* Up to the end of the first bucket's cookie. */
};

static inline bool mmb_has_roaring_cookie(const uint8_t *bytes, size_t size)
{
    return size >= 4 && (mmb_load32(bytes) == MMB_COOKIE_PLAIN ||
                         (uint16_t)mmb_load32(bytes) == MMB_COOKIE_RUNS);
}

/* The empty bitmap has no cookie, so `size` may be below the magic's only if that is the file's. */
static inline bool mmb_has_roaring64_magic(const uint8_t *bytes, size_t size)
{
    if (size < MMB_ROARING64_MAGIC_SIZE)
        return size == sizeof(uint64_t) && mmb_load64(bytes) == 0;
    const uint64_t buckets = mmb_load64(bytes);
    return buckets > 0 && buckets <= UINT32_MAX && mmb_has_roaring_cookie(bytes + 12, 4);
}

/* Where the table of keys ends. Like an offset, it counts from the cookie. */
static inline size_t mmb_roaring_keys_end(bool has_runs, uint32_t containers)
{
    return 4 + (has_runs ? mmb_divide_up(containers, 8) : 4) + 4 * (size_t)containers;
}

static inline bool mmb_roaring_has_offsets(bool has_runs, uint32_t containers)
{
    return !has_runs || containers >= 4;
}

#endif
