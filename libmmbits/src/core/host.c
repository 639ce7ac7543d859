#include "core/host.h"

#include "core/letters.h"

static bool is_label_byte(uint8_t byte)
{
    return ((uint8_t)((byte | 0x20) - 'a') < 26) | ((uint8_t)(byte - '0') < 10) | (byte == '-') |
           (byte == '_');
}

static bool has_long_label(const uint8_t *text, size_t size)
{
    for (size_t at = 0; size - at > MMB_MAX_LABEL_SIZE;) {
        const uint8_t *dot = memchr(text + at, '.', MMB_MAX_LABEL_SIZE + 1);
        if (!dot)
            return true;
        at = (size_t)(dot - text) + 1;
    }
    return false;
}

mmb_host_form mmb_check_host(mmb_key name)
{
    const uint8_t *text = name.data;
    if (name.size - 1 >= MMB_MAX_HOST_SIZE || !is_label_byte(text[0]) || text[name.size - 1] == '.')
        return MMB_HOST_MALFORMED;

    /* Each byte after the first is checked beside the one before it. The last vector overlaps. */
    const size_t pairs = name.size - 1;
    mmb_letters faults = {0};
    mmb_letters capitals = mmb_mark_capitals((mmb_letters){text[0]});
    if (pairs > 0) {
        const size_t width = mmb_min(pairs, 16);
        for (size_t at = 0; at < pairs; at += 16) {
            const uint8_t *start = text + mmb_min(at, pairs - width);
            const mmb_letters bytes = mmb_load_some_letters(start + 1, width);
            faults |= mmb_mark_host_faults(mmb_load_some_letters(start, width), bytes);
            capitals |= mmb_mark_capitals(bytes);
        }
    }
    if (mmb_is_any_marked(faults) || has_long_label(text, name.size))
        return MMB_HOST_MALFORMED;
    return mmb_is_any_marked(capitals) ? MMB_HOST_HAS_CAPITALS : MMB_HOST_LOWER_CASE;
}

static bool holds(mmb_key name, const char *part)
{
    return memmem(name.data, name.size, part, strlen(part));
}

#define NOT_A_HOST "is not a host name: "

/* The likeliest mistakes come first, since a URL has most of the later faults too. */
const char *mmb_why_not_a_host(mmb_key name)
{
    const uint8_t *text = name.data;
    if (name.size == 0)
        return NOT_A_HOST "it has no label";
    if (holds(name, "://"))
        return "is a URL, not a host name";
    if (holds(name, " ") || holds(name, "\t"))
        return NOT_A_HOST "it has a blank inside";
    if (holds(name, "/"))
        return NOT_A_HOST "it has a slash, as a URL's path or a block of addresses does";
    if (holds(name, "*"))
        return "is a wildcard, not one host name";
    if (holds(name, "@"))
        return NOT_A_HOST "it has an @, as a mail address does";
    if (holds(name, ":"))
        return NOT_A_HOST "it has a colon, as NAME:PORT or an IPv6 address does";
    for (size_t i = 0; i < name.size; i++)
        if (text[i] >= 0x80)
            return NOT_A_HOST "it is not ASCII; write it in punycode (xn--)";
    for (size_t i = 0; i < name.size; i++)
        if (!is_label_byte(text[i]) && text[i] != '.')
            return NOT_A_HOST "a label has only letters, digits, hyphens and underscores";
    if (text[0] == '.' || text[name.size - 1] == '.' || holds(name, ".."))
        return NOT_A_HOST "it has an empty label";
    if (has_long_label(text, name.size))
        return NOT_A_HOST "it has a label of more than 63 bytes";
    return NOT_A_HOST "it has more than 253 bytes";
}
