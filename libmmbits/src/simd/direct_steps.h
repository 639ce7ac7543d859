/* The steps of direct.h: from a key to its hash, and from that to an answer. Part of loops.h. */
#ifndef MMB_SIMD_DIRECT_STEPS_H
#define MMB_SIMD_DIRECT_STEPS_H

#include "simd/pipeline.h"
#include "simd/ribbon_loops.h"

#define DEFINE_KEY_STEP(name, form)                                                                \
    __attribute__((flatten)) static mmb_status name(mmb_set *set, mmb_key key, bool *found,        \
                                                    mmb_error *err)                                \
    {                                                                                              \
        const mmb_direct *direct = mmb_direct_of(set);                                             \
        uint64_t hash;                                                                             \
        if (MMB_UNLIKELY(!mmb_hash_quickly(form, &direct->hasher, key, &hash)))                    \
            return direct->has_unusual_key(set, key, found, err);                                  \
        return mmb_has_hash(set, hash, found, err);                                                \
    }

DEFINE_KEY_STEP(hash_bytes, MMB_FORM_BYTES)
DEFINE_KEY_STEP(hash_text, MMB_FORM_TEXT)
DEFINE_KEY_STEP(hash_any_case, MMB_FORM_ANY_CASE)
DEFINE_KEY_STEP(hash_hex, MMB_FORM_HEX)
DEFINE_KEY_STEP(hash_host, MMB_FORM_HOST)

MMB_INLINE mmb_status parse_key(mmb_set *set, mmb_key_rule rule, mmb_key key, bool *found,
                                mmb_error *err)
{
    const mmb_direct *direct = mmb_direct_of(set);
    int64_t value;
    return parse_plain_value(rule, key, &value) ? direct->has_int(set, value, found, err)
                                                : direct->has_unusual_key(set, key, found, err);
}

static mmb_status parse_integer(mmb_set *set, mmb_key key, bool *found, mmb_error *err)
{
    return parse_key(set, MMB_KEYS_INT, key, found, err);
}

static mmb_status parse_unsigned(mmb_set *set, mmb_key key, bool *found, mmb_error *err)
{
    return parse_key(set, MMB_KEYS_UINT, key, found, err);
}

static mmb_status parse_address(mmb_set *set, mmb_key key, bool *found, mmb_error *err)
{
    return parse_key(set, MMB_KEYS_IP, key, found, err);
}

__attribute__((flatten)) static mmb_status hash_integer(mmb_set *set, int64_t value, bool *found,
                                                        mmb_error *err)
{
    const uint64_t seed = mmb_direct_of(set)->hasher.plain.seed;
    return mmb_has_hash(set, mmb_hash_value(MMB_KEYS_INT, value, seed), found, err);
}

__attribute__((flatten)) static mmb_status hash_address(mmb_set *set, int64_t value, bool *found,
                                                        mmb_error *err)
{
    const mmb_direct *direct = mmb_direct_of(set);
    if (MMB_UNLIKELY(!mmb_value_fits_rule(MMB_KEYS_IP, value)))
        return direct->has_unusual_int(set, value, found, err);
    return mmb_has_hash(set, mmb_hash_value(MMB_KEYS_IP, value, direct->hasher.plain.seed), found,
                        err);
}

MMB_INLINE mmb_status vouch(mmb_set *set, uint64_t hash, bool *found, mmb_error *err)
{
    const mmb_direct *direct = mmb_direct_of(set);
    return mmb_guard_holds(&direct->guard) ? MMB_OK
                                           : direct->has_unusual_hash(set, hash, found, err);
}

/* No probe waits for the one before: a wrong guess at its result would cost a whole miss. */
MMB_INLINE mmb_status probe_bloom(mmb_set *set, unsigned probes, uint64_t hash, bool *found,
                                  mmb_error *err)
{
    const mmb_checked_bloom *filter = (const mmb_checked_bloom *)mmb_direct_of(set)->state;
    mmb_bloom bloom = filter->first;
    bool is_found = true;
#pragma GCC unroll 3
    for (unsigned round = 0; round < probes; round++) {
        if (round > 0)
            bloom.probe_seed = mmb_load64(filter->probe_seeds + round * sizeof(uint64_t));
        const mmb_probe probe = mmb_probe_of(&bloom, hash);
        is_found &= passes(probe.bucket, probe.pattern);
    }
    *found = is_found;
    return vouch(set, hash, found, err);
}

static mmb_status probe_once(mmb_set *set, uint64_t hash, bool *found, mmb_error *err)
{
    return probe_bloom(set, 1, hash, found, err);
}

static mmb_status probe_twice(mmb_set *set, uint64_t hash, bool *found, mmb_error *err)
{
    return probe_bloom(set, 2, hash, found, err);
}

static mmb_status probe_thrice(mmb_set *set, uint64_t hash, bool *found, mmb_error *err)
{
    return probe_bloom(set, 3, hash, found, err);
}

static mmb_status probe_often(mmb_set *set, uint64_t hash, bool *found, mmb_error *err)
{
    return probe_bloom(set, ((const mmb_checked_bloom *)mmb_direct_of(set)->state)->probes, hash,
                       found, err);
}

static mmb_status probe_ribbon(mmb_set *set, uint64_t hash, bool *found, mmb_error *err)
{
    const mmb_direct *direct = mmb_direct_of(set);
    const mmb_ribbon *ribbon = (const mmb_ribbon *)direct->state;
    mmb_ribbon_probe probe;
    if (!mmb_locate_row(ribbon, hash, &probe))
        return direct->has_unusual_hash(set, hash, found, err);
    *found = row_holds(probe, ribbon->width, ribbon->column_mask);
    return vouch(set, hash, found, err);
}

#define DIRECT_STEPS                                                                               \
    {                                                                                              \
        .hash_key = {[MMB_FORM_BYTES] = hash_bytes,                                                \
                     [MMB_FORM_TEXT] = hash_text,                                                  \
                     [MMB_FORM_ANY_CASE] = hash_any_case,                                          \
                     [MMB_FORM_HEX] = hash_hex,                                                    \
                     [MMB_FORM_HOST] = hash_host},                                                 \
        .parse_integer = parse_integer, .parse_unsigned = parse_unsigned,                          \
        .parse_address = parse_address, .hash_integer = hash_integer,                              \
        .hash_address = hash_address,                                                              \
        .probe_bloom = {probe_once, probe_twice, probe_thrice, probe_often},                       \
        .probe_ribbon = probe_ribbon,                                                              \
    }

#endif
