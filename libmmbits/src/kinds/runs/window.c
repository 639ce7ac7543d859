#include "kinds/runs/window.h"

#include "simd/kernels.h"

/* By words, and not by bytes as mmb_fill_run, so that most short runs take the same branch. */
void mmb_paint_runs(uint8_t *bits, uint64_t base, const mmb_run *runs, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const uint64_t first = mmb_max(runs[i].first, base) - base;
        const uint64_t last = mmb_min(runs[i].last - base, MMB_WINDOW_BITS - 1);
        uint8_t *head = bits + first / 64 * 8;
        uint8_t *tail = bits + last / 64 * 8;
        const uint64_t from_first = UINT64_MAX << first % 64;
        const uint64_t to_last = UINT64_MAX >> (63 - last % 64);
        if (head == tail) {
            mmb_store64(head, mmb_load64(head) | (from_first & to_last));
            continue;
        }
        mmb_store64(head, mmb_load64(head) | from_first);
        memset(head + 8, 0xFF, (size_t)(tail - head) - 8);
        mmb_store64(tail, mmb_load64(tail) | to_last);
    }
}

void mmb_paint_offsets(uint8_t *restrict bits, const mmb_segment *segment, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const uint64_t bit = (segment->base + segment->offsets[i]) % MMB_WINDOW_BITS;
        bits[bit / 8] |= (uint8_t)(1 << bit % 8);
    }
}

uint32_t mmb_window_members(const uint8_t *bits)
{
    return (uint32_t)mmb_best_kernels()->count_cells(bits, MMB_WINDOW_BYTES, 1);
}

mmb_u128 mmb_segment_members(const mmb_segment *segment)
{
    if (segment->bits)
        return mmb_window_members(segment->bits);
    if (segment->offsets)
        return segment->count;
    uint64_t after_firsts = 0;
    for (size_t i = 0; i < segment->count; i++)
        after_firsts += segment->runs[i].last - segment->runs[i].first;
    return (mmb_u128)after_firsts + segment->count;
}

uint32_t mmb_window_runs(const uint8_t *bits)
{
    return (uint32_t)mmb_best_kernels()->count_runs(bits, MMB_WINDOW_BYTES);
}

/* The first clear bit from `at` on, or the end of the window. */
static uint32_t find_clear(const uint8_t *bits, uint32_t at)
{
    for (uint64_t mask = UINT64_MAX << at % 64; at < MMB_WINDOW_BITS; mask = UINT64_MAX) {
        at -= at % 64;
        const uint64_t clear = ~mmb_load64(bits + at / 8) & mask;
        if (clear)
            return at + (uint32_t)__builtin_ctzll(clear);
        at += 64;
    }
    return MMB_WINDOW_BITS;
}

/* A bit for each of 64 words, set if it is not zero. */
MMB_INLINE uint64_t occupied_words(const uint8_t *bits)
{
    uint64_t occupied = 0;
#pragma GCC unroll 8
    for (size_t i = 64; i > 0; i--)
        occupied = 2 * occupied + (mmb_load64(bits + 8 * (i - 1)) != 0);
    return occupied;
}

/* Whether the next word is zero cannot be predicted, so there is no branch for it. */
size_t mmb_runs_of_window(const uint8_t *bits, uint64_t base, uint32_t *at, mmb_run *restrict runs,
                          size_t capacity)
{
    const uint32_t from = *at;
    size_t count = 0;
    uint64_t last = 0;
    for (size_t stretch = from / 64; stretch < MMB_WINDOW_WORDS; stretch = (stretch | 63) + 1) {
        for (uint64_t occupied = occupied_words(bits + stretch / 64 * 512) >> stretch % 64;
             occupied; occupied &= occupied - 1) {
            const size_t index = stretch + (size_t)__builtin_ctzll(occupied);
            const uint64_t word =
                mmb_load64(bits + 8 * index) & UINT64_MAX << (index == from / 64 ? from % 64 : 0);
            for (uint64_t firsts = word & ~(word << 1), lasts = word & ~(word >> 1); firsts;
                 firsts &= firsts - 1, lasts &= lasts - 1) {
                const uint64_t first = base + 64 * index + (uint64_t)__builtin_ctzll(firsts);
                if (MMB_UNLIKELY(first - 1 == last) && count > 0) {
                    count--;
                } else if (MMB_UNLIKELY(count == capacity)) {
                    *at = (uint32_t)(first - base);
                    return count;
                } else {
                    runs[count].first = first;
                }
                runs[count++].last = last = base + 64 * index + (uint64_t)__builtin_ctzll(lasts);
            }
        }
    }
    *at = MMB_WINDOW_BITS;
    return count;
}

mmb_run mmb_run_around(const uint8_t *bits, uint64_t base, uint32_t at)
{
    uint32_t word = at - at % 64;
    uint64_t clear = ~mmb_load64(bits + word / 8) & ~(UINT64_MAX << at % 64);
    while (!clear && word > 0) {
        word -= 64;
        clear = ~mmb_load64(bits + word / 8);
    }
    return (mmb_run){base + (clear ? word + mmb_log2(clear) + 1 : 0),
                     base + find_clear(bits, at + 1) - 1};
}
