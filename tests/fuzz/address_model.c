#include "address_model.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <stddef.h>
#include <string.h>

enum {
    LONGEST_NAME = 64,
    LONGEST_PORT = 5,
    LONGEST_ESCAPE = 6,
    /* A name, the marks between it and a version, and the character before it. */
    LONGEST_CONTEXT = LONGEST_NAME + 8,
};

/* A place in a text, from which the model looks both ways. */
struct place {
    mmb_key text;
    ptrdiff_t offset;
};

static int peek(struct place place, ptrdiff_t distance)
{
    const ptrdiff_t at = place.offset + distance;
    return at >= 0 && (size_t)at < place.text.size ? ((const unsigned char *)place.text.data)[at]
                                                   : '\n';
}

static struct place moved(struct place place, ptrdiff_t distance)
{
    return (struct place){place.text, place.offset + distance};
}

static mmb_key bytes_at(struct place place, ptrdiff_t size)
{
    return (mmb_key){(const char *)place.text.data + place.offset, (size_t)size};
}

static ptrdiff_t count_digits(struct place place)
{
    ptrdiff_t count = 0;

    while (isdigit(peek(place, count)))
        count++;
    return count;
}

static int number_at(struct place place, ptrdiff_t digits)
{
    int number = 0;

    for (ptrdiff_t i = 0; i < digits; i++)
        number = 10 * number + peek(place, i) - '0';
    return number;
}

/* The size of four numbers with dots between them, or zero. */
static ptrdiff_t measure_quad(struct place place)
{
    ptrdiff_t size = 0;

    for (int i = 0; i < 4; i++) {
        if (i && peek(place, size++) != '.')
            return 0;
        const ptrdiff_t digits = count_digits(moved(place, size));
        if (digits < 1 || digits > 3 || number_at(moved(place, size), digits) > 255)
            return 0;
        size += digits;
    }
    return size;
}

static bool spells(struct place place, const char *word)
{
    for (ptrdiff_t i = 0; word[i]; i++)
        if (peek(place, i) != word[i])
            return false;
    return true;
}

struct character {
    int value;
    ptrdiff_t size;
};

static int digit_value(int c)
{
    return isdigit(c) ? c - '0' : tolower(c) - 'a' + 10;
}

static struct character character_at(struct place place)
{
    static const char *const prefixes[] = {"%", "\\x", "\\u00", "#0"};
    const int first = peek(place, 0);

    if (first != '%' && first != '\\' && first != '#')
        return (struct character){first, 1};
    if (spells(place, "\\n") || spells(place, "\\r") || spells(place, "\\t"))
        return (struct character){' ', 2};
    if (spells(place, "\\/"))
        return (struct character){'/', 2};
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++) {
        const ptrdiff_t size = (ptrdiff_t)strlen(prefixes[i]);
        if (!spells(place, prefixes[i]) || !isxdigit(peek(place, size)) ||
            !isxdigit(peek(place, size + 1)))
            continue;
        const int base = *prefixes[i] == '#' ? 8 : 16;
        const int value =
            digit_value(peek(place, size)) * base + digit_value(peek(place, size + 1));
        if (isspace(value) || ispunct(value))
            return (struct character){value, size + 2};
    }
    return (struct character){first, 1};
}

static struct character character_before(struct place place)
{
    ptrdiff_t at = -2;

    for (ptrdiff_t size = 2; size <= LONGEST_ESCAPE; size++)
        if (character_at(moved(place, -size)).size == size)
            return character_at(moved(place, -size));
    if (peek(place, -1) != 'm')
        return (struct character){peek(place, -1), 1};

    while (isdigit(peek(place, at)) || peek(place, at) == ';')
        at--;
    return spells(moved(place, at - 1), "\033[") ? (struct character){' ', 1 - at}
                                                 : (struct character){'m', 1};
}

/* How many bytes from here on belong to an escape that started earlier. */
static ptrdiff_t rest_of_escape(struct place place)
{
    for (ptrdiff_t back = 1; back < LONGEST_ESCAPE; back++)
        if (character_at(moved(place, -back)).size > back)
            return character_at(moved(place, -back)).size - back;
    return 0;
}

