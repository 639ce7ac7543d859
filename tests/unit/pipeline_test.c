/* The kernels that parse keys or take them all the way to a line, at every level, against the
 * plain steps that they stand for. */
#include "core/hash.h"
#include "levels.h"
#include "simd/kernels.h"
#include "support.h"

#include <stdio.h>

enum {
    LINES = 1021,
    LONGEST = 300,
};

static mmb_key keys[MMB_KERNEL_BATCH];
static int64_t values[MMB_KERNEL_BATCH];
static uint64_t expected[MMB_KERNEL_BATCH];
static uint64_t hashes[MMB_KERNEL_BATCH];
static _Alignas(64) uint8_t payload[LINES * 64];
static _Alignas(64) uint8_t model[LINES * 64];

/* Some have blanks at an end, and one in a few batches is invalid. */
static mmb_batch random_batch(mmb_key_rule rule, size_t count)
{
    static uint8_t text[4 * LONGEST];
    for (size_t i = 0; i < sizeof text; i++)
        text[i] = random_below(8) ? (uint8_t)random_below(256) : ' ';
    for (size_t i = 0; i < count; i++) {
        keys[i] = (mmb_key){text + random_below(sizeof text - LONGEST),
                            random_below(random_below(2) ? 40 : LONGEST)};
        values[i] = (int64_t)random_below((uint64_t)1 << 32);
    }
    if (count > 0 && random_below(3) == 0) {
        const size_t at = random_below(count);
        keys[at].size = MMB_MAX_KEY_SIZE + 1;
        values[at] = -1;
    }
    return mmb_rule_has_values(rule) ? mmb_value_batch(values, count) : mmb_key_batch(keys, count);
}

static size_t hash_plainly(mmb_hasher hasher, mmb_batch batch)
{
    for (size_t i = 0; i < batch.count; i++) {
        const uint32_t address = __builtin_bswap32((uint32_t)values[i]);
        mmb_key key = keys[i];
        if (hasher.rule == MMB_KEYS_INT)
            key = (mmb_key){&values[i], sizeof values[i]};
        else if (key.size > MMB_MAX_KEY_SIZE)
            return i;
        else if (hasher.rule == MMB_KEYS_IP)
            key = (mmb_key){&address, sizeof address};
        else if (hasher.rule == MMB_KEYS_TEXT)
            key = mmb_trim(key);
        expected[i] = XXH3_64bits_withSeed(key.data, key.size, hasher.seed);
    }
    return batch.count;
}

static bool model_has(const mmb_bloom *bloom, uint64_t hash)
{
    mmb_bloom copy = *bloom;
    copy.payload = model;
    const mmb_probe probe = mmb_probe_of(&copy, hash);
    uint8_t hit;
    mmb_scalar_kernels.test_probes(&probe, 1, &hit);
    return hit;
}

static void check_adds(const mmb_kernels *kernels, const mmb_bloom *bloom, mmb_hasher hasher,
                       size_t count)
{
    const mmb_batch batch = random_batch(hasher.rule, count);
    const size_t valid = hash_plainly(hasher, batch);
    mmb_bloom copy = *bloom;
    copy.payload = memset(model, 0, sizeof model);
    for (size_t i = 0; i < valid; i++) {
        const mmb_probe probe = mmb_probe_of(&copy, expected[i]);
        mmb_scalar_kernels.set_probes(&probe, 1);
    }

    memset(payload, 0, sizeof payload);
    cr_assert_eq(kernels->set_keys(bloom, &hasher, batch, hashes), valid);
    cr_assert(memcmp(hashes, expected, valid * sizeof *hashes) == 0, "%s", kernels->name);
    cr_assert(memcmp(payload, model, sizeof model) == 0, "%s", kernels->name);
    memset(payload, 0, sizeof payload);
    kernels->set_hashes(bloom, expected, valid);
    cr_assert(memcmp(payload, model, sizeof model) == 0, "%s", kernels->name);
}

/* With seven bits in eight set, about a third of all keys pass. */
static void check_queries(const mmb_kernels *kernels, const mmb_bloom *bloom, mmb_hasher hasher,
                          size_t count)
{
    for (size_t i = 0; i < sizeof payload; i++)
        payload[i] = model[i] = (uint8_t) ~(1U << (i * i + count) % 8);
    const mmb_batch batch = random_batch(hasher.rule, count);
    const size_t valid = hash_plainly(hasher, batch);
    uint8_t hits[MMB_KERNEL_BATCH];
    cr_assert_eq(kernels->probe_keys(bloom, &hasher, batch, hashes, hits), valid);

    uint8_t hits_of_hashes[MMB_KERNEL_BATCH];
    kernels->probe_hashes(bloom, expected, valid, hits_of_hashes);

    size_t wrong = 0;
    for (size_t i = 0; i < valid; i++)
        wrong += hits[i] != model_has(bloom, expected[i]) || hits_of_hashes[i] != hits[i];
    cr_assert_eq(wrong, 0, "%s, %zu keys", kernels->name, count);
}

static uint64_t guard_words[2] = {5, ~(uint64_t)5};

static mmb_status fail_overwritten(mmb_set *set, uint64_t hash, bool *found, mmb_error *err)
{
    (void)set;
    (void)hash;
    (void)err;
    *found = false;
    return MMB_ERR_REPLACED;
}

