#include "kinds/exact/block.h"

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
    for (size_t i = 0; i < count; i++) {
        const uint64_t first = runs[i].first - base;
        const uint64_t last = runs[i].last - base;
        offsets[listed++] = first;
        if (form == MMB_FORM_VALUES && MMB_UNLIKELY(last - first > 1))
            for (uint64_t offset = first + 1; offset < last; offset++)
                offsets[listed++] = offset;
        offsets[listed] = last;
        listed += (form == MMB_FORM_RANGES) | (last > first);
    }
    return listed - 1;
}

mmb_block mmb_pack_runs(const mmb_run *runs, size_t run_count, uint8_t *bytes)
{
    uint64_t offsets[2 * MMB_BLOCK_RUNS + 1];
    const mmb_form form = mmb_form_of_runs(runs, run_count);
    const size_t count = list_offsets(runs, run_count, form, offsets);
    const uint64_t span = offsets[count];
    const unsigned width =
        (unsigned)mmb_min(mmb_bit_length(span / (count / OFFSETS_PER_BUCKET + 1)), MMB_MAX_WIDTH);
    const uint64_t descriptor =
        (uint64_t)form << 40 | (uint64_t)width << 42 | (uint64_t)count << 48 | span >> width << 56;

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
    for (size_t i = 1; i < table_size; i++)
        bytes[i] = (uint8_t)mmb_max(bytes[i], bytes[i - 1]);
    return (mmb_block){runs->first, descriptor, bytes};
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

/* Stores the base and the numbers after it. One that passes 2^64 comes out of order. */
static bool unpack_numbers(const mmb_block *block, uint64_t *numbers)
{
    const unsigned width = mmb_block_width(block->descriptor);
    const unsigned count = mmb_block_count(block->descriptor);
    const size_t table_size = mmb_block_table_size(block->descriptor);
    const uint8_t *table = block->bytes;

    /* A loop for each bucket would mispredict its end, so first mark where each one starts. */
    uint8_t bucket_at[256] = {0};
    bool sound = table[0] == 0 && table[table_size - 1] == count;
    for (size_t bucket = 0; bucket + 1 < table_size; bucket++) {
        bucket_at[table[bucket]] = (uint8_t)bucket;
        sound &= table[bucket] <= table[bucket + 1];
    }

    const uint64_t base = numbers[0] = block->base;
    uint64_t bucket = 0;
    for (unsigned i = 0; i < count; i++) {
        bucket = mmb_max(bucket, bucket_at[i]);
        numbers[i + 1] = base + (bucket << width | mmb_low_part(table + table_size, width, i));
    }
    return sound;
}

bool mmb_unpack_block(const mmb_block *block, mmb_unpacked *room, mmb_segment *segment)
{
    const mmb_form form = mmb_block_form(block->descriptor);
    if (form == MMB_FORM_BITS)
        return unpack_bits(block, room->window, segment);

    uint64_t numbers[256];
    const size_t count = mmb_block_count(block->descriptor) + 1;
    bool sound = unpack_numbers(block, numbers);
    mmb_run *run = room->runs;
    if (form == MMB_FORM_RANGES) {
        for (size_t i = 1; i < count; i += 2) {
            *run++ = (mmb_run){numbers[i - 1], numbers[i]};
            sound &= numbers[i - 1] <= numbers[i];
        }
        for (size_t i = 2; i < count; i += 2)
            sound &= (numbers[i] > numbers[i - 1]) & (numbers[i] - 1 != numbers[i - 1]);
        sound &= count % 2 == 0;
    } else {
        /* Each number is stored as the next run's first, which stands only if there is a gap. */
        run->first = numbers[0];
        for (size_t i = 1; i < count; i++) {
            run[0].last = numbers[i - 1];
            run[1].first = numbers[i];
            run += numbers[i] - 1 != numbers[i - 1];
            sound &= numbers[i] > numbers[i - 1];
        }
        run++->last = numbers[count - 1];
    }
    *segment = (mmb_segment){.runs = room->runs, .count = (size_t)(run - room->runs)};
    return sound;
}