static bool is_touched(struct place place, ptrdiff_t size)
{
    return isalnum(character_before(place).value) || isalnum(peek(place, size));
}

static bool continues_name(struct place end)
{
    return peek(end, 0) == '.' && isalnum(peek(end, 1));
}

static bool is_in_dotted_name(struct place place, ptrdiff_t size)
{
    const struct place fifth = moved(place, size + 1);
    const ptrdiff_t digits = count_digits(fifth);
    const struct character before = character_before(place);

    if (before.value == '.' && isalnum(peek(place, -before.size - 1)))
        return true;
    if (!continues_name(moved(place, size)))
        return false;
    if (digits > LONGEST_PORT || isalpha(peek(fifth, digits)) ||
        continues_name(moved(fifth, digits)))
        return true;

    const bool beside_arrow = (peek(place, -2) == '>' && peek(place, -1) == ' ') ||
                              (peek(fifth, digits) == ' ' && peek(fifth, digits + 1) == '>');
    return digits <= 3 && number_at(fifth, digits) <= 255 && !beside_arrow;
}

/* The names have a space before and after each. */
static bool is_listed(mmb_key name, const char *names)
{
    char word[LONGEST_NAME + 3] = " ";

    memcpy(mempcpy(word + 1, name.data, name.size), " ", 2);
    return strcasestr(names, word);
}

static bool is_product(struct place place, ptrdiff_t size)
{
    bool has_lower_case = false;

    for (ptrdiff_t i = 0; i < size; i++)
        has_lower_case |= islower(peek(place, i)) != 0;
    if (!isalpha(peek(place, 0)) || peek(place, -1) == '.' ||
        (peek(place, -1) == '/' && !isupper(peek(place, 0))))
        return false;
    return has_lower_case
               ? !is_listed(bytes_at(place, size), " cifs host ldap localhost nfs tcp udp ")
               : is_listed(bytes_at(place, size), " AOL AVG FBAV GSA OPR OPT OPX VLC ");
}

static bool is_name_byte(int c)
{
    return isalnum(c) || c == '-' || c == '_';
}

static ptrdiff_t measure_name_before(struct place end)
{
    ptrdiff_t size = 0;

    while (size < LONGEST_NAME && is_name_byte(peek(end, -1 - size)))
        size++;
    return size;
}

static bool is_version(struct place place, ptrdiff_t size)
{
    const struct character mark = character_before(place);
    const bool has_port = peek(place, size) == ':' && isdigit(peek(place, size + 1));
    struct place end = moved(place, -mark.size);
    int sign = mark.value;

    if (mark.value == '"') {
        end.offset -= peek(end, -1) == ' ';
        sign = peek(end, -1);
        end.offset -= peek(end, -2) == '"' ? 2 : 1;
    }
    const ptrdiff_t length = measure_name_before(end);
    if (sign == ':' || sign == '=')
        return is_listed(bytes_at(moved(end, -length), length), " rv v ver version ");
    return mark.value == '/' && !has_port && is_product(moved(end, -length), length);
}

static bool depends_on_escapes(struct place place)
{
    const struct character mark = character_before(place);

    if (!mark.value || !strchr("./:=\"", mark.value))
        return false;
    for (ptrdiff_t back = 0; back < LONGEST_CONTEXT; back++)
        if (character_before(moved(place, -mark.size - back)).size > 1)
            return true;
    return false;
}

struct model_ipv4 model_ipv4(mmb_key text, size_t offset)
{
    const struct place place = {text, (ptrdiff_t)offset};
    const ptrdiff_t size = measure_quad(place);

    /* %20.0.2.5 has an address only if %20 is no escape, but in %201.0.2.5 it is one. */
    if (!size || is_touched(place, size) ||
        (rest_of_escape(place) && rest_of_escape(place) < count_digits(place)))
        return (struct model_ipv4){0, true};
    const bool is_address = !is_in_dotted_name(place, size) && !is_version(place, size);
    return (struct model_ipv4){is_address ? (size_t)size : 0, !depends_on_escapes(place)};
}

