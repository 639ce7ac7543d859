/* Places in a buffer, yielded in turn. They are found many at a time, with no branch for each,
 * since the CPU cannot predict where the next will be. */
#ifndef TOOLS_INPUT_LINES_PLACES_H
#define TOOLS_INPUT_LINES_PLACES_H

#include "input/scan.h"

#define PLACES_AT_ONCE 512
#define PLACES_WINDOW 64

struct places {
    const char *text;
    size_t size;
    size_t scanned;

    /* The offsets from `next` up to `count` are still to come. The rest is room to overshoot. */
    size_t next;
    size_t count;
    uint32_t offsets[PLACES_AT_ONCE + 72];
};

/* Stores at least one more offset, from the first on. Past the last place, that is the text's size.
 */
typedef void place_finder(struct places *places);
place_finder find_newlines;
/* The first dot of three, or a colon of a run of hex digits and colons that has four or a pair. */
place_finder find_candidates;

/* Sets bit i if byte i of a window is a place. */
typedef uint64_t window_scanner(const char *window);

/* For the finders: scans whole windows, `stride` bytes apart, until it has `enough` places. */
__attribute__((always_inline)) static inline void
places_scan(struct places *places, window_scanner *scan, size_t stride, size_t enough)
{
    const char *text = places->text;
    const size_t size = places->size;
    size_t at = places->scanned;
    size_t count = 0;

    for (; count < enough && at + PLACES_WINDOW <= size; at += stride)
        count += scan_offsets(scan(text + at), at, places->offsets + count);
    places->scanned = at;
    places->count = count;
}

/* `size` must be below 4 GiB. */
static inline void places_start(struct places *places, const char *text, size_t size)
{
    places->text = text;
    places->size = size;
    places->scanned = places->next = places->count = 0;
}

static inline const char *places_take(struct places *places, place_finder *find)
{
    if (places->next == places->count) {
        places->next = 0;
        find(places);
    }
    return places->text + places->offsets[places->next++];
}

#endif
