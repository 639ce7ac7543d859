/* Finding the newlines of a buffer. */
#include "input/lines/places.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

static uint64_t scan_window(const char *window)
{
    uint64_t mask = 0;
#pragma GCC unroll 4
    for (int i = 0; i < PLACES_WINDOW; i += SCAN_VECTOR)
        mask |= scan_mask(scan_load(window + i) == '\n') << i;
    return mask;
}

#ifdef __x86_64__
WITH_AVX2 static uint64_t scan_window_avx2(const char *window)
{
    const __m256i *halves = (const __m256i *)window;
    __m256i newline = _mm256_set1_epi8('\n');
    uint64_t low =
        (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(_mm256_loadu_si256(halves), newline));
    uint64_t high =
        (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(_mm256_loadu_si256(halves + 1), newline));
    return high << 32 | low;
}

WITH_AVX2 __attribute__((flatten)) static void scan_windows_avx2(struct places *newlines)
{
    places_scan(newlines, scan_window_avx2, PLACES_WINDOW, PLACES_AT_ONCE);
}
#endif

static void scan_at_best_level(struct places *newlines)
{
#ifdef __x86_64__
    if (may_use_avx2()) {
        scan_windows_avx2(newlines);
        return;
    }
#endif
    places_scan(newlines, scan_window, PLACES_WINDOW, PLACES_AT_ONCE);
}

void find_newlines(struct places *newlines)
{
    scan_at_best_level(newlines);
    if (newlines->count > 0)
        return;

    for (; newlines->scanned < newlines->size; newlines->scanned++)
        if (newlines->text[newlines->scanned] == '\n')
            newlines->offsets[newlines->count++] = (uint32_t)newlines->scanned;
    newlines->offsets[newlines->count++] = (uint32_t)newlines->size;
}
