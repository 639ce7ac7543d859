#include "kinds/runs/window.h"

#include "simd/kernels.h"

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

uint32_t mmb_window_members(const uint8_t *bits)
{
    return (uint32_t)mmb_best_kernels()->count_cells(bits, MMB_WINDOW_BYTES, 1);
}

mmb_u128 mmb_segment_members(const mmb_segment *segment)
{
    if (segment->bits)
        return mmb_window_members(segment->bits);
    uint64_t after_firsts = 0;
    for (size_t i = 0; i < segment->count; i++)
        after_firsts += segment->runs[i].last - segment->runs[i].first;
    return (mmb_u128)after_firsts + segment->count;
}

/* A run starts at each set bit that follows a clear one. */
uint32_t mmb_window_runs(const uint8_t *bits)
{
    uint64_t starts[MMB_WINDOW_WORDS];
    starts[0] = mmb_load64(bits) & ~(mmb_load64(bits) << 1);
    for (size_t i = 1; i < MMB_WINDOW_WORDS; i++) {
        const uint64_t word = mmb_load64(bits + 8 * i);
        starts[i] = word & ~(word << 1 | mmb_load64(bits + 8 * (i - 1)) >> 63);
    }
    return mmb_window_members((const uint8_t *)starts);
}

/* The first bit from `at` on that differs from those of `fill`, or the end of the window. */
MMB_INLINE uint32_t find_change(const uint8_t *bits, uint32_t at, uint64_t fill)
{
    for (uint64_t mask = UINT64_MAX << at % 64; at < MMB_WINDOW_BITS; mask = UINT64_MAX) {
        at -= at % 64;
        const uint64_t word = (mmb_load64(bits + at / 8) ^ fill) & mask;
        if (word)
            return at + (uint32_t)__builtin_ctzll(word);
        at += 64;
    }
    return MMB_WINDOW_BITS;
}

size_t mmb_runs_of_window(const uint8_t *bits, uint64_t base, uint32_t *at, mmb_run *runs,
                          size_t capacity)
{
    size_t count = 0;
    uint32_t end = *at;
    for (uint32_t first; count < capacity && (first = find_change(bits, end, 0)) < MMB_WINDOW_BITS;
         count++) {
        end = find_change(bits, first + 1, UINT64_MAX);
        runs[count] = (mmb_run){base + first, base + end - 1};
    }
    *at = count < capacity ? MMB_WINDOW_BITS : end;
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
                     base + find_change(bits, at + 1, UINT64_MAX) - 1};
}
