/* A sound exact set that the library builds from a few bytes of input, and keys to ask it for. */
#ifndef TESTS_FUZZ_EXACT_SAMPLE_H
#define TESTS_FUZZ_EXACT_SAMPLE_H

#include "fuzz.h"

__extension__ typedef unsigned __int128 uint128;

enum {
    MOST_ASKED = 48,
    MOST_KEY_SIZE = 400,
};

/* A key of int, uint or ip. Those of one family are consecutive just where their numbers are: a
 * signed value is raised by 2^63, and an IPv6 address is its ordinal in format-spec/exact.md. */
struct point {
    bool is_ipv6;
    uint128 number;
};

struct asked_key {
    char text[MOST_KEY_SIZE]; /* In its canonical spelling. */
    size_t size;
    struct point point; /* If the rule has numbers. */
    bool was_added;     /* Otherwise it may or may not be a member. */
};

struct exact_sample {
    mmb_key_rule rule;
    size_t asked_count;
    struct asked_key asked[MOST_ASKED];
};

struct point point_of(mmb_key_rule rule, mmb_wide_value value, bool is_ipv6);
struct asked_key key_at(mmb_key_rule rule, struct point point);

void exact_sample_build(struct exact_sample *sample, mmb_key_rule rule, const char *path,
                        struct choices *choices);

#endif
