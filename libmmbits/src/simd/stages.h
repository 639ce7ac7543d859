/* Probing several stages at once. Part of loops.h.
 *
 * One loop fetches a key's buckets and tests those of an earlier key. So the work on stages that
 * are in the cache hides behind the misses of those that are not. */
#ifndef MMB_SIMD_STAGES_H
#define MMB_SIMD_STAGES_H

enum {
    PROBES_IN_FLIGHT = 192
};

static const _Alignas(LINE_SIZE) uint64_t full_bucket[MMB_LANES] = {~0ULL, ~0ULL, ~0ULL, ~0ULL,
                                                                    ~0ULL, ~0ULL, ~0ULL, ~0ULL};

MMB_INLINE const uint8_t *fetch_in_stage(const mmb_stage_array *stages, size_t stage, uint64_t word,
                                         bool *all_readable)
{
    const mmb_bucket_range range = stages->ranges[stage];
    const uint64_t bucket = range.first + mmb_probe_bucket(word, range.count);
    if (MMB_UNLIKELY(!atomic_load_explicit(&stages->readable[bucket / MMB_CHUNK_BUCKETS],
                                           memory_order_relaxed))) {
        *all_readable = false;
        return (const uint8_t *)full_bucket;
    }
    const uint8_t *at = mmb_grouped_bucket(stages->payload, bucket);
    mmb_fetch_far(at);
    return at;
}

static bool probe_stages(const mmb_stage_array *given, const uint64_t *hashes, size_t count,
                         uint64_t *hits)
{
    /* A copy can stay in registers across the stores. */
    const mmb_stage_array stages = *given;
    const size_t width = stages.count;
    const uint8_t *ring[PROBES_IN_FLIGHT];
    const size_t lag = mmb_min(PROBES_IN_FLIGHT / width, count);
    const uint8_t **end = ring + lag * width;
    bool all_readable = true;
    for (size_t key = 0; key < lag; key++)
        for (size_t j = 0; j < width; j++)
            ring[key * width + j] = fetch_in_stage(
                &stages, j, mmb_probe_word(hashes[key], stages.probe_seed), &all_readable);

    const uint8_t **row = ring;
    for (size_t key = 0; key < count; key++) {
        const line wanted =
            line_of_pattern(mmb_probe_pattern(mmb_probe_word(hashes[key], stages.probe_seed)));
        const bool fetches = key + lag < count;
        const uint64_t word = mmb_probe_word(hashes[fetches ? key + lag : key], stages.probe_seed);
        uint64_t found = 0;
        for (size_t j = width; j-- > 0;) {
            found = 2 * found + line_covers(line_load(row[j]), wanted);
            if (fetches)
                row[j] = fetch_in_stage(&stages, j, word, &all_readable);
        }
        hits[key] = found;
        row = row + width == end ? ring : row + width;
    }
    return all_readable;
}

#endif
