#include "kinds/exact/block.h"

#include "simd/kernels.h"

/* With 4 to 8 offsets in a bucket, the table and the low bits together are at their smallest. */
#define OFFSETS_PER_BUCKET 4

mmb_form mmb_form_of_runs(const mmb_run *runs, size_t count)
{
    uint64_t after_firsts = 0;
    for (size_t i = 0; i < count; i++)
        after_firsts += runs[i].last - runs[i].first;
    return after_firsts <= count ? MMB_FORM_VALUES : MMB_FORM_RANGES;
}

/* Stores the offsets, with the first, and returns how many follow that. */
static size_t list_offsets(const mmb_run *runs, size_t count, mmb_form form, uint64_t *offsets)
{
    const uint64_t base = runs->first;
    size_t listed = 0;
    size_t i = 0;
    do {
        const uint64_t first = runs[i].first - base;
        const uint64_t last = runs[i].last - base;
        offsets[listed++] = first;
        if (form == MMB_FORM_RANGES)
            offsets[listed++] = last;
        else
            for (uint64_t offset = first; MMB_UNLIKELY(offset < last);)
                offsets[listed++] = ++offset;
    } while (++i < count);
    return listed - 1;
}

static uint64_t describe_block(mmb_form form, unsigned width, size_t count, uint64_t span)
{
    return (uint64_t)form << 40 | (uint64_t)width << 42 | (uint64_t)count << 48 |
           span >> width << 56;
}

/* For a table in which each empty bucket has left a zero. */
static void fill_table_gaps(uint8_t *table, size_t size)
{
    uint8_t most = 0;
    for (size_t i = 1; i < size; i++)
        table[i] = most = (uint8_t)mmb_max(table[i], most);
}

mmb_block mmb_pack_runs(const mmb_run *runs, size_t run_count, uint8_t *bytes)
{
    uint64_t offsets[2 * MMB_BLOCK_RUNS];
    const mmb_form form = mmb_form_of_runs(runs, run_count);
    const size_t count = list_offsets(runs, run_count, form, offsets);
    const uint64_t span = offsets[count];
    const unsigned width =
        (unsigned)mmb_min(mmb_bit_length(span / (count / OFFSETS_PER_BUCKET + 1)), MMB_MAX_WIDTH);
    const uint64_t descriptor = describe_block(form, width, count, span);

    const size_t table_size = mmb_block_table_size(descriptor);
    const uint64_t low_mask = ((uint64_t)1 << width) - 1;
    uint8_t *lows = bytes + table_size;
    uint64_t pending = 0;
    unsigned pending_bits = 0;
    memset(bytes, 0, table_size);
    for (size_t i = 1; i <= count; i++) {
        bytes[(offsets[i] >> width) + 1] = (uint8_t)i;
        pending |= (offsets[i] & low_mask) << pending_bits;
        pending_bits += width;
        mmb_store64(lows, pending);
        lows += pending_bits / 8;
        pending >>= pending_bits & ~7U;
        pending_bits %= 8;
    }
    fill_table_gaps(bytes, table_size);
    return (mmb_block){runs->first, descriptor, bytes};
}

mmb_block mmb_pack_offsets(uint64_t base, const uint32_t *restrict offsets, size_t count,
                           uint8_t *restrict bytes)
{
    const uint32_t span = offsets[count - 1];
    const unsigned width = span >> 16 ? 16 : 8;
    const uint64_t descriptor = describe_block(MMB_FORM_VALUES, width, count - 1, span);
    const size_t table_size = mmb_block_table_size(descriptor);
    memset(bytes, 0, table_size);
    for (size_t i = 1; i < count; i++)
        bytes[(offsets[i] >> width) + 1] = (uint8_t)i;
    fill_table_gaps(bytes, table_size);

    uint8_t *lows = bytes + table_size;
    for (size_t i = 1; width == 8 && i < count; i++)
        lows[i - 1] = (uint8_t)offsets[i];
    for (size_t i = 1; width == 16 && i < count; i++)
        memcpy(lows + 2 * (i - 1), &(uint16_t){(uint16_t)offsets[i]}, sizeof(uint16_t));
    return (mmb_block){base, descriptor, bytes};
}

mmb_block mmb_block_of_words(const uint8_t *window, uint64_t base, size_t first, size_t end)
{
    return (mmb_block){base + 64 * first, (uint64_t)MMB_FORM_BITS << 40 | (end - first) << 48,
                       window + first * sizeof(uint64_t)};
}

