/* Key rules: from a caller's keys to hashes, or to a message that says what is wrong. */
#ifndef MMB_CORE_KEYS_H
#define MMB_CORE_KEYS_H

#include "core/parse.h"

/* The keys of one call, as bytes or as integers, so that each operation is written once. */
typedef struct mmb_batch {
    const mmb_key *keys; /* NULL if the batch is of values. */
    const int64_t *values;
    size_t count;
} mmb_batch;

static inline mmb_batch mmb_key_batch(const mmb_key *keys, size_t count)
{
    return (mmb_batch){.keys = keys, .count = count};
}

static inline mmb_batch mmb_value_batch(const int64_t *values, size_t count)
{
    return (mmb_batch){.values = values, .count = count};
}

/* Up to `most` keys, from `start`. */
static inline mmb_batch mmb_batch_slice(mmb_batch batch, size_t start, size_t most)
{
    const size_t count = batch.count - start < most ? batch.count - start : most;
    return batch.keys ? mmb_key_batch(batch.keys + start, count)
                      : mmb_value_batch(batch.values + start, count);
}

static inline bool mmb_rule_has_values(mmb_key_rule rule)
{
    return rule == MMB_KEYS_INT || rule == MMB_KEYS_UINT || rule == MMB_KEYS_IP;
}

static inline bool mmb_rule_has_names(mmb_key_rule rule)
{
    return rule == MMB_KEYS_HOST || rule == MMB_KEYS_DOMAIN;
}

/* For whatever goes by a key's hash, which says nothing of the names above it. */
mmb_status mmb_refuse_domains(mmb_key_rule rule, mmb_error *err);

static inline bool mmb_value_fits_rule(mmb_key_rule rule, int64_t value)
{
    return rule != MMB_KEYS_IP || (uint64_t)value <= UINT32_MAX;
}

/* Fails for a batch of integers under a rule that has none. */
mmb_status mmb_check_batch(mmb_key_rule rule, mmb_batch batch, mmb_error *err);

static inline void mmb_fold_case(uint8_t *out, const uint8_t *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        out[i] = (uint8_t)(bytes[i] + ((uint8_t)(bytes[i] - 'A') < 26 ? 'a' - 'A' : 0));
}

/* Everything that decides a key's hash. */
typedef struct mmb_hasher {
    mmb_key_rule rule;
    bool ignore_case;
    uint64_t seed;
} mmb_hasher;

/* Whether a trimmed key stands for its own bytes. */
static inline bool mmb_keys_are_verbatim(const mmb_hasher *hasher)
{
    return hasher->rule == MMB_KEYS_BYTES ||
           (hasher->rule == MMB_KEYS_TEXT && !hasher->ignore_case);
}

/* False if the key is malformed. */
bool mmb_hash_key(const mmb_hasher *hasher, mmb_key key, uint64_t *hash);

/* The part of a key that is spelled, under a rule that has no values. False if it is malformed. */
bool mmb_trim_key(mmb_key_rule rule, mmb_key key, mmb_key *trimmed);

/* Explains why key `index` is not one valid key. */
mmb_status mmb_invalid_key(mmb_key_rule rule, mmb_batch batch, size_t index, mmb_error *err);

/* Puts a fault into words. */
mmb_status mmb_key_error(mmb_key_rule rule, mmb_key key, mmb_key_fault fault, mmb_error *err);

/* A value as users write it under the rule. */
typedef struct mmb_value_text {
    char text[24];
} mmb_value_text;
mmb_value_text mmb_spell_value(mmb_key_rule rule, int64_t value);

#endif
