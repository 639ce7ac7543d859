#include "input/syntax.h"

#include "input/hosts.h"
#include "input/scan.h"

#define SHORTEST_DIGEST 8

/* Fields are mostly those of a log, in which a visitor can write a comment mark. */
static const struct syntax purposes[] = {
    [FOR_STORING] = {.comments = COMMENTS_ANYWHERE, .stores = true},
    [FOR_COUNTING] = {.comments = COMMENTS_AT_START, .scans = true},
    [FOR_LOCATING] = {.comments = COMMENTS_AT_START},
    [FOR_SHARDING] = {.comments = COMMENTS_AT_START, .prints_lines = true, .one_key = true},
    [FOR_DEDUPLICATING] = {.prints_lines = true, .one_key = true},
    [FOR_MATCHING] = {.scans = true, .prints_lines = true, .any_key = true},
};

struct syntax syntax_for(enum purpose purpose, mmb_key_rule rule, const struct fields *fields,
                         char delimiter)
{
    struct syntax syntax = purposes[purpose];
    const bool whole_line = !chooses_fields(fields);

    syntax.rule = takes_names(rule) ? MMB_KEYS_HOST : rule;
    syntax.stores_domains = syntax.stores && rule == MMB_KEYS_DOMAIN;
    syntax.fields = *fields;
    syntax.delimiter = delimiter;
    syntax.exact = rule == MMB_KEYS_BYTES && (whole_line || delimiter);
    syntax.scans &= rule == MMB_KEYS_IP;

    if (whole_line)
        syntax.selection = takes_names(rule) ? SELECT_HOSTS : SELECT_LINE;
    else if (fields->all)
        syntax.selection = syntax.scans ? SELECT_ADDRESSES : SELECT_ALL_FIELDS;
    else
        syntax.selection = SELECT_FIELDS;

    if (!is_strict(rule))
        syntax.comments = COMMENTS_NOWHERE;
    else if (whole_line)
        syntax.comments = COMMENTS_ANYWHERE;
    return syntax;
}

bool is_strict(mmb_key_rule rule)
{
    return rule != MMB_KEYS_TEXT && rule != MMB_KEYS_BYTES;
}

bool resembles_key(mmb_key_rule rule, mmb_key key)
{
    char buffer[HOST_NAME_SIZE];
    mmb_range range;

    key = rule == MMB_KEYS_HOST ? host_of(key, buffer) : trim_blanks(key);
    if (rule == MMB_KEYS_IP)
        return mmb_parse_range(rule, key, &range, NULL) != MMB_ERR_KEY;
    if (!is_strict(rule) || mmb_check_key(rule, key, NULL) != MMB_OK)
        return false;
    if (rule != MMB_KEYS_HOST)
        return rule != MMB_KEYS_HEX || key.size >= SHORTEST_DIGEST;

    for (const char *at = find_byte(key.data, end_of(key), '.'); at < end_of(key); at++)
        if (is_letter(*at))
            return true;
    return false;
}
