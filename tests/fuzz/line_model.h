/* What the splitter should make of a line, worked out one byte at a time. */
#ifndef TESTS_FUZZ_LINE_MODEL_H
#define TESTS_FUZZ_LINE_MODEL_H

#include "input/lines/split.h"

struct model_line {
    const char *text;
    size_t size;
    bool kept; /* It belongs in a batch. */
    enum line_flaw flaw;
    size_t key_count;
};

/* The line at `start`, which is before `end`. `keys` needs room for one more than the bytes. */
struct model_line model_line(struct syntax format, const char *start, const char *end,
                             mmb_key *keys);

bool model_is_blank(char c);

#endif
