#include "kinds/exact/numbers.h"

#include "kinds/exact/exact.h"
#include "kinds/exact/index.h"

#include <stdlib.h>

static const char bad_block[] = "a block of numbers is invalid";

/* For a block whose key has been touched. `is_readable` says that the whole file has been. */
MMB_INLINE mmb_status locate_block(const mmb_exact *exact, const uint8_t *keys, uint64_t index,
                                   bool is_readable, mmb_block *block, mmb_error *err)
{
    const uint64_t place = index * sizeof(uint64_t);
    if (!is_readable)
        MMB_TRY(mmb_touch_part(exact, MMB_DESCRIPTORS, place, 1, err));
    const uint64_t descriptor = mmb_load64(mmb_part_bytes(exact, MMB_DESCRIPTORS, place));
    const uint64_t start = mmb_block_start(descriptor);
    const size_t size = mmb_block_size(descriptor);
    if (MMB_UNLIKELY(!mmb_is_descriptor(descriptor) ||
                     start + size > MMB_TOTAL(exact, number_bytes)))
        return MMB_FAIL_INVALID(exact, bad_block, err);
    *block = (mmb_block){mmb_load64(keys + place), descriptor,
                         mmb_part_bytes(exact, MMB_NUMBER_BLOCKS, start)};
    return is_readable ? MMB_OK : mmb_touch_part(exact, MMB_NUMBER_BLOCKS, start, size, err);
}

static const uint8_t *keys_of_blocks(const mmb_exact *exact)
{
    return mmb_part_bytes(exact, MMB_DESCRIPTORS, 0) -
           mmb_level_size(MMB_TOTAL(exact, number_blocks), 0);
}

mmb_status mmb_read_block(const mmb_exact *exact, uint64_t index, mmb_block *block, mmb_error *err)
{
    MMB_TRY(mmb_read_index_key(exact, MMB_NUMBER_INDEX, MMB_TOTAL(exact, number_blocks), index,
                               &block->base, err));
    return locate_block(exact, keys_of_blocks(exact), index, false, block, err);
}

/* A lookup within a block goes by steps, each of which waits for the one before. So a batch takes
 * each step for all of its numbers. A number below the base has a huge offset, and so needs no test
 * of its own. */
struct lookup {
    const uint8_t *bytes;
    uint64_t descriptor;
    uint64_t offset;

    /* The search among the stored offsets of its bucket, which in a block of bits are none. */
    const uint8_t *lows;
    uint64_t low_mask;
    uint64_t low;
    unsigned width;
    unsigned below; /* So many are known to be below it. */
    unsigned end;
};

MMB_INLINE bool is_in_bits(const struct lookup *lookup)
{
    return mmb_block_form(lookup->descriptor) == MMB_FORM_BITS;
}

MMB_INLINE void begin_lookup(struct lookup *lookup, const mmb_block *block, uint64_t number)
{
    lookup->bytes = block->bytes;
    lookup->descriptor = block->descriptor;
    lookup->offset = number - block->base;
    lookup->width = mmb_block_width(block->descriptor);
    __builtin_prefetch(lookup->bytes + (is_in_bits(lookup)
                                            ? lookup->offset / 8 % MMB_WINDOW_BYTES
                                            : lookup->offset >> lookup->width & 255));
}

/* Returns how many offsets the bucket has. */
MMB_INLINE unsigned find_bucket(struct lookup *lookup)
{
    const uint64_t descriptor = lookup->descriptor;
    const unsigned width = lookup->width;
    lookup->low_mask = ((uint64_t)1 << width) - 1;
    lookup->low = lookup->offset & lookup->low_mask;
    if (is_in_bits(lookup)) {
        lookup->lows = lookup->bytes;
        return lookup->width = lookup->below = lookup->end = 0;
    }
    const uint64_t bucket = lookup->offset >> width;
    const uint64_t last = mmb_block_last_bucket(descriptor);
    const unsigned end =
        (unsigned)mmb_min(lookup->bytes[mmb_min(bucket, last) + 1], mmb_block_count(descriptor));
    const unsigned first = (unsigned)mmb_min(lookup->bytes[mmb_min(bucket, last + 1)], end);
    lookup->below = first;
    lookup->end = end;
    lookup->lows = lookup->bytes + mmb_block_table_size(descriptor);
    __builtin_prefetch(lookup->lows + first * width / 8);
    __builtin_prefetch(lookup->lows + end * width / 8);
    return end - first;
}

MMB_INLINE uint64_t low_at(const struct lookup *lookup, int64_t index)
{
    const int64_t bit = index * lookup->width;
    return mmb_load64(lookup->lows + (bit >> 3)) >> (bit & 7) & lookup->low_mask;
}

/* One step of a binary search. */
MMB_INLINE void search_bucket(struct lookup *lookup, unsigned step)
{
    const unsigned below = lookup->below;
    const unsigned tried = (unsigned)mmb_min(below + step, lookup->end);
    lookup->below =
        (unsigned)mmb_choose(low_at(lookup, (int64_t)tried - 1) < lookup->low, tried, below);
}

MMB_INLINE bool finish_lookup(const struct lookup *lookup)
{
    const uint64_t descriptor = lookup->descriptor;
    const uint64_t offset = lookup->offset;
    if (is_in_bits(lookup))
        return offset / 8 < mmb_block_size(descriptor) &&
               lookup->bytes[offset / 8] >> offset % 8 & 1;
    const unsigned below = lookup->below;
    const bool is_stored = (below < lookup->end) & (low_at(lookup, below) == lookup->low);
    const bool is_inside = (mmb_block_form(descriptor) == MMB_FORM_RANGES) & (below % 2 == 0);
    return is_stored | is_inside | (offset == 0);
}

