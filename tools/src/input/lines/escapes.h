/* Looking back from a place in a log, whose punctuation may be escaped: %20, \x22 or \n. */
#ifndef TOOLS_INPUT_LINES_ESCAPES_H
#define TOOLS_INPUT_LINES_ESCAPES_H

#include "input/scan.h"

#define LONGEST_ESCAPE 5 /* After its backslash. */

/* Bytes outside the text read as the newline that would be there. */
struct text {
    const char *start;
    const char *end;
};

static inline char byte_at(struct text text, const char *at, ptrdiff_t distance)
{
    return (char)(distance >= text.start - at && distance < text.end - at ? at[distance] : '\n');
}

static inline bool is_alphanumeric(char c)
{
    return is_digit(c) || is_letter(c);
}

/* A character as a log has it, which may be as an escape of several bytes. */
struct character {
    char value;
    const char *start;
};

/* The slow part of character_before. */
struct character decode_before(struct text text, const char *at);

static inline struct character character_before(struct text text, const char *at)
{
    const char last = byte_at(text, at, -1);

    if (is_alphanumeric(last) || last == '/')
        return decode_before(text, at);
    return (struct character){last, at - (at > text.start)};
}

/* Whether what follows this may be the rest of a word or of an escape. */
static inline bool may_end_word(char c)
{
    return is_alphanumeric(c) | (c == '%') | (c == '#') | (c == '\\');
}

/* What seems to start at `start` may take in the end of an escape. Returns where that ends, if it
 * is no later than `last`, and otherwise `start`. */
static inline const char *skip_escape(struct text text, const char *start, const char *last)
{
    if (!may_end_word(byte_at(text, start, -1)))
        return start;
    for (const char *at = start + 1; at <= last && at - start <= LONGEST_ESCAPE; at++)
        if (character_before(text, at).start < at - 1)
            return at;
    return start;
}

#endif
