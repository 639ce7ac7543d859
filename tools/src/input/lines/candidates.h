/* Yields the places in a buffer where dots or colons are spaced as an address's. Most text has
 * none. As with newlines, many are found at a time, with no branch for each. */
#ifndef TOOLS_INPUT_LINES_CANDIDATES_H
#define TOOLS_INPUT_LINES_CANDIDATES_H

#include <stddef.h>
#include <stdint.h>

#define CANDIDATES_AT_ONCE 128

struct candidates {
    const char *text;
    size_t size;
    size_t scanned;

    /* The offsets from `next` up to `count` are still to come. The rest is room to overshoot. */
    size_t next;
    size_t count;
    uint32_t offsets[CANDIDATES_AT_ONCE + 64];
};

/* `size` must be below 4 GiB. */
void candidates_start(struct candidates *candidates, const char *text, size_t size);

/* Replaces the offsets with at least one more. Past the last candidate, that is the text's size. */
void candidates_refill(struct candidates *candidates);

/* The first dot of three, or a colon of a run of hex digits and colons that has four or a pair. */
static inline const char *candidates_take(struct candidates *candidates)
{
    if (candidates->next == candidates->count)
        candidates_refill(candidates);
    return candidates->text + candidates->offsets[candidates->next++];
}

#endif
