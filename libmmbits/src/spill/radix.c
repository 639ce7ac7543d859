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

void mmb_radix_sort(uint64_t *numbers, uint64_t *spare, uint32_t count)
{
    if (count <= FEW) {
        insert_all(numbers, numbers, count);
        return;
    }
    uint64_t least = numbers[0];
    uint64_t most = numbers[0];
    bool is_sorted = true;
    for (uint32_t i = 1; i < count; i++) {
        is_sorted &= numbers[i] >= most;
        least = mmb_min(least, numbers[i]);
        most = mmb_max(most, numbers[i]);
    }
    if (is_sorted)
        return;

    unsigned bits = mmb_log2(count) + 1;
    if (bits > BITS_IN_CACHE)
        bits = (unsigned)mmb_min(bits - BITS_IN_CACHE + 2, MOST_BITS_OUT_OF_CACHE);
    const unsigned shift = (unsigned)mmb_max(mmb_log2(most - least) + 1, bits) - bits;
    const uint32_t digits = (uint32_t)((most - least) >> shift) + 1;

    uint32_t next[1 << BITS_IN_CACHE];
    memset(next, 0, digits * sizeof *next);
    for (uint32_t i = 0; i < count; i++)
        next[(numbers[i] - least) >> shift]++;
    uint32_t largest = 0;
    for (uint32_t digit = 0, start = 0; digit < digits; digit++) {
        const uint32_t size = next[digit];
        largest = (uint32_t)mmb_max(largest, size);
        next[digit] = start;
        start += size;
    }
    for (uint32_t i = 0; i < count; i++) {
        uint64_t *place = spare + next[(numbers[i] - least) >> shift]++;
        *place = numbers[i];
        __builtin_prefetch(place + 8, 1);
    }

    for (uint32_t digit = 0, start = 0; largest > FEW && digit < digits; start = next[digit++])
        if (next[digit] - start > FEW)
            mmb_radix_sort(spare + start, numbers + start, next[digit] - start);
    insert_all(numbers, spare, count);
}
