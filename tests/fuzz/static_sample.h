/* A sound static filter that the library builds from a few bytes of input, and keys to ask it for.
 */
#ifndef TESTS_FUZZ_STATIC_SAMPLE_H
#define TESTS_FUZZ_STATIC_SAMPLE_H

#include "fuzz.h"

enum {
    /* Enough for eight shards, and at the greatest widths for a second chunk. */
    MOST_NUMBERED = 20000,
    MOST_OTHERS = 40,
    MOST_SPELT = 7,
    MOST_KEYS = MOST_NUMBERED + MOST_OTHERS + MOST_SPELT,
    MOST_KEY_SIZE = 288,
};

/* The numbered members come first, and then numbered keys that were not added. The last were spelt
 * by the input, and borrow from it. */
struct static_sample {
    mmb_params params;
    size_t count;
    size_t valued; /* So many of the first keys also have a value. */
    mmb_key keys[MOST_KEYS];
    int64_t values[MOST_KEYS];
    bool was_added[MOST_KEYS]; /* Otherwise it may be a member, or not, or malformed. */
    char texts[MOST_KEYS][MOST_KEY_SIZE];
};

void static_sample_build(struct static_sample *sample, const char *path, struct choices *choices);

#endif
