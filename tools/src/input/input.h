/* Where a command's keys come from, as its command line says. */
#ifndef TOOLS_INPUT_INPUT_H
#define TOOLS_INPUT_INPUT_H

#include "options/parser.h"

#include <mmbits/keys.h>

#define INPUT_SIZE_UNKNOWN UINT64_MAX

struct input {
    struct words keys;  /* From -e; they come first. */
    uint32_t field;     /* As in struct line_format. */
    const char *column; /* Its name, if the input is CSV. */
    char delimiter;
    size_t value_size; /* 4 or 8 for raw integers; 0 for lines. */
    bool skip_invalid;

    /* Set by input_prepare. */
    struct words paths;
    uint64_t size;   /* In bytes, of all the paths, before decompression. */
    bool compressed; /* Some file is, so there may be far more to read. */
    bool windowed;   /* Some path may need a decompression window: zstd, xz or any pipe. */
};

/* Fills a struct input. */
extern const struct option_group input_options;
/* The same without -e, for a command whose inputs have distinct roles. */
extern const struct option_group file_input_options;

/* Checks the options against each other, and that every path can be read, so that a mistake in the
 * last shows before hours are spent on the first. False after reporting a failure. */
bool input_prepare(struct input *input, struct words paths);

/* Whether the input can give keys of this rule. False after reporting why not. */
bool input_gives(const struct input *input, mmb_key_rule rule);

/* Whether the set at `path`, which has this rule, can take the input. False after reporting why
 * not. */
bool input_suits(const struct input *input, const char *path, mmb_key_rule rule);

#endif
