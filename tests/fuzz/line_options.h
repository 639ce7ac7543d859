/* What a command line says about lines, as drawn from a fuzzer's input. */
#ifndef TESTS_FUZZ_LINE_OPTIONS_H
#define TESTS_FUZZ_LINE_OPTIONS_H

#include "fuzz.h"
#include "input/syntax.h"

struct line_options {
    enum purpose purpose;
    mmb_key_rule rule;
    struct fields fields;
    char delimiter;
};

/* Takes a byte for each member, and gives only what the command accepts. */
struct line_options choose_line_options(struct choices *choices);

static inline struct syntax syntax_of(const struct line_options *options)
{
    return syntax_for(options->purpose, options->rule, &options->fields, options->delimiter);
}

#endif
