/* Where a command's keys come from, as its command line says. */
#ifndef TOOLS_INPUT_INPUT_H
#define TOOLS_INPUT_INPUT_H

#include "input/record_format.h"
#include "input/syntax.h"
#include "options/parser.h"

#define INPUT_SIZE_UNKNOWN UINT64_MAX

/* Of --binary. */
struct value_type {
    const char *name;
    size_t size;
    mmb_key_rule rule;     /* The default for it. */
    mmb_key_rule misreads; /* The rule that would take some of its values for others, or zero. */
};

struct input {
    struct words keys; /* From -e; they come first. */
    struct fields fields;
    const char *column;
    struct words json_keys;
    const struct value_type *value_type;
    char delimiter;
    bool skip_invalid;

    /* For build to set. */
    bool rule_is_default;   /* So a list that looks like something else gets a note. */
    bool refuses_web_pages; /* An input that is one is an error. */
    bool needs_a_key;       /* It is an error if lines were skipped and none was left. */

    /* Set by input_prepare. */
    const struct record_format *format;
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

/* The rule that the input's format implies, or MMB_KEYS_DEFAULT. */
mmb_key_rule input_rule(const struct input *input);

/* Whether the input can give keys of this rule. `path` is the set that has it, or NULL. False after
 * reporting why not. */
bool input_suits(const struct input *input, const char *path, mmb_key_rule rule);

#endif
