/* Picking the values at some paths out of JSON that comes in pieces. yajl parses it, and no tree is
 * built, so memory follows the longest string and the keys that have not been taken. */
#ifndef TOOLS_INPUT_JSON_PARSER_H
#define TOOLS_INPUT_JSON_PARSER_H

#include "input/batch.h"
#include "input/json/paths.h"

#define MOST_JSON_DEPTH 512
#define JSON_ERROR_SIZE 128

/* Keys in order, each after its size. They take hardly more room than in the text. */
struct key_queue {
    char *bytes;
    size_t capacity;
    size_t start;
    size_t end;
    size_t count;
};

/* Zero it and set `paths`. It must not move once it has been fed. */
struct json_parser {
    const struct json_paths *paths;
    struct yajl_handle_t *yajl;

    struct json_place place; /* Of the next value. */
    size_t depth;
    struct json_place open[MOST_JSON_DEPTH];
    bool saw_token; /* Set at each token. */

    struct key_queue keys;
    uint32_t found; /* The bits of the paths that have led to something. */
    bool met_object;
    bool out_of_memory;
    char error[JSON_ERROR_SIZE]; /* Why the last text was LINE_NOT_JSON. */
};

/* Queues the keys of some more text. A number is its digits; null and "" are no keys. After
 * LINE_NOT_JSON or LINE_TOO_DEEP, the next text starts afresh. */
enum line_flaw json_feed(struct json_parser *parser, const char *text, size_t size);

/* For a place where every value should have ended: LINE_NOT_JSON unless it has. */
enum line_flaw json_expect_end(struct json_parser *parser);

/* The first in the queue, which lasts until the next json_feed. */
mmb_key json_take_key(struct json_parser *parser);

void json_parser_end(struct json_parser *parser);

#endif
