/* Splitting text into lines and keys. This does no I/O, allocates nothing and stays within the
 * buffer that it is given. What makes a key valid is left to the library. */
#ifndef TOOLS_INPUT_SPLIT_H
#define TOOLS_INPUT_SPLIT_H

#include "input/lines/newlines.h"
#include "input/scan.h"

#include <mmbits/keys.h>

#define FIELD_WHOLE_LINE 0
#define FIELD_ALL UINT32_MAX

struct line_format {
    uint32_t field; /* From 1, or FIELD_*. */
    char delimiter; /* Zero: runs of blanks. */
    bool comments;  /* A # at the start of a line or after a blank begins one. */
    bool exact;     /* Blanks can be part of a key, or all of it. */
};

struct line_format line_format_for(mmb_key_rule rule, uint32_t field, char delimiter);

mmb_key trim_blanks(mmb_key key);

/* Why a line is invalid before any key rule is applied. Such a line has no keys. */
enum line_flaw {
    LINE_SOUND,
    LINE_LACKS_FIELD,
    LINE_HOLDS_CR, /* A carriage return in the middle: most likely many lines in one. */

    /* Of CSV records. */
    LINE_TOO_NARROW,
    LINE_TOO_WIDE,
    LINE_STRAY_QUOTE,
    LINE_OPEN_QUOTE, /* Where the record ends is not known, so it cannot be skipped. */
};

#define CR_CAUSE "a carriage return without a newline is inside the line"
#define CR_FIX "if lines end in CR alone, pipe the input through tr '\\r' '\\n'"

struct line {
    const char *text; /* With its line ending, if it has one, but no byte order mark. */
    uint32_t size;
    uint32_t index;   /* How many newlines of the buffer come before it. */
    uint16_t key_end; /* Its keys run from the previous line's key_end up to this. */
    uint8_t flaw;     /* An enum line_flaw. */
    bool continues;   /* It opens the next batch too, with the rest of its keys. */
};

#define BATCH_SIZE 512

/* Blank lines, comment lines and rows of empty cells are left out. A line whose chosen cell is
 * empty is here, sound and without keys. */
struct batch {
    size_t line_count;
    size_t key_count;
    bool flawed; /* Some line has a flaw. */
    struct line lines[BATCH_SIZE];
    mmb_key keys[BATCH_SIZE];
};

struct splitter {
    struct line_format format;
    const char *cursor; /* The start of the next line. */
    const char *end;
    struct newlines newlines;
    uint32_t newline_count; /* So far. */

    /* The next of each at or after the last line, so that lines without them cost no search. */
    const char *next_cr;
    const char *next_hash;

    /* A line whose fields overflowed the last batch, and those that are left. */
    struct line unfinished;
    const char *rest;
    const char *rest_end;
};

/* `size` must be below 4 GiB. */
void splitter_start(struct splitter *splitter, struct line_format format, const char *text,
                    size_t size);

/* Fills the batch, which borrows from the text. False if no lines are left. */
bool splitter_next(struct splitter *splitter, struct batch *batch);

#endif
