/* The table of record formats. The rest of the reader knows a format only by its row. */
#ifndef TOOLS_INPUT_RECORD_FORMAT_H
#define TOOLS_INPUT_RECORD_FORMAT_H

#include "input/batch.h"

struct block;
struct blocks;
struct draft;
struct input;
struct work;

#define REASON_SIZE 1400

/* Why some input was refused, and what to do about it. The fix may be empty. */
struct reason {
    char cause[REASON_SIZE];
    char fix[REASON_SIZE];
};

/* An operation that a format has no use for is NULL. */
struct record_format {
    const char *option; /* That chooses it. */
    bool (*is_chosen)(const struct input *input);
    bool is_text; /* Its batches are of lines. Otherwise they are of values. */
    bool takes_delimiter;

    /* Cutting the inputs into blocks, one thread at a time. */

    /* Sets the unit, and any other limits than the budget's. */
    void (*prepare)(struct blocks *blocks);
    void (*open)(struct blocks *blocks);
    /* Where a block could end, given that it could not before the last `fresh` bytes; or 0. */
    size_t (*find_end)(struct blocks *blocks, struct draft *draft, size_t fresh);
    /* Gives a block of data its context, or another kind. */
    void (*label)(struct blocks *blocks, struct block *block);
    /* For a draft that has passed the limit and has no end. It may read on. */
    void (*explain_overlong)(struct blocks *blocks, const struct draft *draft,
                             struct reason *reason);
    /* Called as each block commits, and after the last. False after reporting a failure. */
    bool (*review)(struct blocks *blocks, bool ended);
    void (*release)(struct blocks *blocks);

    /* Splitting a block of data, on any thread. */

    void (*begin)(struct work *work);
    /* Fills the work's batch. False if none is left. */
    bool (*split)(struct work *work);
    /* Sets the work's extent, even if the splitting stopped early. */
    void (*end)(struct work *work);
    /* For a line of the batch with one of the format's own flaws. */
    void (*explain_flaw)(const struct work *work, const struct line *line, struct reason *reason);
    /* For an invalid line of the block, the options that would read it. False to advise nothing,
     * not even skipping it. */
    bool (*advise)(const struct work *work, const char *line, char fix[REASON_SIZE]);
};

extern const struct record_format lines_format;
extern const struct record_format fields_format;
extern const struct record_format csv_format;
extern const struct record_format json_format;
extern const struct record_format raw_format;

#endif
