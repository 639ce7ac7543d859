/* The hash of a key is XXH3-64 of its canonical bytes, which format-spec defines for each rule. */
#include "core/quick_hash.h"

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

__attribute__((flatten)) bool mmb_hash_key(const mmb_hasher *hasher, mmb_key key, uint64_t *hash)
{
    if (mmb_rule_has_values(hasher->rule))
        return hash_parsed(hasher, key, hash);
    if (key.size > MMB_MAX_KEY_SIZE)
        return false;
    key = hasher->rule == MMB_KEYS_BYTES ? key : mmb_trim(key);

    bool folds = !mmb_keys_are_verbatim(hasher);
    uint8_t digits[MMB_UUID_DIGITS];
    if (hasher->rule == MMB_KEYS_HEX) {
        key = mmb_without_hyphens(key, digits);
        if (!mmb_is_digest(key))
            return false;
    } else if (hasher->rule == MMB_KEYS_HOST) {
        key = mmb_without_last_dot(key);
        const mmb_host_form form = mmb_check_host(key);
        if (form == MMB_HOST_MALFORMED)
            return false;
        folds = form == MMB_HOST_HAS_CAPITALS;
    }
    *hash = folds ? hash_lower_case(key, hasher->seed)
                  : XXH3_64bits_withSeed(key.data, key.size, hasher->seed);
    return true;
}
