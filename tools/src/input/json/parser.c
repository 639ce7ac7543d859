#include "input/json/parser.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <yajl/yajl_parse.h>

#define LEAST_QUEUE_CAPACITY ((size_t)32 << 10)
/* In place of a key's size in one byte: a uint32_t follows. */
#define LONG_KEY UINT8_MAX

static bool queue_key(struct key_queue *queue, mmb_key key)
{
    const uint32_t size = (uint32_t)key.size;
    const size_t needed = queue->end + 1 + sizeof size + key.size;

    if (needed > queue->capacity) {
        const size_t capacity = MAX(2 * needed, LEAST_QUEUE_CAPACITY);
        char *bytes = realloc(queue->bytes, capacity);
        if (!bytes)
            return false;
        queue->bytes = bytes;
        queue->capacity = capacity;
    }
    char *out = queue->bytes + queue->end;
    *out++ = (char)MIN(size, LONG_KEY);
    if (size >= LONG_KEY)
        out = mempcpy(out, &size, sizeof size);
    queue->end = (size_t)((char *)mempcpy(out, key.data, key.size) - queue->bytes);
    queue->count++;
    return true;
}

mmb_key json_take_key(struct json_parser *parser)
{
    struct key_queue *queue = &parser->keys;
    uint32_t size = (uint8_t)queue->bytes[queue->start++];

    if (size == LONG_KEY) {
        memcpy(&size, queue->bytes + queue->start, sizeof size);
        queue->start += sizeof size;
    }
    const mmb_key key = {queue->bytes + queue->start, size};
    queue->start += size;
    if (!--queue->count)
        queue->start = queue->end = 0;
    return key;
}

/* Notes a value, and returns the bits of the paths that end at it. */
static inline uint32_t arrive(struct json_parser *parser)
{
    const uint32_t ending =
        parser->place.paths ? json_paths_ending(parser->paths, parser->place) : 0;

    parser->saw_token = true;
    parser->found |= ending;
    return ending;
}

/* yajl's callbacks return 0 to end the parse. */

static int take_number(void *context, const char *text, size_t size)
{
    struct json_parser *parser = context;

    if (!arrive(parser) || !size)
        return 1;
    parser->out_of_memory = !queue_key(&parser->keys, (mmb_key){text, size});
    return !parser->out_of_memory;
}

static int take_string(void *context, const unsigned char *text, size_t size)
{
    return take_number(context, (const char *)text, size);
}

static int take_boolean(void *context, int value)
{
    const char *text = value ? "true" : "false";
    return take_number(context, text, strlen(text));
}

static int take_null(void *context)
{
    return take_number(context, "", 0);
}

static int take_name(void *context, const unsigned char *text, size_t size)
{
    struct json_parser *parser = context;
    const struct json_place object = parser->open[parser->depth - 1];

    parser->saw_token = true;
    parser->place =
        object.paths ? json_member(parser->paths, object, (mmb_key){text, size}) : object;
    return 1;
}

static int open_array(void *context)
{
    struct json_parser *parser = context;

    arrive(parser);
    if (parser->depth == MOST_JSON_DEPTH)
        return 0;
    parser->open[parser->depth++] = parser->place;
    return 1;
}

static int open_object(void *context)
{
    struct json_parser *parser = context;

    /* With the paths host and host.name, either form will do. */
    parser->met_object |= parser->place.paths && arrive(parser) == parser->place.paths;
    return open_array(parser);
}

static int close_either(void *context)
{
    struct json_parser *parser = context;

    parser->saw_token = true;
    parser->place = parser->open[--parser->depth];
    return 1;
}

static bool start(struct json_parser *parser)
{
    static const yajl_callbacks callbacks = {
        .yajl_null = take_null,
        .yajl_boolean = take_boolean,
        .yajl_number = take_number,
        .yajl_string = take_string,
        .yajl_start_map = open_object,
        .yajl_map_key = take_name,
        .yajl_end_map = close_either,
        .yajl_start_array = open_array,
        .yajl_end_array = close_either,
    };

    parser->place = json_root(parser->paths);
    parser->depth = 0;
    parser->yajl = yajl_alloc(&callbacks, NULL, parser);
    parser->out_of_memory = !parser->yajl;
    if (parser->yajl) {
        yajl_config(parser->yajl, yajl_allow_multiple_values, 1);
        /* A log holds whatever bytes its visitors sent. */
        yajl_config(parser->yajl, yajl_dont_validate_strings, 1);
    }
    return parser->yajl;
}

static void stop(struct json_parser *parser)
{
    if (parser->yajl)
        yajl_free(parser->yajl);
    parser->yajl = NULL;
    parser->depth = 0;
}

enum line_flaw json_feed(struct json_parser *parser, const char *text, size_t size)
{
    parser->met_object = false;
    if (!parser->yajl && !start(parser))
        return LINE_NOT_JSON;

    const yajl_status status = yajl_parse(parser->yajl, (const unsigned char *)text, size);
    if (status == yajl_status_ok)
        return parser->met_object ? LINE_HOLDS_OBJECT : LINE_SOUND;
    if (status == yajl_status_error) {
        unsigned char *error = yajl_get_error(parser->yajl, 0, NULL, 0);
        const char *words = error ? (const char *)error : "";
        int length = (int)strcspn(words, "\n");
        length -= length && words[length - 1] == '.';
        snprintf(parser->error, sizeof parser->error, "%.*s", length, words);
        yajl_free_error(parser->yajl, error);
    }
    stop(parser);
    return status == yajl_status_error ? LINE_NOT_JSON : LINE_TOO_DEEP;
}

enum line_flaw json_expect_end(struct json_parser *parser)
{
    if (!parser->depth)
        return LINE_SOUND;
    snprintf(parser->error, sizeof parser->error, "it is cut short, within an object or array");
    stop(parser);
    return LINE_NOT_JSON;
}

void json_parser_end(struct json_parser *parser)
{
    stop(parser);
    free(parser->keys.bytes);
    parser->keys = (struct key_queue){0};
}
