#include "input/json/paths.h"

#include "input/advice.h"
#include "input/scan.h"
#include "input/syntax.h"

#include <stdio.h>
#include <sys/param.h>
#include <yajl/yajl_parse.h>

#define MOST_SUGGESTED_DEPTH 16
#define SAMPLE_SIZE ((size_t)64 << 10)

void json_paths_add(struct json_paths *paths, const char *path)
{
    char *out = paths->names[paths->count++];

    /* As jq writes it, a path starts with a dot. */
    path += *path == '.';
    if (*path && strncmp(path, "[]", 2) != 0)
        *out++ = '.';
    while (*path)
        if (strncmp(path, "[]", 2) == 0)
            path += 2;
        else
            *out++ = *path++;
    *out = '\0';
}

struct json_place json_root(const struct json_paths *paths)
{
    return (struct json_place){.paths = (uint32_t)((UINT64_C(1) << paths->count) - 1)};
}

struct json_place json_member(const struct json_paths *paths, struct json_place object,
                              mmb_key name)
{
    const char *text = name.data;
    struct json_place member = {0};

    /* A form's field may be called "tags[]". */
    while (name.size >= 2 && text[name.size - 1] == ']' && text[name.size - 2] == '[')
        name.size -= 2;
    if (object.offset + 1 + name.size >= JSON_PATH_SIZE)
        return member;

    member.offset = object.offset + 1 + (uint32_t)name.size;
    for (uint32_t left = object.paths; left; left &= left - 1) {
        const char *path = paths->names[__builtin_ctz(left)];
        if ((path[member.offset] == '.' || !path[member.offset]) && path[member.offset - 1] &&
            path[object.offset] == '.' && memcmp(path + object.offset + 1, text, name.size) == 0)
            member.paths |= left & -left;
    }
    return member;
}

uint32_t json_paths_ending(const struct json_paths *paths, struct json_place place)
{
    uint32_t ending = 0;

    for (uint32_t left = place.paths; left; left &= left - 1)
        if (!paths->names[__builtin_ctz(left)][place.offset])
            ending |= left & -left;
    return ending;
}

/* Its callbacks end the parse, by returning 0, once they have enough or can spell no path. */
struct search {
    mmb_key_rule rule;
    size_t most;
    size_t count;
    char *out;
    size_t out_size;

    char path[JSON_PATH_SIZE - 1];
    size_t depth;
    size_t sizes[MOST_SUGGESTED_DEPTH]; /* Of the path of each open object or array. */
};

static int note_number(void *context, const char *text, size_t size)
{
    struct search *search = context;
    const struct shell_word word = shell_word((mmb_key){search->path, strlen(search->path)});
    const size_t used = strlen(search->out);

    if (!*search->path ||
        (is_strict(search->rule) && !resembles_key(search->rule, (mmb_key){text, size})))
        return 1;
    for (const char *at = search->out; (at = strstr(at, word.text)); at++)
        if ((at == search->out || at[-1] == ' ') && strchr(",", at[strlen(word.text)]))
            return 1;
    if (used + strlen(word.text) + 2 >= search->out_size)
        return 0;
    snprintf(search->out + used, search->out_size - used, "%s%s", used ? ", " : "", word.text);
    return ++search->count < search->most;
}

static int note_string(void *context, const unsigned char *text, size_t size)
{
    return note_number(context, (const char *)text, size);
}

static int extend_path(struct search *search, size_t from, const char *mark, mmb_key name)
{
    const size_t room = sizeof search->path - from;
    const int size = (int)MIN(name.size, room);
    return (size_t)snprintf(search->path + from, room, "%s%.*s", mark, size,
                            (const char *)name.data) < room;
}

static int note_name(void *context, const unsigned char *text, size_t size)
{
    struct search *search = context;
    const size_t from = search->sizes[search->depth - 1];
    return extend_path(search, from, from ? "." : "", (mmb_key){text, size});
}

static int note_object(void *context)
{
    struct search *search = context;

    if (search->depth == MOST_SUGGESTED_DEPTH)
        return 0;
    search->sizes[search->depth++] = strlen(search->path);
    return 1;
}

static int note_array(void *context)
{
    struct search *search = context;
    return note_object(search) && extend_path(search, strlen(search->path), "[]", (mmb_key){"", 0});
}

static int note_end(void *context)
{
    struct search *search = context;
    search->path[search->sizes[--search->depth]] = '\0';
    return 1;
}

size_t suggest_json_paths(mmb_key text, mmb_key_rule rule, size_t most, char *out, size_t size)
{
    static const yajl_callbacks callbacks = {
        .yajl_number = note_number,
        .yajl_string = note_string,
        .yajl_start_map = note_object,
        .yajl_map_key = note_name,
        .yajl_end_map = note_end,
        .yajl_start_array = note_array,
        .yajl_end_array = note_end,
    };
    struct search search = {.rule = rule, .most = most, .out = out, .out_size = size};

    *out = '\0';
    yajl_handle parser = text.size ? yajl_alloc(&callbacks, NULL, &search) : NULL;
    if (!parser)
        return 0;
    text = key_between(skip_byte_order_mark(text.data, end_of(text)), end_of(text));
    yajl_config(parser, yajl_allow_multiple_values, 1);
    yajl_config(parser, yajl_dont_validate_strings, 1);
    (void)yajl_parse(parser, text.data, MIN(text.size, SAMPLE_SIZE));
    yajl_free(parser);
    return search.count;
}
