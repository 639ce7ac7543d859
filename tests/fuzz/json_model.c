#include "json_model.h"

#include "fuzz.h"
#include "input/json/parser.h"
#include "input/scan.h"

/* A tree keeps only one of two members with the same name, where the reader takes both. */
#define PARSE_FLAGS                                                                                \
    (JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL | JSON_REJECT_DUPLICATES)

struct walk {
    const char *const *paths;
    char *trail; /* The names that lead to the value, each after a dot. */
    struct model_value result;
};

static void note_value(struct walk *walk, json_t *value, size_t trail_size)
{
    bool is_sought = false;
    bool leads_on = false;

    for (size_t i = 0; walk->paths[i]; i++) {
        const char *path = walk->paths[i];
        if (strncmp(path, walk->trail, trail_size) != 0)
            continue;
        leads_on |= path[trail_size] == '.';
        if (!path[trail_size]) {
            is_sought = true;
            walk->result.found |= UINT32_C(1) << i;
        }
    }
    if (!is_sought)
        return;
    if (json_is_object(value) && !leads_on && walk->result.flaw == LINE_SOUND)
        walk->result.flaw = LINE_HOLDS_OBJECT;
    if (json_is_number(value) || json_is_boolean(value) || json_string_length(value))
        REQUIRE(json_array_append(walk->result.keys, value) == 0);
}

static void visit(struct walk *walk, json_t *value, size_t trail_size, size_t depth)
{
    note_value(walk, value, trail_size);
    if ((json_is_array(value) || json_is_object(value)) && depth == MOST_JSON_DEPTH)
        walk->result.flaw = LINE_TOO_DEEP;

    for (size_t i = 0; i < json_array_size(value); i++)
        visit(walk, json_array_get(value, i), trail_size, depth + 1);
    for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at)) {
        const char *name = json_object_iter_key(at);
        size_t size = strlen(name);
        while (size >= 2 && memcmp(name + size - 2, "[]", 2) == 0)
            size -= 2;
        walk->trail[trail_size] = '.';
        memcpy(walk->trail + trail_size + 1, name, size);
        visit(walk, json_object_iter_value(at), trail_size + 1 + size, depth + 1);
    }
}

/* The reader allows half of a surrogate pair, two more blanks, and values that follow each other
 * with nothing between them, such as 01. Jansson has other codes for the other differences. */
static bool is_surely_wrong(mmb_key text, const json_error_t *error)
{
    const enum json_error_code code = json_error_code(error);

    return (code == json_error_invalid_syntax || code == json_error_premature_end_of_input) &&
           (starts_with(text, "{") || starts_with(text, "[")) &&
           !memmem(text.data, text.size, "\\ud", 3) && !memmem(text.data, text.size, "\\uD", 3) &&
           !memchr(text.data, '\v', text.size) && !memchr(text.data, '\f', text.size);
}

struct model_value model_value(mmb_key text, const char *const *paths)
{
    json_error_t error;

    /* Jansson overlooks a zero byte after a number or a word. */
    if (memchr(text.data, '\0', text.size))
        return (struct model_value){.verdict = MODEL_NOT_JSON};
    json_t *root = json_loadb(text.data, text.size, PARSE_FLAGS, &error);
    if (!root)
        return (struct model_value){.verdict = is_surely_wrong(text, &error) ? MODEL_NOT_JSON
                                                                             : MODEL_UNSURE};

    struct walk walk = {paths, calloc(text.size, 1), {.verdict = MODEL_JSON, .keys = json_array()}};
    REQUIRE(walk.trail && walk.result.keys);
    visit(&walk, root, 0, 0);
    json_decref(root);
    free(walk.trail);
    return walk.result;
}

bool model_spells(mmb_key key, const json_t *value)
{
    if (json_is_string(value))
        return same_bytes(key, (mmb_key){json_string_value(value), json_string_length(value)});

    json_t *parsed = json_loadb(key.data, key.size, PARSE_FLAGS, NULL);
    const bool equal = json_equal(parsed, value);
    json_decref(parsed);
    return equal;
}
