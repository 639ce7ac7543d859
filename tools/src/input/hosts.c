#include "input/hosts.h"

#include "input/scan.h"

#include <idn2.h>

/* No character is longer in UTF-8, so a longer name cannot fit once it is converted. */
#define LONGEST_UNICODE_NAME (4 * HOST_NAME_SIZE)

static bool is_name_byte(char c)
{
    return is_letter(c) || is_digit(c) || c == '.' || c == '-' || c == '_';
}

static const char *skip_name_bytes(const char *at, const char *end)
{
    while (at < end && is_name_byte(*at))
        at++;
    return at;
}

static bool has_only_name_bytes(scan_bytes bytes)
{
    scan_flags letters = (bytes | 0x20) - 'a' <= 'z' - 'a';
    scan_flags digits = bytes - '0' <= 9;
    return scan_mask(letters | digits | (bytes - '-' <= '.' - '-') | (bytes == '_')) == 0xFFFF;
}

/* Most keys are, so this is quick. The last load overlaps the one before it. */
static bool is_bare(mmb_key key)
{
    const size_t half = SCAN_VECTOR / 2;
    const char *text = key.data;

    if (key.size >= SCAN_VECTOR) {
        for (size_t at = 0; at + SCAN_VECTOR < key.size; at += SCAN_VECTOR)
            if (!has_only_name_bytes(scan_load(text + at)))
                return false;
        return has_only_name_bytes(scan_load(end_of(key) - SCAN_VECTOR));
    }
    if (key.size >= half) {
        char ends[SCAN_VECTOR];
        memcpy(ends, text, half);
        memcpy(ends + half, end_of(key) - half, half);
        return has_only_name_bytes(scan_load(ends));
    }
    return skip_name_bytes(text, end_of(key)) == end_of(key);
}

/* A log's "URL", or the <ADDRESS> that ends a line of a mail header. */
static mmb_key unwrap(mmb_key key)
{
    const char *start = key.data;
    const char *last = end_of(key) - 1;
    const char *opening = memrchr(start, '<', key.size);

    if (key.size >= 2 && *start == '"' && *last == '"')
        return key_between(start + 1, last);
    if (opening && *last == '>' && !memchr(start, '/', (size_t)(opening - start)) &&
        (memchr(opening, '@', (size_t)(last - opening)) ||
         memchr(opening, ':', (size_t)(last - opening))))
        return key_between(opening + 1, last);
    return key;
}

static const char *skip_scheme(const char *start, const char *end)
{
    const char *at = start;

    while (at < end && (is_name_byte(*at) || *at == '+'))
        at++;
    if (starts_with(key_between(at, end), "://"))
        return at + 3;
    return starts_with(key_between(start, end), "//") ? start + 2 : start;
}

/* As in a browser, a backslash ends the host as a slash does, and the last @ before that starts it:
 * the host of http://good.example@bad.example/ is the second. Empty if there is none. */
static mmb_key cut_out_host(mmb_key key)
{
    const char *end = end_of(key);
    const char *start = skip_scheme(key.data, end);
    const bool has_scheme = start != key.data;
    const char *path = start;

    while (path < end && *path != '/' && *path != '?' && *path != '#' && *path != '\\')
        path++;
    const char *sign = memrchr(start, '@', (size_t)(path - start));
    const char *host = sign ? sign + 1 : start;
    const char *colon = find_byte(host, path, ':');
    const mmb_key name = key_between(host, colon);
    const mmb_key none = {0};

    if (colon < path && skip_digits(colon + 1, path) < path)
        return none;
    if (has_scheme)
        return name;

    /* With no scheme to vouch for it, refuse a row of fields, a file's path and a CIDR block. */
    if (find_separator(start, end, 0) < end ||
        (sign && (find_byte(start, sign, ',') < sign || find_byte(start, sign, ';') < sign)))
        return none;
    if (path < end && *path != '#' &&
        (colon == path ? !memchr(host, '.', name.size) : colon + 1 == path))
        return none;
    if (path < end && *path == '/' && mmb_check_key(MMB_KEYS_IP, name, NULL) == MMB_OK &&
        mmb_parse_range(MMB_KEYS_IP, key, &(mmb_range){0}, NULL) == MMB_OK)
        return none;
    return name;
}

