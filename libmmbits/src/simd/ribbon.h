/* Where a hash lands in the ribbon of a static filter, in the words of format-spec/static.md. */
#ifndef MMB_SIMD_RIBBON_H
#define MMB_SIMD_RIBBON_H

#include "core/bytes.h"

/* A block has a byte for each bit of the fingerprints, its column, and a slot is one bit of each of
 * those bytes. So the 64 slots of a row lie side by side, and a vector takes many columns at once.
 */
#define MMB_BLOCK_SLOTS 8
#define MMB_ROW_BLOCKS 8
#define MMB_MAX_FINGERPRINT_BITS 32
/* A vector reaches less than this far past a block. */
#define MMB_RIBBON_SLACK 16

/* A shard's entry in the directory is its first block, above the attempt that solved it. */
#define MMB_ATTEMPT_BITS 16

/* One key's equation: the XOR of the slots that the coefficients select, from `slot` on, is the
 * fingerprint. That is the low bits of the hash. */
typedef struct mmb_ribbon_row {
    uint64_t coefficients;
    uint32_t slot;
    uint32_t fingerprint;
} mmb_ribbon_row;

/* The same, once the slots have been found. */
typedef struct mmb_ribbon_probe {
    const uint8_t *blocks;
    uint64_t coefficients;
    uint32_t fingerprint;
} mmb_ribbon_probe;

/* This word decides a row, and no two hashes share it. */
static inline uint64_t mmb_row_word(uint64_t hash, uint64_t attempt)
{
    return (hash ^ attempt * 0xD6E8FEB86659FD93U) * 0x9E3779B97F4A7C15U;
}

static inline uint64_t mmb_row_block(uint64_t word, uint64_t shard_blocks)
{
    return mmb_reduce(word, shard_blocks - (MMB_ROW_BLOCKS - 1));
}

static inline uint64_t mmb_row_coefficients(uint64_t word)
{
    return (word ^ word >> 32) * 0xBF58476D1CE4E5B9U;
}

typedef struct mmb_ribbon {
    const uint8_t *directory;
    const uint8_t *blocks;
    uint64_t shards;
    uint64_t block_count;
    size_t width;
    uint32_t column_mask;
} mmb_ribbon;

/* The entry of the hash's shard. The next says where that ends. */
static inline const uint8_t *mmb_shard_entry(const mmb_ribbon *ribbon, uint64_t hash)
{
    return ribbon->directory + mmb_reduce(hash, ribbon->shards) * sizeof(uint64_t);
}

/* False if the directory names blocks that cannot be a shard. */
MMB_INLINE bool mmb_locate_row(const mmb_ribbon *ribbon, uint64_t hash, mmb_ribbon_probe *probe)
{
    const uint8_t *entries = mmb_shard_entry(ribbon, hash);
    const uint64_t entry = mmb_load64(entries);
    const uint64_t first = entry >> MMB_ATTEMPT_BITS;
    const uint64_t end = mmb_load64(entries + sizeof entry) >> MMB_ATTEMPT_BITS;
    if (MMB_UNLIKELY(end < first + MMB_ROW_BLOCKS || end > ribbon->block_count))
        return false;

    const uint64_t word = mmb_row_word(hash, (uint16_t)entry);
    const uint64_t block = first + mmb_row_block(word, end - first);
    *probe = (mmb_ribbon_probe){ribbon->blocks + block * ribbon->width, mmb_row_coefficients(word),
                                (uint32_t)hash};
    return true;
}

static inline uint32_t mmb_column_mask(size_t width)
{
    return UINT32_MAX >> (MMB_MAX_FINGERPRINT_BITS - width);
}

#endif
