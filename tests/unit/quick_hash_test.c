/* The hashes that take no copy, against XXH3 of a key's canonical bytes. */
#include "levels.h"
#include "support.h"

#include <ctype.h>
#include <stdlib.h>

enum {
    LONGEST = 140,
    ROUNDS = 30000,
};

/* A key that is often one slip away from valid. It has its own allocation, so that a sanitizer sees
 * any read past either end. The caller frees it. */
static mmb_key random_key(mmb_key_rule rule)
{
    static const char slips[] = ". \t-_/:@[`{GgAZ\0\x80\xC1\xE1\x10\x19";
    const char *letters = rule == MMB_KEYS_HEX ? "0189afAF" : "az09-_AZ";
    const size_t choices = random_below(2) ? 6 : 8;
    const bool is_uuid = rule == MMB_KEYS_HEX && random_below(4) == 0;
    const size_t size = is_uuid ? 36 : 1 + random_below(random_below(2) ? 40 : LONGEST);
    char *text = malloc(size);
    for (size_t i = 0; i < size; i++) {
        text[i] = letters[random_below(choices)];
        if (rule == MMB_KEYS_HOST && random_below(16) == 0)
            text[i] = '.';
        if (is_uuid && i >= 8 && i <= 23 && i % 5 == 3)
            text[i] = '-';
    }
    if (random_below(3) == 0)
        text[random_below(size)] = slips[random_below(sizeof slips - 1)];
    return (mmb_key){text, size};
}

static uint64_t hash_of_valid_key(mmb_hasher hasher, mmb_key key)
{
    key = hasher.rule == MMB_KEYS_BYTES ? key : mmb_trim(key);
    const unsigned char *text = key.data;
    unsigned char canonical[LONGEST];
    size_t size = 0;
    for (size_t i = 0; i < key.size; i++)
        if (hasher.rule != MMB_KEYS_HEX || text[i] != '-')
            canonical[size++] =
                mmb_keys_are_verbatim(&hasher) ? text[i] : (unsigned char)tolower(text[i]);
    size -= hasher.rule == MMB_KEYS_HOST && size > 0 && canonical[size - 1] == '.';
    return XXH3_64bits_withSeed(canonical, size, hasher.seed);
}

static uint64_t seen_hash;

static mmb_status note_hash(mmb_set *set, uint64_t hash, bool *found, mmb_error *err)
{
    (void)set;
    (void)err;
    seen_hash = hash;
    *found = true;
    return MMB_OK;
}

static mmb_status note_unusual(mmb_set *set, mmb_key key, bool *found, mmb_error *err)
{
    (void)set;
    (void)key;
    (void)err;
    *found = false;
    return MMB_OK;
}

/* Returns whether the single step took the key, and did not pass it on. */
static bool check_level(const mmb_kernels *kernels, mmb_direct *direct, mmb_key key, bool valid,
                        uint64_t expected)
{
    static _Alignas(64) uint8_t bucket[64];
    const mmb_hasher *hasher = &direct->hasher.plain;
    uint64_t hash = 0;
    uint8_t hit;
    const size_t hashed = kernels->probe_keys(&(mmb_bloom){bucket, 1, 0}, hasher,
                                              mmb_key_batch(&key, 1), &hash, &hit);
    bool is_taken;
    kernels->direct.hash_key[mmb_form_of_keys(hasher)]((mmb_set *)direct, key, &is_taken, NULL);
    if (hashed != valid || (valid && hash != expected) ||
        (is_taken && (!valid || seen_hash != expected)))
        cr_assert_fail("%s: '%.*s'", kernels->name, (int)key.size, (const char *)key.data);
    return is_taken;
}

static void check_rule(mmb_key_rule rule, bool ignore_case)
{
    size_t taken = 0;
    size_t malformed = 0;
    for (int round = 0; round < ROUNDS; round++) {
        const mmb_hasher hasher = {rule, ignore_case, round % 2 ? random_below(UINT64_MAX) : 0};
        mmb_direct direct = {.has_hash = note_hash, .has_unusual_key = note_unusual};
        mmb_prepare_hasher(&direct.hasher, &hasher);

        const mmb_key key = random_key(rule);
        const bool valid = mmb_check_key(rule, key, NULL) == MMB_OK;
        const uint64_t expected = valid ? hash_of_valid_key(hasher, key) : 0;
        uint64_t hash = 0;
        if (mmb_hash_batch(&hasher, mmb_key_batch(&key, 1), &hash) != valid ||
            (valid && hash != expected))
            cr_assert_fail("'%.*s'", (int)key.size, (const char *)key.data);
        for (size_t i = 0; level(i); i++)
            taken += check_level(level(i), &direct, key, valid, expected) && i == 0;
        malformed += !valid;
        free((void *)key.data);
    }
    cr_assert_gt(taken, ROUNDS / 3);
    cr_assert_eq(malformed > ROUNDS / 10, rule == MMB_KEYS_HEX || rule == MMB_KEYS_HOST);
}

Test(quick_hash, bytes_and_text)
{
    check_rule(MMB_KEYS_BYTES, false);
    check_rule(MMB_KEYS_TEXT, false);
}

Test(quick_hash, text_in_any_case)
{
    check_rule(MMB_KEYS_TEXT, true);
}

Test(quick_hash, digests_and_uuids)
{
    check_rule(MMB_KEYS_HEX, false);
}

Test(quick_hash, hosts)
{
    check_rule(MMB_KEYS_HOST, false);
}
