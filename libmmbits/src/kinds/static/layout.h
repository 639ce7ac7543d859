/* A static filter's header, and where the parts of its payload lie. */
#ifndef MMB_KINDS_STATIC_LAYOUT_H
#define MMB_KINDS_STATIC_LAYOUT_H

#include "kinds/bloom/fields.h"
#include "kinds/immutable.h"

/* AT_FPR and AT_KEY_SEED are as in a Bloom filter. */
enum {
    AT_WIDTH = 23,
    AT_BLOCKS = 32,
    AT_HASHES = 40,
    AT_HEX_DIGITS = 56,
    AT_SHARDS = 72,
    AT_STATIC_END = 80,
};

#define MMB_MIN_FINGERPRINT_BITS 2

/* The fields that follow from the keys. */
typedef struct mmb_static_totals {
    uint64_t hashes;
    uint64_t shards;
    uint64_t blocks;
    uint64_t hex_digits; /* Of every key; zero if they differ, or the rule is not hex. */
} mmb_static_totals;

mmb_static_totals mmb_static_totals_of(const mmb_header *header);
void mmb_store_static_totals(mmb_header *header, mmb_static_totals totals);

/* The bits of a fingerprint, which are also the bytes of a block. */
static inline unsigned mmb_width(const mmb_header *header)
{
    return header->bytes[AT_WIDTH];
}

static inline double mmb_rate_of_width(unsigned width)
{
    return 1 / (double)((uint64_t)1 << width);
}

/* The directory comes first, and has an entry past the last shard's. */
static inline uint64_t mmb_blocks_start(uint64_t shards)
{
    return mmb_round_up((shards + 1) * sizeof(uint64_t), MMB_PART_ALIGNMENT);
}

static inline uint64_t mmb_static_payload_size(mmb_static_totals totals, unsigned width)
{
    return mmb_blocks_start(totals.shards) +
           mmb_round_up(totals.blocks * width + MMB_RIBBON_SLACK, MMB_PART_ALIGNMENT);
}

/* As read_fields in mmb_schema. */
mmb_flaw mmb_read_static_fields(mmb_header *header);

#endif
