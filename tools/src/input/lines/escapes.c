#include "input/lines/escapes.h"

static int digit_value(char c)
{
    return is_digit(c) ? c - '0' : (c | 0x20) - 'a' + 10;
}

/* Only blanks and punctuation are taken for escaped: %19 before 2.0.2.5 is no escape. */
struct character decode_before(struct text text, const char *at)
{
    static const struct {
        const char *prefix; /* Of two digits. */
        int base;
    } escapes[] = {{"%", 16}, {"\\x", 16}, {"\\u00", 16}, {"#0", 8}};
    const char low = byte_at(text, at, -1);
    const char high = byte_at(text, at, -2);

    if (high == '\\' && (low == 'n' || low == 'r' || low == 't' || low == '/'))
        return (struct character){low == '/' ? '/' : ' ', at - 2};
    for (size_t i = 0;
         is_hex_digit(high) && is_hex_digit(low) && i < sizeof escapes / sizeof *escapes; i++) {
        const ptrdiff_t size = (ptrdiff_t)strlen(escapes[i].prefix) + 2;
        const int value = digit_value(high) * escapes[i].base + digit_value(low);
        if (at - text.start >= size &&
            memcmp(at - size, escapes[i].prefix, (size_t)size - 2) == 0 && value < 0x7F &&
            (value >= ' ' || is_blank((char)value)) && !is_alphanumeric((char)value))
            return (struct character){(char)value, at - size};
    }

    /* A terminal's colour. */
    ptrdiff_t back = -2;
    while (low == 'm' && (is_digit(byte_at(text, at, back)) || byte_at(text, at, back) == ';'))
        back--;
    if (low == 'm' && byte_at(text, at, back) == '[' && byte_at(text, at, back - 1) == '\033')
        return (struct character){' ', at + back - 1};
    return (struct character){low, at - 1};
}