static bool unpack_bits(const mmb_block *block, uint8_t *window, mmb_segment *segment)
{
    const size_t size = mmb_block_size(block->descriptor);
    const size_t start = block->base % MMB_WINDOW_BITS / 8;
    if (block->base % 64 != 0 || start + size > MMB_WINDOW_BYTES ||
        mmb_block_width(block->descriptor) != 0)
        return false;
    *segment = (mmb_segment){.bits = block->bytes, .base = mmb_window_of(block->base)};
    if (size < MMB_WINDOW_BYTES) {
        segment->bits = memset(window, 0, MMB_WINDOW_BYTES);
        memcpy(window + start, block->bytes, size);
    }
    return true;
}

/* Turns the table into the bucket of each offset. False if the table is out of order. A loop for
 * each bucket would mispredict its end, so each stores a fixed number of copies, and those after it
 * overwrite the excess. */
static bool list_buckets(const mmb_block *block, uint8_t *buckets)
{
    const uint8_t *table = block->bytes;
    const size_t count = mmb_block_last_bucket(block->descriptor) + 1;
    if (table[0] != 0 || table[count] != mmb_block_count(block->descriptor))
        return false;

    uint8_t copies __attribute__((vector_size(MMB_BUCKET_COPIES))) = {0};
    for (size_t bucket = 0, start = 0; bucket < count; bucket++, copies += 1) {
        const size_t end = table[bucket + 1];
        memcpy(buckets + start, &copies, MMB_BUCKET_COPIES);
        if (MMB_UNLIKELY(end - start > MMB_BUCKET_COPIES)) {
            if (end < start)
                return false;
            memset(buckets + start, (int)bucket, end - start);
        }
        start = end;
    }
    return true;
}

/* These three return the segment's count, or 0 if the numbers are out of order. One that passes
 * 2^64 comes out below the base. */

static size_t unpack_narrow_values(uint64_t base, const mmb_packed *packed, size_t count,
                                   uint32_t *offsets)
{
    offsets[0] = 0;
    if (!mmb_best_kernels()->unpack_offsets(packed, count, offsets + 1) ||
        base + offsets[count] < base)
        return 0;
    mmb_pad_offsets(offsets, count + 1);
    return count + 1;
}

static size_t unpack_values(uint64_t base, mmb_packed packed, size_t count, mmb_run *restrict runs)
{
    mmb_run *run = runs;
    uint64_t last = base;
    *run = (mmb_run){last, last};
    for (size_t i = 0; i < count; i++) {
        const uint64_t number = base + mmb_packed_offset(packed, i);
        if (MMB_UNLIKELY(number <= last))
            return 0;
        if (MMB_UNLIKELY(number - last == 1))
            run->last = number;
        else
            *++run = (mmb_run){number, number};
        last = number;
    }
    return (size_t)(run - runs) + 1;
}

static size_t unpack_ranges(uint64_t base, mmb_packed packed, size_t count, mmb_run *restrict runs)
{
    if (count % 2 == 0)
        return 0;
    uint64_t first = base;
    for (size_t i = 0;; i += 2) {
        const uint64_t last = base + mmb_packed_offset(packed, i);
        if (MMB_UNLIKELY(last < first))
            return 0;
        runs[i / 2] = (mmb_run){first, last};
        if (i + 1 == count)
            return i / 2 + 1;
        first = base + mmb_packed_offset(packed, i + 1);
        if (MMB_UNLIKELY(first <= last || first - last == 1))
            return 0;
    }
}

bool mmb_unpack_block(const mmb_block *block, mmb_unpacked *room, mmb_segment *segment)
{
    const mmb_form form = mmb_block_form(block->descriptor);
    if (form == MMB_FORM_BITS)
        return unpack_bits(block, room->window, segment);

    if (!list_buckets(block, room->buckets))
        return false;
    const size_t count = mmb_block_count(block->descriptor);
    const mmb_packed packed = {room->buckets,
                               block->bytes + mmb_block_table_size(block->descriptor),
                               mmb_block_width(block->descriptor)};
    *segment = (mmb_segment){.runs = room->runs, .base = block->base};
    if (form == MMB_FORM_RANGES) {
        segment->count = unpack_ranges(block->base, packed, count, room->runs);
    } else if (packed.width > MMB_NARROW_WIDTH) {
        segment->count = unpack_values(block->base, packed, count, room->runs);
    } else {
        segment->count = unpack_narrow_values(block->base, &packed, count, room->offsets);
        segment->offsets = room->offsets;
    }
    return segment->count > 0;
}
