#include "input/lines/fields.h"

const char *find_comment(const struct syntax *syntax, const char *start, const char *end)
{
    const char *at = skip_blanks(start, end);

    if (syntax->comments == COMMENTS_NOWHERE || at == end)
        return end;
    return is_comment_mark(syntax, *at) ? at : find_inner_comment(syntax, at, end);
}

const char *find_inner_comment(const struct syntax *syntax, const char *at, const char *end)
{
    const char *last_delimiter =
        syntax->delimiter ? memrchr(at, syntax->delimiter, (size_t)(end - at)) : NULL;
    last_delimiter = last_delimiter && !is_blank(syntax->delimiter) ? last_delimiter : at;
    while (syntax->comments == COMMENTS_ANYWHERE &&
           (at = skip_blanks(find_separator(at, end, 0), end)) < end) {
        if (!is_comment_mark(syntax, *at))
            continue;
        /* With a delimiter after it, a semicolon is text; with a key, more likely a separator. */
        if (*at == '#' ||
            (at > last_delimiter && !resembles_key(syntax->rule, first_word(at + 1, end))))
            return at;
    }
    return end;
}

bool splits_range(const struct syntax *syntax, mmb_key field, const char *end)
{
    const char *high = may_split_ranges(syntax) ? find_range_end(end_of(field), end) : NULL;
    const char *stop = high;

    while (high && stop < end && (is_hex_digit(*stop) || *stop == '.' || *stop == ':'))
        stop++;
    return high && resembles_key(MMB_KEYS_IP, key_between(field.data, stop));
}

static size_t count_fields(char delimiter, mmb_key rest)
{
    size_t count = 0;

    for (mmb_key field; take_field(delimiter, &rest, &field);)
        count++;
    return count;
}

bool hides_lines(const struct syntax *syntax, mmb_key line, const char *first_cr)
{
    const char *end = end_of(line);
    const size_t width = count_fields(syntax->delimiter, key_between(line.data, first_cr));
    const bool by_key = is_strict(syntax->rule) && syntax->rule != MMB_KEYS_HOST;

    for (const char *cr = first_cr, *next; cr < end; cr = next) {
        next = find_byte(cr + 1, end, '\r');
        mmb_key rest = key_between(cr + 1, next);
        mmb_key field = {0};
        uint32_t number = 0;

        if (!trim_blanks(rest).size)
            continue;
        if (!by_key && count_fields(syntax->delimiter, rest) == width)
            return true;
        while (number < syntax->fields.numbers[0] && take_field(syntax->delimiter, &rest, &field))
            number++;
        if (by_key && number == syntax->fields.numbers[0] && resembles_key(syntax->rule, field))
            return true;
    }
    return false;
}
