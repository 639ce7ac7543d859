/* What every format of text is split into: lines, and the keys of each. */
#ifndef TOOLS_INPUT_BATCH_H
#define TOOLS_INPUT_BATCH_H

#include <mmbits/keys.h>

/* Why a line is invalid before any key rule is applied. Such a line has no keys. */
enum line_flaw {
    LINE_SOUND,
    LINE_HOLDS_CR,         /* A carriage return in the middle: most likely many lines in one. */
    LINE_HAS_SEVERAL_KEYS, /* Where the command takes one. */

    /* Of fields. */
    LINE_LACKS_FIELD,
    LINE_SPLITS_RANGE, /* The field is LO of "LO - HI". */

    /* Of CSV records. */
    LINE_TOO_NARROW,
    LINE_TOO_WIDE,
    LINE_STRAY_QUOTE,
    LINE_OPEN_QUOTE,   /* Where the record ends is not known, so it cannot be skipped. */
    LINE_OTHER_HEADER, /* Nor can this, since the rows below it have other columns. */

    /* Of JSON. */
    LINE_NOT_JSON,
    LINE_TOO_DEEP,
    LINE_HOLDS_OBJECT, /* Where the key should be. */
};

#define CR_CAUSE "a carriage return without a newline is inside the line"
#define CR_FIX "if lines end in CR alone, pipe the input through tr '\\r' '\\n'"

/* A line, or a CSV record. */
struct line {
    const char *text; /* With its line ending, if it has one, but no byte order mark. */
    uint32_t size;
    uint32_t index;   /* How many newlines of the buffer come before it. */
    uint16_t key_end; /* Its keys run from the previous line's key_end up to this. */
    uint8_t flaw;     /* An enum line_flaw. */
    bool continues;   /* It opens the next batch too, with the rest of its keys. */
};

#define BATCH_SIZE 512

/* Blank lines, comment lines and rows of empty cells are left out. Any other line is here, even if
 * it is sound and has no keys. */
struct batch {
    size_t line_count;
    size_t key_count;
    bool flawed; /* Some line has a flaw. */
    struct line lines[BATCH_SIZE];
    mmb_key keys[BATCH_SIZE];
};

static inline void batch_clear(struct batch *batch)
{
    batch->line_count = 0;
    batch->key_count = 0;
    batch->flawed = false;
}

static inline bool batch_has_room(const struct batch *batch)
{
    return batch->line_count < BATCH_SIZE && batch->key_count < BATCH_SIZE;
}

/* The keys that were added since the last line are this one's. */
static inline void batch_add_line(struct batch *batch, struct line line)
{
    line.key_end = (uint16_t)batch->key_count;
    batch->flawed |= line.flaw != LINE_SOUND;
    batch->lines[batch->line_count++] = line;
}

#endif
