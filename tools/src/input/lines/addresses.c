/* A vector search finds dots or colons that are spaced as an address's, which most text has none
 * of. Only there are the bytes around them looked at, one at a time. */
#include "input/lines/addresses.h"

#include "input/scan.h"

enum {
    WINDOW = 64,
    /* A pattern is at most 16 bytes long, so one that starts in this many ends in the window. */
    STRIDE = WINDOW - SCAN_VECTOR,
    LONGEST_PORT = 5,
    LONGEST_ESCAPE = 5, /* After its backslash. */
    LONGEST_NAME = 64,  /* That is looked at, in front of an address. */
};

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

/* Bit i is set if a bit of `next` is from 2 to `most` places above it. */
static inline uint64_t precedes(uint64_t next, int most)
{
    uint64_t near = next >> 2 | next >> 3 | next >> 4;
    return most == 4 ? near : near | next >> 5;
}

/* Marks the first of three dots, of four colons, or of a double colon. A time has fewer colons. */
static inline uint64_t mark_candidates(const char *window)
{
    uint64_t dots = 0;
    uint64_t colons = 0;

#pragma GCC unroll 4
    for (int i = 0; i < WINDOW; i += SCAN_VECTOR) {
        scan_bytes bytes = scan_load(window + i);
        dots |= scan_mask(bytes == '.') << i;
        colons |= scan_mask(bytes == ':') << i;
    }
    uint64_t quads = dots & precedes(dots & precedes(dots, 4), 4);
    uint64_t groups = colons & precedes(colons & precedes(colons & precedes(colons, 5), 5), 5);
    return (quads | groups | (colons & colons >> 1)) & ((UINT64_C(1) << STRIDE) - 1);
}

static inline const char *find_candidate(const char *at, const char *end)
{
    for (; end - at >= WINDOW; at += STRIDE) {
        uint64_t marks = mark_candidates(at);
        if (marks)
            return at + __builtin_ctzll(marks);
    }
    char tail[STRIDE + WINDOW] = {0};
    memcpy(tail, at, (size_t)(end - at));
    uint64_t marks = mark_candidates(tail);
    if (marks)
        return at + __builtin_ctzll(marks);
    marks = mark_candidates(tail + STRIDE);
    return marks ? at + STRIDE + __builtin_ctzll(marks) : end;
}

static inline const char *skip_digits(const char *at, const char *end)
{
    while (at < end && is_digit(*at))
        at++;
    return at;
}

/* The end of the dotted quad that starts here, or NULL. */
static inline const char *skip_quad(const char *at, const char *end)
{
    for (int i = 0; i < 4; i++) {
        if (i && (at == end || *at++ != '.'))
            return NULL;
        const char *octet = at;
        at = skip_digits(at, end);
        if (at == octet || at - octet > 3 || (at - octet == 3 && memcmp(octet, "255", 3) > 0))
            return NULL;
    }
    return at;
}

/* A character as a log has it, which may be as an escape of several bytes. */
struct character {
    char value;
    const char *start;
};

static int digit_value(char c)
{
    return is_digit(c) ? c - '0' : (c | 0x20) - 'a' + 10;
}

/* Only blanks and punctuation are taken for escaped: %19 before 2.0.2.5 is no escape. */
static struct character decode_before(struct text text, const char *at)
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

static inline struct character character_before(struct text text, const char *at)
{
    const char last = byte_at(text, at, -1);

    if (is_alphanumeric(last) || last == '/')
        return decode_before(text, at);
    return (struct character){last, at - (at > text.start)};
}

/* What seems to start at `start` may take in the end of an escape. Returns where that ends, if it
 * is no later than `last`, and otherwise `start`. */
static inline const char *skip_escape(struct text text, const char *start, const char *last)
{
    const char before = byte_at(text, start, -1);

    if (!is_alphanumeric(before) && before != '%' && before != '#' && before != '\\')
        return start;
    for (const char *at = start + 1; at <= last && at - start <= LONGEST_ESCAPE; at++)
        if (character_before(text, at).start < at - 1)
            return at;
    return start;
}

