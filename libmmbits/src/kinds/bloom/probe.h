/* Where a key's hash lands in a filter. */
#ifndef MMB_KINDS_BLOOM_PROBE_H
#define MMB_KINDS_BLOOM_PROBE_H

#include "kinds/bloom/fields.h"

MMB_INLINE void mmb_locate_buckets(const mmb_header *header, uint8_t *payload, size_t bucket_size,
                                   unsigned round, const uint64_t *hashes, size_t count,
                                   mmb_probe *probes, size_t step)
{
    const uint64_t seed = mmb_probe_seed(header, round);
    const uint64_t buckets = mmb_buckets(header);
    for (size_t i = 0; i < count; i++) {
        const uint64_t word = mmb_probe_word(hashes[i], seed);
        uint8_t *bucket = payload + mmb_probe_bucket(word, buckets) * bucket_size;
        for (size_t at = 0; at < bucket_size; at += 64)
            mmb_fetch_far(bucket + at);
        probes[i * step] = (mmb_probe){bucket, mmb_probe_pattern(word)};
    }
}

/* Stores probe number `round` of each hash, `step` apart, and starts to fetch its bucket. */
MMB_INLINE void mmb_locate(const mmb_header *header, uint8_t *payload, unsigned round,
                           const uint64_t *hashes, size_t count, mmb_probe *probes, size_t step)
{
    if (!mmb_has_counters(header))
        mmb_locate_buckets(header, payload, 64, round, hashes, count, probes, step);
    else
        mmb_locate_buckets(header, payload, 256, round, hashes, count, probes, step);
}

#endif
