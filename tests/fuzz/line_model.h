/* What the splitter should make of a line, worked out one byte at a time from the options. */
#ifndef TESTS_FUZZ_LINE_MODEL_H
#define TESTS_FUZZ_LINE_MODEL_H

#include "input/lines/split.h"
#include "line_options.h"

/* All that passes from one line to the next. */
struct model_reader {
    const struct line_options *options;
    struct line_context context;
    uint32_t lossy_lines;
};

struct model_line {
    const char *text;
    size_t size;
    bool kept; /* It belongs in a batch. */
    enum line_flaw flaw;
    size_t key_count;
};

/* The line at `start`, which is before `end`. `keys` needs room for one more than the bytes. */
struct model_line model_line(struct model_reader *reader, const char *start, const char *end,
                             mmb_key *keys);

#endif
