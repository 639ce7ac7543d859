/* Yields the newlines of a buffer in turn. They are found many at a time, with no branch for each,
 * since the CPU cannot predict where a line will end. */
#ifndef TOOLS_INPUT_LINES_NEWLINES_H
#define TOOLS_INPUT_LINES_NEWLINES_H

#include <stddef.h>
#include <stdint.h>

#define NEWLINES_AT_ONCE 512

struct newlines {
    const char *text;
    size_t size;
    size_t scanned;

    /* The offsets from `next` up to `count` are still to come. The rest is room to overshoot. */
    size_t next;
    size_t count;
    uint32_t offsets[NEWLINES_AT_ONCE + 72];
};

/* `size` must be below 4 GiB. */
void newlines_start(struct newlines *newlines, const char *text, size_t size);

/* Replaces the offsets with at least one more. Past the last newline, that is the text's size. */
void newlines_refill(struct newlines *newlines);

static inline const char *newlines_take(struct newlines *newlines)
{
    if (newlines->next == newlines->count)
        newlines_refill(newlines);
    return newlines->text + newlines->offsets[newlines->next++];
}

#endif
