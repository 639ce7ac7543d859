/* A key and its weight, as partitions and tables hold them.
 *
 * A weight is a count, or for a set operation the sides that have the key. A record is 32 bits of
 * the key's hash; 32 bits with the key's size and a weight of 1 or 2, or 0 if 64 bits of weight
 * follow; and the key. Nothing is aligned. */
#ifndef MMB_COUNTER_RECORDS_H
#define MMB_COUNTER_RECORDS_H

#include "core/bytes.h"

#include <mmbits/keys.h>

#define MMB_RECORD_HEAD ((size_t)8)
#define MMB_WEIGHTED_HEAD ((size_t)16)

typedef struct mmb_record {
    uint32_t hash;
    uint64_t weight;
    mmb_key key;
} mmb_record;

/* Returns where the next record starts. */
static inline const uint8_t *mmb_read_record(const uint8_t *at, mmb_record *record)
{
    const uint32_t fields = mmb_load32(at + 4);
    const bool weighted = (fields & 3) == 0;
    record->hash = mmb_load32(at);
    record->weight = weighted ? mmb_load64(at + MMB_RECORD_HEAD) : fields & 3;
    at += weighted ? MMB_WEIGHTED_HEAD : MMB_RECORD_HEAD;
    record->key = (mmb_key){at, fields >> 2};
    return at + record->key.size;
}

/* For a weight of 1 or 2, or of 0 if it follows. Returns the end of what it wrote. */
static inline uint8_t *mmb_write_record_head(uint8_t *at, uint32_t hash, size_t key_size,
                                             unsigned weight)
{
    mmb_store64(at, (uint64_t)(key_size << 2 | weight) << 32 | hash);
    return at + MMB_RECORD_HEAD;
}

/* Integers and addresses become keys whose order under memcmp is their own: an integer big-endian
 * with any sign bit flipped, IPv4 as an integer, and IPv6 after a byte that no IPv4 starts with. */
#define MMB_VALUE_KEY_SIZE ((size_t)8)
#define MMB_IPV6_KEY_SIZE ((size_t)17)
#define MMB_IPV6_TAG 0xFF

static inline uint64_t mmb_sign_bit(mmb_key_rule rule)
{
    return (uint64_t)(rule != MMB_KEYS_UINT) << 63;
}

static inline uint64_t mmb_value_key(mmb_key_rule rule, int64_t value)
{
    return __builtin_bswap64((uint64_t)value ^ mmb_sign_bit(rule));
}

static inline int64_t mmb_value_of_key(mmb_key_rule rule, const void *key)
{
    return (int64_t)(__builtin_bswap64(mmb_load64(key)) ^ mmb_sign_bit(rule));
}

#endif
