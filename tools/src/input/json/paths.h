/* The paths of --json-key. */
#ifndef TOOLS_INPUT_JSON_PATHS_H
#define TOOLS_INPUT_JSON_PATHS_H

#include <mmbits/keys.h>

#define MOST_JSON_PATHS 32
#define JSON_PATH_SIZE 256

/* Each has a dot before every name, and no "[]": a path leads through any array. */
struct json_paths {
    size_t count;
    char names[MOST_JSON_PATHS][JSON_PATH_SIZE];
};

/* Where a value is. Whether a dot is within a name or between two makes no difference. */
struct json_place {
    uint32_t paths;  /* Bit i is set if path i leads through it, or to it. */
    uint32_t offset; /* How much of each has been followed. */
};

/* There must be room for one more, and it must be shorter than JSON_PATH_SIZE - 1. */
void json_paths_add(struct json_paths *paths, const char *path);

struct json_place json_root(const struct json_paths *paths);
struct json_place json_member(const struct json_paths *paths, struct json_place object,
                              mmb_key name);
/* The bits of the paths that end there. */
uint32_t json_paths_ending(const struct json_paths *paths, struct json_place place);

/* For advice. Writes up to `most` different paths, joined by commas and quoted for a shell, that
 * lead to likely keys of the rule in this text, which may be cut short. Returns how many. */
size_t suggest_json_paths(mmb_key text, mmb_key_rule rule, size_t most, char *out, size_t size);

#endif
