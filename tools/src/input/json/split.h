/* Splitting JSON text into lines and keys. No token spans two lines, so even a document is parsed a
 * line at a time, and each key has its line. */
#ifndef TOOLS_INPUT_JSON_SPLIT_H
#define TOOLS_INPUT_JSON_SPLIT_H

#include "input/json/parser.h"

/* The parser of a document, which lasts from one of its pieces to the next. */
struct json_document {
    struct json_parser parser;
    size_t longest_token;
    size_t since_token; /* Bytes that have been fed since a token ended. */
    bool mid_line;
};

struct json_splitter {
    struct json_parser *parser;
    struct json_document *document; /* NULL where each line is a value of its own. */
    bool ends_input;
    bool one_key;

    const char *cursor; /* The start of the next line. */
    const char *end;
    uint32_t newline_count;            /* So far, as is the next. */
    uint32_t value_count;              /* Of the lines that are JSON, and not blank. */
    struct line unfinished;            /* The line of the keys that are still queued. */
    char first_error[JSON_ERROR_SIZE]; /* Of the batch. */

    /* A document cannot go on past these, of which `unfinished` is the line. */
    enum line_flaw fatal_flaw;
    bool token_too_long;
};

/* Set the fields up to `end`, and zero the rest. The text must be shorter than 4 GiB.
 * Fills the batch, which lasts until the next call. False if no lines are left, or if the parser is
 * out of memory. */
bool json_split(struct json_splitter *splitter, struct batch *batch);

/* Whether the first value of this text, which starts an input, runs over more than one line. */
bool opens_json_document(mmb_key text);

#endif
