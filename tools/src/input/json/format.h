/* What json_format keeps between blocks, and for each. */
#ifndef TOOLS_INPUT_JSON_FORMAT_H
#define TOOLS_INPUT_JSON_FORMAT_H

#include "input/json/split.h"

#define PATH_LIST_SIZE 600

struct json_state {
    struct json_paths paths;
    char likely_paths[PATH_LIST_SIZE]; /* Some of those in the first input that has any. */

    /* The current input is a document, or has a line too long to hold. One parser takes the rest of
     * it, piece by piece. */
    bool in_document;
    struct json_document document;

    /* Any worker adds to these. */
    _Atomic uint32_t found; /* As in struct json_parser. */
    _Atomic uint64_t value_count;
    bool has_warned;
};

struct json_context {
    struct json_state *state;
    bool in_document;
};

struct json_work {
    struct json_splitter splitter;
    struct json_parser parser; /* Unless the block is a piece of a document. */
};

#endif
