/* Where a line's keys and comments are. That follows from the options, the key rule, and what the
 * command does with the keys. */
#ifndef TOOLS_INPUT_SYNTAX_H
#define TOOLS_INPUT_SYNTAX_H

#include <mmbits/keys.h>

#define MOST_FIELDS 32

/* As --field gives them. Zeroed, it stands for the whole line. */
struct fields {
    bool all;
    uint32_t count;
    uint32_t numbers[MOST_FIELDS]; /* From 1, ascending. */
};

static inline bool chooses_fields(const struct fields *fields)
{
    return fields->all || fields->count;
}

static inline bool chooses_several_fields(const struct fields *fields)
{
    return fields->all || fields->count > 1;
}

enum purpose {
    FOR_STORING,       /* build, add and remove */
    FOR_COUNTING,      /* the jobs */
    FOR_LOCATING,      /* ring locate and ring moves */
    FOR_SHARDING,      /* ring split */
    FOR_DEDUPLICATING, /* dedup */
    FOR_MATCHING,      /* filter */
};

enum selection {
    SELECT_LINE,
    SELECT_HOSTS, /* The names in a line of a plain list, a hosts file or an adblock list. */
    SELECT_FIELDS,
    SELECT_ALL_FIELDS,
    SELECT_ADDRESSES, /* Wherever they are in the line. */
};

enum comments {
    COMMENTS_NOWHERE,
    COMMENTS_AT_START, /* Of a line, after any blanks. */
    COMMENTS_ANYWHERE, /* There, or after a blank. */
};

struct syntax {
    mmb_key_rule rule; /* Domains are written as hosts are, so this is never MMB_KEYS_DOMAIN. */
    enum selection selection;
    struct fields fields;
    char delimiter; /* Zero: runs of blanks. */
    enum comments comments;
    bool exact; /* Blanks can be part of a key, or all of it. */

    bool stores;         /* A key may be a range. */
    bool stores_domains; /* A name may have a sign or a wildcard before it. */
    bool scans;          /* Every field would mean every address. */
    bool prints_lines;   /* So each must come within one block. */
    bool one_key;        /* A line with more is invalid. */
    bool any_key;        /* One valid key makes a line valid, and an invalid line stops nothing. */
};

struct syntax syntax_for(enum purpose purpose, mmb_key_rule rule, const struct fields *fields,
                         char delimiter);

/* Whether the rule refuses some keys, such as those that start with a comment mark. */
bool is_strict(mmb_key_rule rule);

/* Whether this is valid under a strict rule, as a key or a range, and not by chance: any word is a
 * host name, and "12" is a digest. */
bool resembles_key(mmb_key_rule rule, mmb_key key);

static inline bool is_comment_mark(const struct syntax *syntax, char c)
{
    return (c == '#' || c == ';') && c != syntax->delimiter;
}

#endif
