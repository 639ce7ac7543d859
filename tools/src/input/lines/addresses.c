/* Around each candidate: where an address would start and end, and whether it is one. */
#include "input/lines/addresses.h"

#include "input/lines/escapes.h"

enum {
    RUN_STRIDE = 3 * SCAN_VECTOR, /* Enough for any IPv6 address. */
    LONGEST_PORT = 5,
    LONGEST_NAME = 64, /* That is looked at, in front of an address. */
};

/* The next 16 bytes, with zeros for those past the end. */
static inline scan_bytes load_within(const char *at, const char *end)
{
    scan_bytes bytes = {0};

    if (__builtin_expect(end - at >= SCAN_VECTOR, 1))
        return scan_load(at);
    memcpy(&bytes, at, (size_t)(end - at));
    return bytes;
}

/* The end of the dotted quad that starts here, or NULL. The lengths of octets cannot be predicted,
 * so nothing branches on them. */
static inline const char *skip_quad(const char *at, const char *end)
{
    const scan_bytes values = load_within(at, end) - '0';
    const uint64_t digits = scan_mask(values < 10);
    const uint64_t dots = scan_mask(values == (unsigned char)('.' - '0'));

    /* The first four bytes that are no digits end the octets. */
    const uint64_t from_first = ~digits;
    const uint64_t from_second = from_first & (from_first - 1);
    const uint64_t from_third = from_second & (from_second - 1);
    const uint64_t from_fourth = from_third & (from_third - 1);
    const uint64_t past = from_fourth & -from_fourth;
    const uint64_t separators = from_first ^ from_fourth;

    const uint64_t triples = digits & digits >> 1 & digits >> 2 & (past - 1);
    const uint64_t above_five = scan_mask(values > 5);
    const uint64_t above_255 =
        scan_mask(values > 2) |
        (scan_mask(values == 2) & (above_five | (scan_mask(values == 5) & above_five >> 1)) >> 1);
    const uint64_t empty_octets = (separators | past) & (separators << 1 | 1);

    if ((separators & ~dots) | empty_octets | (triples & (digits >> 3 | above_255)))
        return NULL;
    return at + __builtin_ctzll(past);
}

/* The run of hex digits and colons around a colon, from `from` at the earliest. */
static inline mmb_key find_ipv6_run(struct text text, const char *from, const char *colon)
{
    const char *start = colon;
    const char *end = colon;

    if (colon - text.start >= SCAN_VECTOR) {
        const uint64_t before = scan_ipv6_bytes(scan_load(colon - SCAN_VECTOR));
        start -= __builtin_clzll(~(before << (64 - SCAN_VECTOR)));
        start = start < from ? from : start;
    }
    while (start > from && (is_hex_digit(start[-1]) || start[-1] == ':'))
        start--;

    for (int length = RUN_STRIDE; length == RUN_STRIDE && text.end - end >= RUN_STRIDE;
         end += length) {
        uint64_t marks = 0;
        for (int i = 0; i < RUN_STRIDE; i += SCAN_VECTOR)
            marks |= scan_ipv6_bytes(scan_load(end + i)) << i;
        length = __builtin_ctzll(~marks);
    }
    while (end < text.end && (is_hex_digit(*end) || *end == ':'))
        end++;
    return key_between(start, end);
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

    const char *end = mark.start - (quoted && byte_at(text, mark.start, -1) == '"');
    const char last = lower_case(byte_at(text, end, -1));
    return (last == 'v' || last == 'r' || last == 'n') && is_among(name_before(text, end), labels);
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
    bool in_octet = true;

    for (ptrdiff_t back = 1; back <= 3; back++) {
        in_octet &= (dot - *next >= back) & is_digit(byte_at(text, dot, -back));
        start -= in_octet;
    }
    start = skip_escape(text, start, dot - 1);
    const struct character before = character_before(text, start);
    const char *end = skip_quad(start, text.end);
    *next = end ? end : dot + 1;
    *address = key_between(start, *next);
    return end && stands_alone(text, before, *address) && !is_version(text, before, *address);
}

/* Also valid are names such as Face::add, which have no digit, and hardware addresses of eight
 * bytes. Of the addresses in use, only a private one can do without a digit. */
static inline bool is_ipv6(const char *start, const char *end)
{
    const mmb_key key = key_between(start, end);
    bool has_only_pairs = key.size == sizeof "00:11:22:33:44:55:66:77" - 1;
    const char *digit = start;

    if (mmb_check_key(MMB_KEYS_IP, key, NULL) != MMB_OK)
        return false;
    for (size_t i = 0; has_only_pairs && i < key.size; i++)
        has_only_pairs = (start[i] == ':') == (i % 3 == 2);
    while (digit < end && !is_digit(*digit))
        digit++;
    return !has_only_pairs && (digit < end || starts_with(key, "fd"));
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
static bool read_ipv6(struct text text, bool needs_only_ipv4, const char *colon, const char **next,
                      mmb_key *address)
{
    const mmb_key run = find_ipv6_run(text, *next, colon);
    const char *start = run.data;
    const char *end = end_of(run);

    /* Most have a whole first group, and nothing around them that needs a look. */
    *address = run;
    if (colon - start >= 4 && start[0] != ':' && start[1] != ':' && start[2] != ':' &&
        start[3] != ':' && start[4] == ':' && !may_end_word(byte_at(text, start, -1)) &&
        !is_letter(byte_at(text, end, 0)) && byte_at(text, end, 0) != '.') {
        /* A mapped IPv4 address starts with zeros. */
        if (needs_only_ipv4 && *start != '0') {
            *next = end;
            return false;
        }
        if (is_ipv6(start, end))
            return true;
    }

    const char *last_colon = memrchr(start, ':', run.size);
    start = skip_label(text, start, end);

    /* The last group may open a dotted quad, which is an address even if all this is not. */
    const char *quad_end = skip_quad(last_colon + 1, text.end);
    const bool ends_in_word = is_letter(byte_at(text, end, 0));
    const bool may_end_early = ends_in_word || skip_digits(last_colon + 1, end) == end;

    *next = last_colon + 1;
    if (quad_end && start <= last_colon && !is_letter(byte_at(text, quad_end, 0)) &&
        is_ipv6(start, quad_end))
        end = quad_end;
    else if (quad_end || ends_in_word || start > last_colon || !is_ipv6(start, end))
        end = may_end_early && start < last_colon && is_ipv6(start, last_colon) ? last_colon : NULL;
    if (!end)
        return false;
    *address = key_between(start, end);
    return true;
}

void address_search_start(struct address_search *search, const char *text, size_t size)
{
    places_start(&search->candidates, text, size);
    search->from = text;
    search->needs_only_ipv4 = false;
}

mmb_key next_address(struct address_search *search)
{
    struct places *candidates = &search->candidates;
    const struct text text = {candidates->text, candidates->text + candidates->size};
    const char *from = search->from;
    mmb_key address;

    for (const char *mark; (mark = places_take(candidates, find_candidates)) < text.end;) {
        if (mark >= from &&
            (*mark == '.' ? read_ipv4(text, mark, &from, &address)
                          : read_ipv6(text, search->needs_only_ipv4, mark, &from, &address))) {
            search->from = end_of(address);
            return address;
        }
    }
    return (mmb_key){text.end, 0};
}

mmb_key find_address(const char *text, const char *from, const char *end)
{
    struct address_search search;

    address_search_start(&search, text, (size_t)(end - text));
    search.from = from;
    search.candidates.scanned = (size_t)(from - text);
    return next_address(&search);
}