/* IDNA2008 forbids symbols such as emoji, which browsers resolve by the older mapping. */
static mmb_key to_punycode(mmb_key name, char buffer[HOST_NAME_SIZE])
{
    char text[LONGEST_UNICODE_NAME];
    char *ascii;

    if (name.size >= sizeof text || memchr(name.data, '\0', name.size))
        return name;
    *(char *)mempcpy(text, name.data, name.size) = '\0';
    if (idn2_to_ascii_8z(text, &ascii, IDN2_NFC_INPUT | IDN2_NONTRANSITIONAL) != IDN2_OK &&
        idn2_to_ascii_8z(text, &ascii, IDN2_NFC_INPUT | IDN2_TRANSITIONAL) != IDN2_OK)
        return name;

    const size_t size = strlen(ascii);
    if (size && size < HOST_NAME_SIZE)
        name = (mmb_key){memcpy(buffer, ascii, size + 1), size};
    idn2_free(ascii);
    return name;
}

mmb_key host_of(mmb_key key, char buffer[HOST_NAME_SIZE])
{
    if (is_bare(key))
        return key;

    const mmb_key trimmed = trim_blanks(key);
    const mmb_key name = trimmed.size ? cut_out_host(unwrap(trimmed)) : trimmed;
    if (!name.size)
        return key;

    unsigned char bits = 0;
    for (size_t i = 0; i < name.size; i++)
        bits |= ((const unsigned char *)name.data)[i];
    return bits < 0x80 ? name : to_punycode(name, buffer);
}

/* As the library sees it. An item of a YAML list has a blank after its hyphen. */
static bool has_sign(mmb_key key)
{
    const char *text = key.data;
    return key.size > 1 && (*text == '-' || *text == '+') && !is_blank(text[1]);
}

/* Its user may start with either sign. */
static bool is_mail_address(mmb_key key)
{
    return memchr(key.data, '@', key.size) && !memchr(key.data, '/', key.size);
}

mmb_key domain_entry_of(mmb_key key, bool may_be_signed, char buffer[HOST_NAME_SIZE])
{
    mmb_key name = trim_blanks(key);
    const char *start = name.data;
    char sign = 0;

    if (may_be_signed && has_sign(name) && !is_mail_address(name))
        sign = *start++;
    const char *label = start < end_of(name) && *start == '*' ? start + 1 : start;
    if (end_of(name) - label > 1 && *label == '.' && !is_blank(label[1]))
        start = label + 1;

    name = host_of(key_between(start, end_of(name)), buffer);
    if (!sign && has_sign(trim_blanks(name)))
        sign = '+';
    if (!sign)
        return name;
    /* Even with a sign taken off, the library finds this too long. */
    if (name.size >= HOST_NAME_SIZE)
        return name;
    memmove(buffer + 1, name.data, name.size);
    *buffer = sign;
    return (mmb_key){buffer, name.size + 1};
}

mmb_key word_within(mmb_key field)
{
    const mmb_key trimmed = trim_blanks(field);
    const char *start = trimmed.data;
    const char *end = end_of(trimmed);
    const char *label_end = skip_name_bytes(start, end);

    start = label_end < end && *label_end == '=' ? label_end + 1 : start;
    while (start < end && is_any_of(*start, "([{<\"'"))
        start++;
    while (end > start && is_any_of(end[-1], ")]}>\"',;:"))
        end--;

    /* Postfix and Exim write NAME[ADDRESS]. */
    const char *stop = skip_name_bytes(start, end);
    end = stop < end && *stop == '[' ? stop : end;
    return start < end ? key_between(start, end) : field;
}

mmb_key key_of_word(mmb_key_rule rule, const char *word, char buffer[HOST_NAME_SIZE])
{
    const mmb_key key = {word, strlen(word)};
    return takes_names(rule) ? host_of(key, buffer) : key;
}
