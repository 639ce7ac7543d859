/* The loops that hash keys, and take them all the way to their buckets of a Bloom filter. Part of
 * loops.h. */
#ifndef MMB_SIMD_PIPELINE_H
#define MMB_SIMD_PIPELINE_H

#include "core/quick_hash.h"

/* How many keys each step of the pipeline is behind the hashing. */
enum {
    GROUP = 32,
    FAR_FETCH_LAG = GROUP,
    NEAR_FETCH_LAG = 88,
    LANDING_LAG = 3 * GROUP,
};

struct flight {
    uint8_t *buckets[MMB_KERNEL_BATCH];
    uint64_t patterns[MMB_KERNEL_BATCH];
};

MMB_INLINE bool passes(const uint8_t *at, uint64_t pattern)
{
    return line_covers(line_load(at), line_of_pattern(pattern));
}

MMB_INLINE void locate(const mmb_bloom *bloom, const uint64_t *hashes, struct flight *flight,
                       size_t first, size_t end)
{
    size_t i = first;
#ifdef LOCATES_AT_ONCE
    for (; i + LOCATES_AT_ONCE <= end; i += LOCATES_AT_ONCE)
        locate_several(bloom, hashes + i, flight->buckets + i, flight->patterns + i);
#endif
    for (; i < end; i++) {
        const mmb_probe probe = mmb_probe_of(bloom, hashes[i]);
        flight->buckets[i] = probe.bucket;
        flight->patterns[i] = probe.pattern;
    }
}

/* The last step: a test, or if there is nowhere to put its result, an add. */
MMB_INLINE void land(const struct flight *flight, size_t i, uint8_t *hits)
{
    uint8_t *at = flight->buckets[i];
    if (hits)
        hits[i] = passes(at, flight->patterns[i]);
    else
        line_store(at, line_or(line_load(at), line_of_pattern(flight->patterns[i])));
}

MMB_INLINE bool hash_one(mmb_key_form form, const mmb_quick_hasher *quick, mmb_batch batch,
                         size_t i, uint64_t *hash)
{
    int64_t value;
    if (form != MMB_FORM_PARSED || !parse_plain_value(quick->plain.rule, batch.keys[i], &value))
        return mmb_hash_in_form(form, quick, batch, i, hash);
    *hash = mmb_hash_value(quick->plain.rule, value, quick->plain.seed);
    return true;
}

MMB_INLINE size_t hash_all(mmb_key_form form, const mmb_quick_hasher *quick, mmb_batch batch,
                           uint64_t *restrict hashes)
{
    size_t i = 0;
    while (i < batch.count && hash_one(form, quick, batch, i, &hashes[i]))
        i++;
    return i;
}

__attribute__((flatten)) static size_t hash_keys(const mmb_hasher *hasher, mmb_batch batch,
                                                 uint64_t *hashes)
{
    MMB_RETURN_IN_FORM(hash_all, hasher, batch, hashes);
}

/* Hashes from `i` to the end of its group, and takes earlier keys through their next steps, so
 * that arithmetic and waiting for memory overlap. It stops short at an invalid key. */
MMB_INLINE size_t advance(mmb_key_form form, const mmb_quick_hasher *quick, mmb_batch batch,
                          size_t i, bool filled, const struct flight *flight,
                          uint64_t *restrict hashes, uint8_t *restrict hits)
{
    for (const size_t end = mmb_min(i + GROUP, batch.count); i < end; i++) {
        if (filled || i >= FAR_FETCH_LAG)
            mmb_fetch_far(flight->buckets[i - FAR_FETCH_LAG]);
        if (!hash_one(form, quick, batch, i, &hashes[i]))
            break;
        if (filled) {
            __builtin_prefetch(flight->buckets[i - NEAR_FETCH_LAG]);
            land(flight, i - LANDING_LAG, hits);
        }
    }
    return i;
}

MMB_INLINE size_t pipeline(mmb_key_form form, const mmb_quick_hasher *quick, mmb_batch batch,
                           mmb_bloom bloom, uint64_t *restrict hashes, uint8_t *restrict hits)
{
    struct flight flight;
    size_t done = 0;
    for (size_t first = 0; done == first; first += GROUP) {
        done = first < LANDING_LAG
                   ? advance(form, quick, batch, first, false, &flight, hashes, hits)
                   : advance(form, quick, batch, first, true, &flight, hashes, hits);
        locate(&bloom, hashes, &flight, first, done);
    }
    for (size_t i = done - mmb_min(done, FAR_FETCH_LAG); i < done; i++)
        mmb_fetch_far(flight.buckets[i]);
    for (size_t i = done - mmb_min(done, LANDING_LAG); i < done; i++)
        land(&flight, i, hits);
    return done;
}

__attribute__((flatten, nonnull)) static size_t probe_keys(const mmb_bloom *bloom,
                                                           const mmb_hasher *hasher,
                                                           mmb_batch batch, uint64_t *hashes,
                                                           uint8_t *hits)
{
    MMB_RETURN_IN_FORM(pipeline, hasher, batch, *bloom, hashes, hits);
}

__attribute__((nonnull)) static void probe_hashes(const mmb_bloom *bloom, const uint64_t *hashes,
                                                  size_t count, uint8_t *hits)
{
    (void)pipeline(MMB_FORM_HASHES, NULL, (mmb_batch){.count = count}, *bloom, (uint64_t *)hashes,
                   hits);
}

__attribute__((flatten)) static size_t set_keys(const mmb_bloom *bloom, const mmb_hasher *hasher,
                                                mmb_batch batch, uint64_t *hashes)
{
    MMB_RETURN_IN_FORM(pipeline, hasher, batch, *bloom, hashes, NULL);
}

static void set_hashes(const mmb_bloom *bloom, const uint64_t *hashes, size_t count)
{
    for (size_t at = 0; at < count; at += MMB_KERNEL_BATCH) {
        const mmb_batch batch = {.count = mmb_min(count - at, MMB_KERNEL_BATCH)};
        (void)pipeline(MMB_FORM_HASHES, NULL, batch, *bloom, (uint64_t *)hashes + at, NULL);
    }
}

#endif
