/* The hash of a key is XXH3-64 of its canonical bytes, which format-spec defines for each rule. */
#include "core/key_hash.h"

#include "core/digest.h"
#include "core/host.h"

enum {
    FOLD_BUFFER_SIZE = 512
};

static uint64_t hash_lower_case(mmb_key key, uint64_t seed)
{
    uint8_t folded[FOLD_BUFFER_SIZE];
    if (key.size <= sizeof folded) {
        mmb_fold_case(folded, key.data, key.size);
        return XXH3_64bits_withSeed(folded, key.size, seed);
    }

    XXH3_state_t state;
    XXH3_INITSTATE(&state);
    XXH3_64bits_reset_withSeed(&state, seed);
    for (size_t at = 0; at < key.size; at += sizeof folded) {
        const size_t size = mmb_min(sizeof folded, key.size - at);
        mmb_fold_case(folded, (const uint8_t *)key.data + at, size);
        XXH3_64bits_update(&state, folded, size);
    }
    return XXH3_64bits_digest(&state);
}

static bool hash_parsed(const mmb_hasher *hasher, mmb_key key, uint64_t *hash)
{
    int64_t value;
    uint8_t ipv6[MMB_IPV6_SIZE];
    switch (mmb_parse_key(hasher->rule, key, &value, ipv6)) {
    case MMB_KEY_VALID:
        *hash = mmb_hash_value(hasher->rule, value, hasher->seed);
        return true;
    case MMB_KEY_IPV6:
        *hash = XXH3_64bits_withSeed(ipv6, sizeof ipv6, hasher->seed);
        return true;
    default:
        return false;
    }
}

static bool hash_folded(const mmb_hasher *hasher, mmb_key key, uint64_t *hash)
{
    if (key.size > MMB_MAX_KEY_SIZE)
        return false;
    key = mmb_trim(key);
    uint8_t digits[MMB_UUID_DIGITS];
    if (hasher->rule == MMB_KEYS_HEX)
        key = mmb_without_hyphens(key, digits);
    *hash = hash_lower_case(key, hasher->seed);
    return hasher->rule != MMB_KEYS_HEX || mmb_is_digest(key);
}

static bool hash_host(const mmb_hasher *hasher, mmb_key key, uint64_t *hash)
{
    if (key.size > MMB_MAX_KEY_SIZE)
        return false;
    key = mmb_without_last_dot(mmb_trim(key));
    const mmb_host_form form = mmb_check_host(key);
    if (form == MMB_HOST_MALFORMED)
        return false;
    *hash = form == MMB_HOST_LOWER_CASE ? XXH3_64bits_withSeed(key.data, key.size, hasher->seed)
                                        : hash_lower_case(key, hasher->seed);
    return true;
}

__attribute__((noinline)) bool mmb_hash_unusual(mmb_key key, bool trim, uint64_t seed,
                                                uint64_t *hash)
{
    if (key.size > MMB_MAX_KEY_SIZE)
        return false;
    key = trim ? mmb_trim(key) : key;
    *hash = XXH3_64bits_withSeed(key.data, key.size, seed);
    return true;
}

MMB_INLINE size_t hash_all_directly(mmb_key_rule rule, uint64_t seed, mmb_batch batch,
                                    uint64_t *hashes)
{
    size_t i = 0;
    while (i < batch.count && mmb_hash_directly(rule, seed, batch, i, &hashes[i]))
        i++;
    return i;
}

__attribute__((flatten)) size_t mmb_hash_batch(const mmb_hasher *hasher, mmb_batch batch,
                                               uint64_t *hashes)
{
    if (mmb_hashes_directly(hasher, batch))
        MMB_RETURN_SPECIALISED(hasher, hash_all_directly, batch, hashes);

    size_t i = 0;
    if (mmb_rule_has_values(hasher->rule))
        while (i < batch.count && hash_parsed(hasher, batch.keys[i], &hashes[i]))
            i++;
    else if (hasher->rule == MMB_KEYS_HOST)
        while (i < batch.count && hash_host(hasher, batch.keys[i], &hashes[i]))
            i++;
    else
        while (i < batch.count && hash_folded(hasher, batch.keys[i], &hashes[i]))
            i++;
    return i;
}