static void check_single_probes(const mmb_kernels *kernels, unsigned probes)
{
    uint64_t seeds[6];
    for (size_t i = 0; i < MMB_LENGTH(seeds); i++)
        seeds[i] = random_below(UINT64_MAX);
    mmb_direct direct = {.guard = {&guard_words[0], &guard_words[1]},
                         .has_unusual_hash = fail_overwritten};
    const mmb_checked_bloom filter = {{payload, LINES, seeds[0]}, (const uint8_t *)seeds, probes};
    memcpy(direct.state, &filter, sizeof filter);
    mmb_hash_query *step = kernels->direct.probe_bloom[mmb_min(probes - 1, MMB_UNROLLED_PROBES)];

    size_t wrong = 0;
    size_t passed = 0;
    bool found;
    for (uint64_t hash = 0; hash < 1000; hash++) {
        bool passes = true;
        for (unsigned round = 0; round < probes; round++)
            passes &= model_has(&(mmb_bloom){payload, LINES, seeds[round]}, hash);
        wrong += step((mmb_set *)&direct, hash, &found, NULL) != MMB_OK || found != passes;
        passed += passes;
    }
    cr_assert(wrong == 0 && passed > 100 && passed < 950, "%s, %u probes", kernels->name, probes);

    guard_words[0]++;
    cr_assert_eq(step((mmb_set *)&direct, 0, &found, NULL), MMB_ERR_REPLACED);
    guard_words[0]--;
}

Test(pipeline, a_single_hash_makes_all_its_probes_and_fails_once_the_guard_does)
{
    for (size_t i = 0; i < sizeof payload; i++)
        payload[i] = model[i] = (uint8_t) ~(random_below(4) ? 0 : 1U << random_below(8));
    for (size_t i = 0; level(i); i++)
        for (unsigned probes = 1; probes <= 6; probes++)
            check_single_probes(level(i), probes);
}

Test(pipeline, batches_of_every_shape_match_one_step_at_a_time)
{
    const mmb_key_rule rules[] = {MMB_KEYS_TEXT, MMB_KEYS_BYTES, MMB_KEYS_INT, MMB_KEYS_IP};
    const size_t counts[] = {0, 1, 7, 31, 32, 33, 64, 95, 96, 97, 128, 500, 1023, 1024};
    for (size_t i = 0; level(i); i++)
        for (size_t kind = 0; kind < 2 * MMB_LENGTH(rules); kind++)
            for (size_t c = 0; c < MMB_LENGTH(counts); c++) {
                const mmb_bloom bloom = {payload, LINES, random_below(UINT64_MAX)};
                const mmb_hasher hasher = {rules[kind / 2], false, kind % 2 * 99};
                check_adds(level(i), &bloom, hasher, counts[c]);
                check_queries(level(i), &bloom, hasher, counts[c]);
            }
}

/* A value of any length, which is often one slip away from valid. */
static size_t random_spelling(mmb_key_rule rule, char *text, size_t room)
{
    size_t size = 0;
    if (rule != MMB_KEYS_IP)
        for (size_t digits = 1 + random_below(21); size < digits;)
            text[size++] = (char)('0' + random_below(10));
    for (int octet = 0; rule == MMB_KEYS_IP && octet < 4; octet++)
        size += (size_t)snprintf(text + size, room - size, "%s%.*u", octet ? "." : "",
                                 random_below(8) ? 1 : (int)random_below(5),
                                 (unsigned)random_below(270) >> random_below(8));
    static const char slips[] = "./:- +0\0\xAE\xB0";
    if (random_below(3) == 0)
        text[random_below(size)] = slips[random_below(sizeof slips - 1)];
    return size;
}

Test(pipeline, values_parse_as_they_do_singly)
{
    size_t valid_count = 0;
    size_t wrong = 0;
    for (int round = 0; round < 200000; round++) {
        const mmb_key_rule rule = round % 2   ? MMB_KEYS_IP
                                  : round % 4 ? MMB_KEYS_INT
                                              : MMB_KEYS_UINT;
        char text[32];
        const size_t size = random_spelling(rule, text, sizeof text);

        /* An exact copy, so that a sanitizer sees any read past the key. */
        const mmb_key key = {memcpy(malloc(size), text, size), size};
        int64_t wanted;
        uint8_t ipv6[MMB_IPV6_SIZE];
        const bool valid = mmb_parse_key(rule, key, &wanted, ipv6) == MMB_KEY_VALID;
        valid_count += valid;
        for (size_t i = 0; level(i); i++) {
            int64_t value;
            wrong += level(i)->parse_values(rule, &key, 1, false, &value) != valid ||
                     (valid && value != wanted);
        }
        free((void *)key.data);
    }
    cr_assert_eq(wrong, 0);
    cr_assert(valid_count > 80000 && valid_count < 180000);
}

Test(pipeline, integers_end_where_their_rule_does)
{
    const struct {
        const char *text;
        mmb_key_rule rule;
        bool valid;
        uint64_t value;
    } cases[] = {
        {"9223372036854775807", MMB_KEYS_INT, true, INT64_MAX},
        {"09223372036854775807", MMB_KEYS_INT, true, INT64_MAX},
        {"9223372036854775808", MMB_KEYS_INT, false, 0},
        {"9223372036854775808", MMB_KEYS_UINT, true, (uint64_t)1 << 63},
        {"18446744073709551615", MMB_KEYS_UINT, true, UINT64_MAX},
        {"18446744073709551616", MMB_KEYS_UINT, false, 0},
        {"99999999999999999999", MMB_KEYS_UINT, false, 0},
    };
    for (size_t c = 0; c < MMB_LENGTH(cases); c++)
        for (size_t i = 0; level(i); i++) {
            const mmb_key key = {cases[c].text, strlen(cases[c].text)};
            int64_t value;
            cr_assert_eq(level(i)->parse_values(cases[c].rule, &key, 1, false, &value),
                         cases[c].valid);
            cr_assert(!cases[c].valid || (uint64_t)value == cases[c].value, "%s", cases[c].text);
        }
}
