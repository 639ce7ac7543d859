/* One block of numbers: its descriptor, and packing and unpacking it. */
#ifndef MMB_KINDS_EXACT_BLOCK_H
#define MMB_KINDS_EXACT_BLOCK_H

#include "kinds/exact/layout.h"
#include "simd/packed.h"

/* The most that the writer puts in a block that is not of bits. */
#define MMB_BLOCK_RUNS 128
#define MMB_MAX_WIDTH 56
#define MMB_MAX_BLOCK_SIZE MMB_WINDOW_BYTES

typedef enum mmb_form {
    MMB_FORM_VALUES = 1,
    MMB_FORM_RANGES = 2,
    MMB_FORM_BITS = 3,
} mmb_form;

typedef struct mmb_block {
    uint64_t base;
    uint64_t descriptor;
    const uint8_t *bytes; /* MMB_NUMBER_SLACK more may be read after them. */
} mmb_block;

static inline uint64_t mmb_block_start(uint64_t descriptor)
{
    return descriptor & (MMB_MAX_IMMUTABLE_SIZE - 1);
}

static inline mmb_form mmb_block_form(uint64_t descriptor)
{
    return descriptor >> 40 & 3;
}

static inline unsigned mmb_block_width(uint64_t descriptor)
{
    return descriptor >> 42 & 63;
}

static inline unsigned mmb_block_count(uint64_t descriptor)
{
    return descriptor >> 48 & 255;
}

static inline unsigned mmb_block_last_bucket(uint64_t descriptor)
{
    return (unsigned)(descriptor >> 56);
}

/* Of the table of buckets, which the low bits follow. */
static inline size_t mmb_block_table_size(uint64_t descriptor)
{
    return mmb_block_last_bucket(descriptor) + 2;
}

static inline size_t mmb_block_size(uint64_t descriptor)
{
    if (mmb_block_form(descriptor) == MMB_FORM_BITS)
        return (descriptor >> 48) * sizeof(uint64_t);
    return mmb_block_table_size(descriptor) +
           (mmb_block_count(descriptor) * mmb_block_width(descriptor) + 7) / 8;
}

static inline bool mmb_is_descriptor(uint64_t descriptor)
{
    return mmb_block_form(descriptor) != 0 && mmb_block_width(descriptor) <= MMB_MAX_WIDTH &&
           mmb_block_size(descriptor) - 1 < MMB_MAX_BLOCK_SIZE;
}

/* Which of the two forms suits these runs. */
mmb_form mmb_form_of_runs(const mmb_run *runs, size_t count);

/* These three leave the descriptor's start at 0. `bytes` has room for MMB_MAX_BLOCK_SIZE. */
mmb_block mmb_pack_runs(const mmb_run *runs, size_t count, uint8_t *bytes);
/* For offsets as a segment has them, of which the first is 0. Their low parts are whole bytes. */
mmb_block mmb_pack_offsets(uint64_t base, const uint32_t *offsets, size_t count, uint8_t *bytes);
mmb_block mmb_block_of_words(const uint8_t *window, uint64_t base, size_t first, size_t end);

#define MMB_BUCKET_COPIES 16

typedef union mmb_unpacked {
    struct {
        mmb_run runs[MMB_MOST_OFFSETS];
        uint32_t offsets[MMB_MOST_OFFSETS + MMB_OFFSET_PADDING];
        uint8_t buckets[MMB_MOST_OFFSETS + MMB_BUCKET_COPIES];
    };
    uint8_t window[MMB_WINDOW_BYTES];
} mmb_unpacked;

/* For a block of which mmb_is_descriptor holds. The segment points into `room` or the block. False
 * if the block breaks a rule. */
bool mmb_unpack_block(const mmb_block *block, mmb_unpacked *room, mmb_segment *segment);

#endif
