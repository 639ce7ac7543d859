/* The hashes that need no copy or parse of the key, for loops that inline them. */
#ifndef MMB_CORE_KEY_HASH_H
#define MMB_CORE_KEY_HASH_H

#include "core/bytes.h"
#include "core/hash.h"
#include "core/keys.h"

MMB_INLINE uint64_t mmb_hash_value(mmb_key_rule rule, int64_t value, uint64_t seed)
{
    if (rule != MMB_KEYS_IP)
        return XXH3_64bits_withSeed(&value, sizeof value, seed);
    const uint32_t network_order = __builtin_bswap32((uint32_t)value);
    return XXH3_64bits_withSeed(&network_order, sizeof network_order, seed);
}

/* Keys that are long, empty or may have blanks to trim. False if the key is too long. */
bool mmb_hash_unusual(mmb_key key, bool trim, uint64_t seed, uint64_t *hash);

/* The others need no call, and so leave a loop its registers. */
MMB_INLINE bool mmb_is_usual(mmb_key key, bool trim)
{
    const uint8_t *bytes = key.data;
    return __builtin_expect(
        key.size - 1 < 128 && (!trim || (bytes[0] > ' ' && bytes[key.size - 1] > ' ')), 1);
}

/* Key `index` of a batch for which mmb_hashes_directly holds. False if it is invalid. With a
 * constant rule and the default seed, most of this folds away. */
MMB_INLINE bool mmb_hash_directly(mmb_key_rule rule, uint64_t seed, mmb_batch batch, size_t index,
                                  uint64_t *hash)
{
    if (mmb_rule_has_values(rule)) {
        *hash = mmb_hash_value(rule, batch.values[index], seed);
        return mmb_value_fits_rule(rule, batch.values[index]);
    }
    const mmb_key key = batch.keys[index];
    if (mmb_is_usual(key, rule == MMB_KEYS_TEXT)) {
        *hash = XXH3_64bits_withSeed(key.data, key.size, seed);
        return true;
    }
    uint64_t unusual = 0;
    const bool valid = mmb_hash_unusual(key, rule == MMB_KEYS_TEXT, seed, &unusual);
    *hash = unusual;
    return valid;
}

/* As mmb_hash_batch of one key. */
MMB_INLINE bool mmb_hash_one(const mmb_hasher *hasher, mmb_batch batch, uint64_t *hash)
{
    if (mmb_hashes_directly(hasher, batch))
        return mmb_hash_directly(hasher->rule, hasher->seed, batch, 0, hash);
    return mmb_hash_batch(hasher, batch, hash) == 1;
}

/* Returns loop(rule, seed, ...), compiled once for each case that is common enough to deserve it.
 * Integers come here as values, whose hash is of their bits, signed or not. */
#define MMB_RETURN_SPECIALISED(hasher, loop, ...)                                                  \
    do {                                                                                           \
        if ((hasher)->rule == MMB_KEYS_INT || (hasher)->rule == MMB_KEYS_UINT)                     \
            return loop(MMB_KEYS_INT, (hasher)->seed, __VA_ARGS__);                                \
        if ((hasher)->rule == MMB_KEYS_IP)                                                         \
            return loop(MMB_KEYS_IP, (hasher)->seed, __VA_ARGS__);                                 \
        const bool is_text = (hasher)->rule == MMB_KEYS_TEXT;                                      \
        if ((hasher)->seed != 0)                                                                   \
            return loop(is_text ? MMB_KEYS_TEXT : MMB_KEYS_BYTES, (hasher)->seed, __VA_ARGS__);    \
        if (is_text)                                                                               \
            return loop(MMB_KEYS_TEXT, 0, __VA_ARGS__);                                            \
        return loop(MMB_KEYS_BYTES, 0, __VA_ARGS__);                                               \
    } while (0)

#endif