static mmb_key name_before(struct text text, const char *end)
{
    const char *start = end;

    while (start > text.start && end - start < LONGEST_NAME &&
           (is_alphanumeric(start[-1]) || start[-1] == '_' || start[-1] == '-'))
        start--;
    return key_between(skip_escape(text, start, end), end);
}

/* A name and a slash make a version, as in Chrome/120.0.0.0. But an address may follow a host
 * (Java), a path, a user if it has a port (OpenVPN), a code in capitals (Squid, Asterisk), a
 * protocol, or a Kerberos service. */
static bool follows_product(struct text text, mmb_key name, mmb_key quad)
{
    static const char *const capital_products[] = {"AOL", "AVG", "FBAV", "GSA", "OPR",
                                                   "OPT", "OPX", "VLC",  NULL};
    static const char *const other_names[] = {"cifs", "host", "ldap", "localhost",
                                              "nfs",  "tcp",  "udp",  NULL};
    const char *letters = name.data;
    const char before = character_before(text, letters).value;
    bool has_lower_case = false;

    if (!name.size || !is_letter(*letters) || before == '.' || (before == '/' && *letters >= 'a') ||
        (byte_at(text, end_of(quad), 0) == ':' && is_digit(byte_at(text, end_of(quad), 1))))
        return false;
    for (size_t i = 0; i < name.size; i++)
        has_lower_case |= letters[i] >= 'a';
    return has_lower_case ? !is_among(name, other_names) : is_among(name, capital_products);
}

static bool is_version(struct text text, struct character mark, mmb_key quad)
{
    static const char *const labels[] = {"rv", "v", "ver", "version", NULL};

    if (mark.value == '/')
        return follows_product(text, name_before(text, mark.start), quad);
    /* Only before a quotation mark may a blank follow the label: a user may be called "version:".
     */
    const bool quoted = mark.value == '"';
    if (quoted)
        mark = character_before(text, mark.start - (byte_at(text, mark.start, -1) == ' '));
    if (mark.value != ':' && mark.value != '=')
        return false;
    return is_among(
        name_before(text, mark.start - (quoted && byte_at(text, mark.start, -1) == '"')), labels);
}

/* tcpdump and BSD's netstat put a port after a dot. One that could be a fifth octet counts only
 * beside tcpdump's arrow. */
static bool has_dotted_port(struct text text, mmb_key quad)
{
    const char *port = end_of(quad) + 1;
    const char *end = skip_digits(port, text.end);
    const char next = byte_at(text, end, 0);
    const ptrdiff_t digits = end - port;

    if (!digits || digits > LONGEST_PORT || is_letter(next) ||
        (next == '.' && is_alphanumeric(byte_at(text, end, 1))))
        return false;
    return digits > 3 || (digits == 3 && memcmp(port, "255", 3) > 0) ||
           (next == ' ' && byte_at(text, end, 1) == '>') ||
           (byte_at(text, quad.data, -1) == ' ' && byte_at(text, quad.data, -2) == '>');
}

/* Part of a longer dotted name, such as an OID or 5.2.0.192.in-addr.arpa, is no address. */
static bool stands_alone(struct text text, struct character before, mmb_key quad)
{
    const char next = byte_at(text, end_of(quad), 0);

    if (is_alphanumeric(before.value) || is_letter(next) ||
        (before.value == '.' && is_alphanumeric(byte_at(text, before.start, -1))))
        return false;
    return next != '.' || !is_alphanumeric(byte_at(text, end_of(quad), 1)) ||
           has_dotted_port(text, quad);
}

/* The read_ functions look at a candidate, and move *next past whatever needs no other look. */

static inline bool read_ipv4(struct text text, const char *dot, const char **next, mmb_key *address)
{
    const char *start = dot;

    while (start > *next && dot - start < 3 && is_digit(start[-1]))
        start--;
    start = skip_escape(text, start, dot - 1);
    const struct character before = character_before(text, start);
    const char *end = skip_quad(start, text.end);
    *next = end ? end : dot + 1;
    *address = key_between(start, *next);
    return end && stands_alone(text, before, *address) && !is_version(text, before, *address);
}

