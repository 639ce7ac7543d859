/* From the most significant digit, which is taken from the range that the numbers really have. So
 * clusters and small numbers cost no more passes than they need. */
#include "spill/radix.h"

#include "core/bytes.h"

enum {
    FEW = 24,
    /* A pass that stays in the cache leaves about one number for each digit. Any other writes to
     * no more places than the cache can keep open. */
    BITS_IN_CACHE = 12,
    MOST_BITS_OUT_OF_CACHE = 9,
};

/* For numbers that are each near their place. `out` may be `numbers`. */
static void insert_all(uint64_t *out, const uint64_t *numbers, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        const uint64_t number = numbers[i];
        uint32_t at = i;
        for (; at > 0 && out[at - 1] > number; at--)
            out[at] = out[at - 1];
        out[at] = number;
    }
}

struct spread {
    uint64_t least;
    uint64_t most;
    bool is_sorted;
};

MMB_INLINE struct spread spread_of(const uint64_t *numbers, uint32_t count)
{
    struct spread spread = {numbers[0], numbers[0], true};
    for (uint32_t i = 1; i < count; i++) {
        spread.is_sorted &= numbers[i] >= spread.most;
        spread.least = mmb_min(spread.least, numbers[i]);
        spread.most = mmb_max(spread.most, numbers[i]);
    }
    return spread;
}

/* As mmb_radix_split. *largest becomes the size of the largest part. */
MMB_INLINE uint32_t split(const uint64_t *numbers, uint64_t *out, uint32_t count,
                          struct spread spread, unsigned bits, uint32_t *next, uint32_t *largest)
{
    const uint64_t least = spread.least;
    const unsigned shift = (unsigned)mmb_max(mmb_bit_length(spread.most - least), bits) - bits;
    const uint32_t digits = (uint32_t)((spread.most - least) >> shift) + 1;

    memset(next, 0, digits * sizeof *next);
    for (uint32_t i = 0; i < count; i++)
        next[(numbers[i] - least) >> shift]++;
    *largest = 0;
    for (uint32_t digit = 0, start = 0; digit < digits; digit++) {
        const uint32_t size = next[digit];
        *largest = (uint32_t)mmb_max(*largest, size);
        next[digit] = start;
        start += size;
    }
    for (uint32_t i = 0; i < count; i++) {
        uint64_t *place = out + next[(numbers[i] - least) >> shift]++;
        *place = numbers[i];
        __builtin_prefetch(place + 8, 1);
    }
    return digits;
}

uint32_t mmb_radix_split(const uint64_t *numbers, uint64_t *out, uint32_t count, unsigned bits,
                         uint32_t *ends)
{
    uint32_t largest;
    return split(numbers, out, count, spread_of(numbers, count), bits, ends, &largest);
}

void mmb_radix_sort(uint64_t *numbers, uint64_t *spare, uint32_t count)
{
    if (count <= FEW) {
        insert_all(numbers, numbers, count);
        return;
    }
    const struct spread spread = spread_of(numbers, count);
    if (spread.is_sorted)
        return;

    unsigned bits = mmb_log2(count) + 1;
    if (bits > BITS_IN_CACHE)
        bits = (unsigned)mmb_min(bits - BITS_IN_CACHE + 2, MOST_BITS_OUT_OF_CACHE);
    uint32_t ends[1 << BITS_IN_CACHE];
    uint32_t largest;
    const uint32_t digits = split(numbers, spare, count, spread, bits, ends, &largest);
    for (uint32_t digit = 0, start = 0; largest > FEW && digit < digits; start = ends[digit++])
        if (ends[digit] - start > FEW)
            mmb_radix_sort(spare + start, numbers + start, ends[digit] - start);
    insert_all(numbers, spare, count);
}
