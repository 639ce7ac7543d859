/* Finding where dots or colons are spaced as an address's. Most text has no such place. */
#include "input/lines/places.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

enum {
    /* A pattern is at most 16 bytes long, so one that starts in this many ends in the window. */
    STRIDE = PLACES_WINDOW - 16,
    CANDIDATES_AT_ONCE = PLACES_AT_ONCE / 4,
};

/* Bit i of each is about byte i of a window. */
struct classes {
    uint64_t dots;
    uint64_t colons;
    uint64_t ipv6; /* Hex digits and colons. */
};

/* These set bit i if a bit of `next` is an octet, or a group, above it. */

static inline uint64_t before_octet(uint64_t next)
{
    return next >> 2 | next >> 3 | next >> 4;
}

static inline uint64_t before_group(uint64_t next)
{
    const uint64_t near = next >> 2 | next >> 3;
    return near | near >> 2;
}

static inline uint64_t mark_candidates(struct classes classes)
{
    const uint64_t dots = classes.dots;
    const uint64_t colons = classes.colons;
    const uint64_t quads = dots & before_octet(dots & before_octet(dots));

    /* A time has fewer than four colons. */
    const uint64_t pairs = colons & before_group(colons);
    const uint64_t fours = colons & before_group(colons & before_group(pairs));
    const uint64_t marks = fours | (colons & colons >> 1);

    /* The first mark of a run carries to its end, and so is the only one that the sum clears. */
    const uint64_t firsts = marks & ~(classes.ipv6 + marks);
    return (quads | firsts) & ((UINT64_C(1) << STRIDE) - 1);
}

__attribute__((always_inline)) static inline uint64_t scan_window(const char *window)
{
    struct classes classes = {0};
#pragma GCC unroll 4
    for (int i = 0; i < PLACES_WINDOW; i += SCAN_VECTOR) {
        const scan_bytes bytes = scan_load(window + i);
        classes.dots |= scan_mask(bytes == '.') << i;
        classes.colons |= scan_mask(bytes == ':') << i;
        classes.ipv6 |= scan_ipv6_bytes(bytes) << i;
    }
    return mark_candidates(classes);
}

#ifdef __x86_64__
WITH_AVX2 static uint64_t scan_window_avx2(const char *window)
{
    typedef unsigned char half __attribute__((vector_size(PLACES_WINDOW / 2)));
    struct classes classes = {0};
#pragma GCC unroll 2
    for (int i = 0; i < PLACES_WINDOW; i += PLACES_WINDOW / 2) {
        const half bytes = (half)_mm256_loadu_si256((const __m256i *)(window + i));
        const __m256i ipv6 =
            (__m256i)((bytes - '0' <= ':' - '0') | ((bytes | 0x20) - 'a' <= 'f' - 'a'));
        classes.dots |= (uint64_t)(uint32_t)_mm256_movemask_epi8((__m256i)(bytes == '.')) << i;
        classes.colons |= (uint64_t)(uint32_t)_mm256_movemask_epi8((__m256i)(bytes == ':')) << i;
        classes.ipv6 |= (uint64_t)(uint32_t)_mm256_movemask_epi8(ipv6) << i;
    }
    return mark_candidates(classes);
}

WITH_AVX2 __attribute__((flatten)) static void scan_windows_avx2(struct places *candidates)
{
    places_scan(candidates, scan_window_avx2, STRIDE, CANDIDATES_AT_ONCE);
}
#endif

static void scan_at_best_level(struct places *candidates)
{
#ifdef __x86_64__
    if (may_use_avx2()) {
        scan_windows_avx2(candidates);
        return;
    }
#endif
    places_scan(candidates, scan_window, STRIDE, CANDIDATES_AT_ONCE);
}

void find_candidates(struct places *candidates)
{
    scan_at_best_level(candidates);
    if (candidates->count > 0)
        return;

    for (size_t at = candidates->scanned; at < candidates->size; at += STRIDE) {
        char window[PLACES_WINDOW] = {0};
        memcpy(window, candidates->text + at, candidates->size - at);
        candidates->count +=
            scan_offsets(scan_window(window), at, candidates->offsets + candidates->count);
    }
    candidates->scanned = candidates->size;
    candidates->offsets[candidates->count++] = (uint32_t)candidates->size;
}