/* Also valid are names such as Face::add, which have no digit, and hardware addresses of eight
 * bytes. Of the addresses in use, only a private one can do without a digit. */
static bool is_ipv6(const char *start, const char *end)
{
    const mmb_key key = key_between(start, end);
    size_t colons = 0;
    size_t byte_colons = 0;
    bool doubled = false;
    bool has_digit = false;

    for (size_t i = 0; i < key.size; i++) {
        colons += start[i] == ':';
        byte_colons += start[i] == ':' && i % 3 == 2;
        doubled |= i && start[i] == ':' && start[i - 1] == ':';
        has_digit |= is_digit(start[i]);
    }
    if (!doubled && (colons < 6 || colons > 7 || (byte_colons == 7 && key.size == 23)))
        return false;
    return (has_digit || starts_with(key, "fd")) && mmb_check_key(MMB_KEYS_IP, key, NULL) == MMB_OK;
}

/* No address in use has a short first group and then one like these. */
static bool starts_with_number(const char *start, const char *colon, const char *end)
{
    const mmb_key rest = key_between(colon + 1, end);

    return colon > start && colon - start < 4 && rest.size > 4 && colon[5] == ':' &&
           !memchr(rest.data, ':', 4) &&
           (colon[1] == '2' || starts_with(rest, "fd") || starts_with(rest, "fe80"));
}

/* Passes over what a run of hex digits and colons has of a label, such as "src:" or "dmz-1:". */
static const char *skip_label(struct text text, const char *start, const char *end)
{
    start = skip_escape(text, start, find_byte(start, end, ':'));

    const mmb_key run = key_between(start, end);
    const char *colon = find_byte(start, end, ':');
    const char before = character_before(text, start).value;
    const bool has_spare_colon = colon == start && (!starts_with(run, "::") ||
                                                    (starts_with(run, ":::") && !is_blank(before)));

    if (is_alphanumeric(before) || colon - start > 4 || has_spare_colon) {
        start = colon + 1;
        colon = find_byte(start, end, ':');
    }
    return colon < end && starts_with_number(start, colon, end) ? colon + 1 : start;
}

/* After an address, the run may also take in a colon, a port, or the start of a word. */
static bool read_ipv6(struct text text, const char *colon, const char **next, mmb_key *address)
{
    const char *start = colon;
    const char *end = colon;

    while (start > *next && (is_hex_digit(start[-1]) || start[-1] == ':'))
        start--;
    while (end < text.end && (is_hex_digit(*end) || *end == ':'))
        end++;
    const char *last_colon = memrchr(start, ':', (size_t)(end - start));
    start = skip_label(text, start, end);

    /* The last group may open a dotted quad, which is an address even if all this is not. */
    const char *quad_end = skip_quad(last_colon + 1, text.end);
    const bool ends_in_word = is_letter(byte_at(text, end, 0));
    const bool may_end_early = ends_in_word || skip_digits(last_colon + 1, end) == end;

    *next = last_colon + 1;
    if (quad_end && !is_letter(byte_at(text, quad_end, 0)) && is_ipv6(start, quad_end))
        end = quad_end;
    else if (quad_end || ends_in_word || !is_ipv6(start, end))
        end = may_end_early && start < last_colon && is_ipv6(start, last_colon) ? last_colon : NULL;
    if (!end)
        return false;
    *address = key_between(start, end);
    return true;
}

mmb_key find_address(const char *text, const char *from, const char *end)
{
    const struct text whole = {text, end};
    mmb_key address;

    for (const char *mark; (mark = find_candidate(from, end)) < end;)
        if (*mark == '.' ? read_ipv4(whole, mark, &from, &address)
                         : read_ipv6(whole, mark, &from, &address))
            return address;
    return (mmb_key){end, 0};
}
