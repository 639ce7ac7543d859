/* Where a key's hash lands in a filter. */
#ifndef MMB_KINDS_BLOOM_PROBE_H
#define MMB_KINDS_BLOOM_PROBE_H

#include "format/header.h"
#include "simd/kernels.h"

static inline size_t mmb_line_size(const mmb_header *header)
{
    return MMB_LINE_POSITIONS / 8 * header->cell_bits;
}

MMB_INLINE void mmb_locate_lines(const mmb_header *header, uint8_t *payload, size_t line_size,
                                 unsigned round, const uint64_t *hashes, size_t count,
                                 mmb_probe *probes, size_t step)
{
    const uint64_t seed = header->probe_seeds[round];
    const uint64_t lines = header->lines;
    for (size_t i = 0; i < count; i++) {
        const uint64_t word = mmb_probe_word(hashes[i], seed);
        uint8_t *line = payload + mmb_probe_line(word, lines) * line_size;
        for (size_t at = 0; at < line_size; at += 64)
            mmb_fetch_far(line + at);
        probes[i * step] = (mmb_probe){line, mmb_probe_pattern(word)};
    }
}

/* Stores probe number `round` of each hash, `step` apart, and starts to fetch its line. */
MMB_INLINE void mmb_locate(const mmb_header *header, uint8_t *payload, unsigned round,
                           const uint64_t *hashes, size_t count, mmb_probe *probes, size_t step)
{
    if (header->kind == MMB_BLOOM)
        mmb_locate_lines(header, payload, 64, round, hashes, count, probes, step);
    else
        mmb_locate_lines(header, payload, 256, round, hashes, count, probes, step);
}

#endif
