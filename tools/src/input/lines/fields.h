/* Within one line: its fields, its comment, and the signs that a field is not what it seems. */
#ifndef TOOLS_INPUT_LINES_FIELDS_H
#define TOOLS_INPUT_LINES_FIELDS_H

#include "input/scan.h"
#include "input/syntax.h"

/* Cuts the next field off `rest`, whose data becomes NULL after the last. False if none is left. */
static inline bool take_field(char delimiter, mmb_key *rest, mmb_key *field)
{
    if (!rest->data)
        return false;

    const char *end = end_of(*rest);
    const char *start = delimiter ? rest->data : skip_blanks(rest->data, end);
    const char *stop = find_separator(start, end, delimiter);
    *field = key_between(start, stop);
    *rest = stop < end ? key_between(stop + 1, end) : (mmb_key){0};
    return delimiter || field->size;
}

/* Where the comment of a line begins, or `end`. */
const char *find_comment(const struct syntax *syntax, const char *start, const char *end);

/* The same from a place that is not the start of the line, so only after a blank. */
const char *find_inner_comment(const struct syntax *syntax, const char *at, const char *end);

/* Whether this field, of a line that ends at `end`, would be stored in place of "LO - HI". */
bool splits_range(const struct syntax *syntax, mmb_key field, const char *end);

/* For carriage returns that follow a line's keys. A log may have a stray one anywhere, but if what
 * comes after one is like what comes before, the input has line endings of two sorts. */
bool hides_lines(const struct syntax *syntax, mmb_key line, const char *first_cr);

/* The quick part of splits_range. */
static inline bool may_split_ranges(const struct syntax *syntax)
{
    return syntax->stores && syntax->rule == MMB_KEYS_IP && !syntax->delimiter;
}

/* If a dash and what may be an address come next, the start of that. */
static inline const char *find_range_end(const char *at, const char *end)
{
    at = skip_blanks(at, end);
    if (at == end || *at != '-')
        return NULL;
    at = skip_blanks(at + 1, end);
    return at < end && (is_hex_digit(*at) || *at == ':') ? at : NULL;
}

#endif