MMB_INLINE mmb_status find_numbers(const mmb_exact *exact, const uint64_t *numbers, size_t count,
                                   mmb_answer *answers, mmb_error *err)
{
    const uint64_t blocks = MMB_TOTAL(exact, number_blocks);
    if (blocks == 0) {
        memset(answers, MMB_NO, count);
        return MMB_OK;
    }

    uint64_t found[MMB_LOOKUP_BATCH];
    struct lookup lookups[MMB_LOOKUP_BATCH];
    const uint8_t *keys = keys_of_blocks(exact);
    const bool is_readable = mmb_all_readable(exact->file);
    MMB_TRY(mmb_search_index(exact, MMB_NUMBER_INDEX, blocks, numbers, count, found, err));
    for (size_t i = 0; i < count; i++) {
        mmb_block block;
        MMB_TRY(locate_block(exact, keys, found[i], is_readable, &block, err));
        begin_lookup(&lookups[i], &block, numbers[i]);
    }
    unsigned sizes = 0;
    for (size_t i = 0; i < count; i++) {
        const unsigned size = find_bucket(&lookups[i]);
        for (unsigned step = 128; MMB_UNLIKELY(size >= 16) && step > 8; step /= 2)
            search_bucket(&lookups[i], step);
        sizes |= size;
    }
    for (unsigned step = 8; sizes > 0 && step > 0; step /= 2)
        for (size_t i = 0; i < count; i++)
            search_bucket(&lookups[i], step);
    for (size_t i = 0; i < count; i++)
        answers[i] = finish_lookup(&lookups[i]);
    return MMB_OK;
}

mmb_status mmb_find_numbers(const mmb_exact *exact, const uint64_t *numbers, size_t count,
                            mmb_answer *answers, mmb_error *err)
{
    return find_numbers(exact, numbers, count, answers, err);
}

mmb_status mmb_find_number(const mmb_exact *exact, uint64_t number, bool *found, mmb_error *err)
{
    mmb_answer answer = MMB_NO;
    const mmb_status status = find_numbers(exact, &number, 1, &answer, err);
    *found = answer;
    return status;
}

struct cursor {
    mmb_run_cursor cursor;
    mmb_exact exact;
    uint64_t next_block;
    bool started;
    uint64_t last; /* The last number that a segment has covered. */
    mmb_unpacked room;
};

static mmb_status skip_blocks(struct cursor *cursor, uint64_t blocks, uint64_t from, mmb_error *err)
{
    const mmb_exact *exact = &cursor->exact;
    uint64_t base;
    uint64_t found;
    if (cursor->next_block + 1 == blocks)
        return MMB_OK;
    MMB_TRY(
        mmb_read_index_key(exact, MMB_NUMBER_INDEX, blocks, cursor->next_block + 1, &base, err));
    if (base > from)
        return MMB_OK;
    MMB_TRY(mmb_search_index(exact, MMB_NUMBER_INDEX, blocks, &from, 1, &found, err));
    cursor->next_block = mmb_max(cursor->next_block, found);
    return MMB_OK;
}

static mmb_status next_segment(mmb_run_cursor *base, uint64_t from, mmb_segment *segment,
                               mmb_error *err)
{
    struct cursor *cursor = (struct cursor *)base;
    const mmb_exact *exact = &cursor->exact;
    const uint64_t blocks = MMB_TOTAL(exact, number_blocks);
    *segment = (mmb_segment){0};
    if (cursor->next_block == blocks)
        return MMB_OK;

    mmb_block block;
    MMB_TRY(skip_blocks(cursor, blocks, from, err));
    MMB_TRY(mmb_read_block(exact, cursor->next_block++, &block, err));
    if (!mmb_unpack_block(&block, &cursor->room, segment))
        return MMB_FAIL_INVALID(exact, bad_block, err);

    const uint64_t first = segment->bits ? segment->base : block.base;
    if (cursor->started &&
        (first <= cursor->last || (first - 1 == cursor->last && first != mmb_window_of(first))))
        return MMB_FAIL_INVALID(exact, "the blocks of numbers are out of order", err);
    cursor->started = true;
    cursor->last =
        segment->bits ? first + MMB_WINDOW_BITS - 1 : mmb_last_at(segment, segment->count - 1);
    if (mmb_rule_of(exact) == MMB_KEYS_IP && cursor->last > UINT32_MAX)
        return MMB_FAIL_INVALID(exact, "a number is no IPv4 address", err);
    return MMB_OK;
}

static mmb_status find(mmb_run_cursor *cursor, const uint64_t *numbers, size_t count,
                       mmb_answer *answers, mmb_error *err)
{
    return mmb_find_numbers(&((struct cursor *)cursor)->exact, numbers, count, answers, err);
}

mmb_status mmb_exact_open_cursor(mmb_file *file, mmb_run_cursor **out, mmb_error *err)
{
    mmb_exact exact;
    *out = NULL;
    MMB_TRY(mmb_exact_of(file, &exact, err));
    struct cursor *cursor = malloc(sizeof *cursor);
    if (!cursor)
        return MMB_FAIL_MEMORY(err);
    cursor->cursor = (mmb_run_cursor){next_segment, mmb_run_cursor_free, find};
    cursor->exact = exact;
    cursor->next_block = 0;
    cursor->started = false;
    *out = &cursor->cursor;
    return MMB_OK;
}