bool libc_accepts(int family, mmb_key address)
{
    const struct place place = {address, 0};
    char text[INET6_ADDRSTRLEN];
    struct in6_addr parsed;
    size_t size = 0;
    bool in_number = false;

    if (address.size >= sizeof text || memchr(address.data, '\0', address.size))
        return false;
    for (ptrdiff_t i = 0; i < (ptrdiff_t)address.size; i++) {
        /* A key may pad the numbers of an IPv4 address with zeros, which inet_pton refuses. */
        if (family == AF_INET && !in_number && peek(place, i) == '0' && isdigit(peek(place, i + 1)))
            continue;
        text[size++] = (char)peek(place, i);
        in_number = isdigit(peek(place, i));
    }
    text[size] = '\0';
    return inet_pton(family, text, &parsed) == 1;
}

static bool is_eight_pairs(struct place place, ptrdiff_t size)
{
    for (ptrdiff_t i = 0; i < size; i++)
        if (i % 3 == 2 ? peek(place, i) != ':' : !isxdigit(peek(place, i)))
            return false;
    return size == 8 * 3 - 1;
}

bool model_allows_ipv6(mmb_key text, size_t offset, size_t size)
{
    const struct place place = {text, (ptrdiff_t)offset};
    const ptrdiff_t length = (ptrdiff_t)size;
    bool likely = tolower(peek(place, 0)) == 'f' && tolower(peek(place, 1)) == 'd';

    for (ptrdiff_t i = 0; i < length; i++)
        likely |= isdigit(peek(place, i)) != 0;
    return likely && !is_touched(place, length) && !is_eight_pairs(place, length) &&
           libc_accepts(AF_INET6, bytes_at(place, length));
}

static bool is_in_run(int c)
{
    return isxdigit(c) || c == ':';
}

static bool starts_groups(struct place place)
{
    ptrdiff_t digits = 0;

    while (digits < 4 && isxdigit(peek(place, digits)))
        digits++;
    return peek(place, digits) == ':';
}

/* With its colon. Zero if there is none. */
static ptrdiff_t measure_label(struct place place)
{
    ptrdiff_t size = 0;

    while (size < 3 && isxdigit(peek(place, size)))
        size++;
    if (!size || peek(place, size++) != ':' || peek(place, size + 4) != ':')
        return 0;
    for (ptrdiff_t i = 0; i < 4; i++)
        if (!isxdigit(peek(place, size + i)))
            return 0;

    const char *group = bytes_at(moved(place, size), 4).data;
    return *group == '2' || !strncasecmp(group, "fd", 2) || !strncasecmp(group, "fe80", 4) ? size
                                                                                           : 0;
}

static ptrdiff_t measure_ipv6(struct place place)
{
    const size_t offset = (size_t)place.offset;
    ptrdiff_t size = 0;
    ptrdiff_t last_group = 0;

    while (is_in_run(peek(place, size)))
        if (peek(place, size++) == ':')
            last_group = size;
    if (!last_group)
        return 0;

    const ptrdiff_t quad = measure_quad(moved(place, last_group));
    size = quad ? last_group + quad : size;
    if (model_allows_ipv6(place.text, offset, (size_t)size))
        return size;

    const bool has_port = !quad && last_group + count_digits(moved(place, last_group)) == size;
    return has_port && model_allows_ipv6(place.text, offset, (size_t)last_group - 1)
               ? last_group - 1
               : 0;
}

mmb_key model_ipv6(mmb_key text, size_t offset)
{
    struct place place = {text, (ptrdiff_t)offset};

    if (!starts_groups(place) || rest_of_escape(place))
        return (mmb_key){0};
    /* After a dot, the first group may be the end of an IPv4 address. */
    const struct character before = character_before(place);
    if (isalnum(before.value) || peek(place, -1) == ':' ||
        (peek(place, -1) == '.' && isdigit(peek(place, -2))))
        return (mmb_key){0};

    place.offset += measure_label(place);
    return bytes_at(place, measure_ipv6(place));
}
