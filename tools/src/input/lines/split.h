/* Splitting text into lines and keys. This does no I/O, allocates nothing and stays within the
 * buffer that it is given. What makes a key valid is left to the library. */
#ifndef TOOLS_INPUT_LINES_SPLIT_H
#define TOOLS_INPUT_LINES_SPLIT_H

#include "input/batch.h"
#include "input/lines/addresses.h"
#include "input/lines/fields.h"
#include "input/lines/host_lists.h"
#include "input/lines/places.h"

/* What a buffer's lines depend on in the input before them. */
struct line_context {
    bool in_adblock_list; /* As for read_host_line. */
    bool mid_line;        /* The first is the rest of a long one. */
};

struct splitter {
    const struct syntax *syntax;
    struct line_context context;
    const char *text;
    const char *cursor; /* The start of the next line. */
    const char *end;
    struct places newlines;
    uint32_t newline_count; /* So far, as is the next. */
    uint32_t lossy_lines;   /* Of HOST_LINE_RULE, or ranges that gave only the addresses written. */

    /* No line before these has one, so that lines without them cost no search. */
    const char *next_cr;
    const char *next_hash;
    const char *next_semicolon;
    mmb_key next_address;
    struct address_search addresses;

    /* A line whose keys overflowed the last batch, and the part of it that has the rest. */
    struct line unfinished;
    const char *rest;
    const char *rest_end;
};

/* `size` must be below 4 GiB. The syntax is borrowed. */
void splitter_start(struct splitter *splitter, const struct syntax *syntax,
                    struct line_context context, const char *text, size_t size);

/* Fills the batch, which borrows from the text. False if no lines are left. */
bool splitter_next(struct splitter *splitter, struct batch *batch);

#endif
