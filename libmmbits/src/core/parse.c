#include "core/parse.h"

#include "core/wide.h"

#include <arpa/inet.h>

/* The shortest prefixes with which a block's address may have host bits set. */
enum {
    WIDEST_LOOSE_IPV4_PREFIX = 8,
    WIDEST_LOOSE_IPV6_PREFIX = 16,
};

static bool is_digit(uint8_t byte)
{
    return byte >= '0' && byte <= '9';
}

static mmb_key slice(mmb_key key, size_t from, size_t to)
{
    return (mmb_key){(const uint8_t *)key.data + from, to - from};
}

/* Numbers differ in length at random, so a loop over their digits would mispredict its end. These
 * work on eight characters at once instead, each less '0' and the first in the lowest byte. */
#define EACH_BYTE(byte) (0x0101010101010101U * (byte))

static uint64_t load_digits(const uint8_t *text)
{
    return mmb_load64(text) ^ EACH_BYTE('0');
}

/* Sets the top bit of each byte that is no digit. */
static uint64_t mark_non_digits(uint64_t digits)
{
    return (((digits & EACH_BYTE(0x7F)) + EACH_BYTE(0x80 - 10)) | digits) & EACH_BYTE(0x80);
}

/* Joins neighbours into numbers of two digits, then four, then eight. */
static uint64_t join_digits(uint64_t digits)
{
    digits = (digits * 10 + (digits >> 8)) & 0x00FF00FF00FF00FFU;
    digits = (digits * 100 + (digits >> 16)) & 0x0000FFFF0000FFFFU;
    return (digits * 10000 + (digits >> 32)) & 0xFFFFFFFFU;
}

/* 8 digits or more, modulo 2^64. */
MMB_INLINE bool parse_long_number(const uint8_t *text, size_t size, uint64_t *number)
{
    const size_t head = (size - 1) % 8 + 1;
    uint64_t digits = load_digits(text) << 8 * (8 - head);
    uint64_t stray = mark_non_digits(digits);
    *number = join_digits(digits);
    for (size_t at = head; at < size; at += 8) {
        digits = load_digits(text + at);
        stray |= mark_non_digits(digits);
        *number = *number * 100000000 + join_digits(digits);
    }
    return stray == 0;
}

MMB_INLINE bool parse_short_number(const uint8_t *text, size_t size, uint64_t *number)
{
    *number = 0;
    for (size_t at = 0; at < size; at++) {
        if (!is_digit(text[at]))
            return false;
        *number = *number * 10 + (uint64_t)(text[at] - '0');
    }
    return size > 0;
}

/* Of 20 digits or more. Numbers of one length compare as their text does. */
__attribute__((noinline)) static bool overflows(const uint8_t *text, size_t size)
{
    for (; size > 20 && *text == '0'; size--)
        text++;
    return size > 20 || memcmp(text, "18446744073709551615", 20) > 0;
}

MMB_INLINE mmb_key_fault parse_number(const uint8_t *text, size_t size, uint64_t *number)
{
    if (!(size >= 8 ? parse_long_number(text, size, number)
                    : parse_short_number(text, size, number)))
        return MMB_KEY_MALFORMED;
    return MMB_UNLIKELY(size >= 20) && overflows(text, size) ? MMB_KEY_OVERFLOW : MMB_KEY_VALID;
}

MMB_INLINE mmb_key_fault parse_integer(mmb_key key, bool is_signed, int64_t *value)
{
    const uint8_t *text = key.data;
    if (key.size == 0)
        return MMB_KEY_MALFORMED;
    const bool negative = is_signed && text[0] == '-';
    const size_t sign = negative || text[0] == '+';
    const size_t size = key.size - sign;

    uint64_t magnitude;
    const mmb_key_fault fault = parse_number(text + sign, size, &magnitude);
    if (fault != MMB_KEY_VALID)
        return fault;
    if (is_signed && magnitude > (uint64_t)INT64_MAX + negative)
        return MMB_KEY_OVERFLOW;
    *value = (int64_t)(negative ? 0 - magnitude : magnitude);
    return MMB_KEY_VALID;
}

/* Bit i is set if byte i is no digit. */
static unsigned find_non_digits(uint64_t digits)
{
    return (unsigned)((mark_non_digits(digits) >> 7) * 0x0102040810204080U >> 56);
}

/* The octet of `size` digits in the low bytes of `digits`, or more than 255 if it is none. */
static uint32_t parse_octet(uint64_t digits, unsigned size)
{
    const uint32_t padded = (uint32_t)(digits << (8 * (3 - size) & 31));
    const uint32_t octet =
        (padded & 0xFF) * 100 + (padded >> 8 & 0xFF) * 10 + (padded >> 16 & 0xFF);
    return octet | (size - 1 > 2 ? 256 : 0);
}

/* Not inet_pton, which refuses the zero-padded octets that many lists use. They are decimal. */
MMB_INLINE bool parse_ipv4(mmb_key key, int64_t *value)
{
    const uint8_t *text = key.data;
    const unsigned size = (unsigned)key.size;
    if (key.size < sizeof "0.0.0.0" - 1 || key.size >= INET_ADDRSTRLEN)
        return false;

    /* The first two octets lie within the first 8 characters, and the others within the last 8. */
    uint64_t front;
    uint64_t back;
    if (size >= 8) {
        front = load_digits(text);
        back = load_digits(text + size - 8);
    } else {
        front = ((uint64_t)mmb_load32(text + 3) << 24 | mmb_load32(text)) ^ EACH_BYTE('0') >> 8;
        back = front << 8;
    }

    unsigned dots = find_non_digits(front) | find_non_digits(back) << size >> 8;
    unsigned ends[3];
    for (int i = 0; i < 3; i++, dots &= dots - 1) {
        if (dots == 0 || text[__builtin_ctz(dots)] != '.')
            return false;
        ends[i] = (unsigned)__builtin_ctz(dots);
    }

    const uint32_t a = parse_octet(front, ends[0]);
    const uint32_t b = parse_octet(front >> (8 * (ends[0] + 1) & 63), ends[1] - ends[0] - 1);
    const uint32_t c = parse_octet(back >> (8 * (ends[1] + 9 - size) & 63), ends[2] - ends[1] - 1);
    const uint32_t d = parse_octet(back >> (8 * (ends[2] + 9 - size) & 63), size - ends[2] - 1);
    *value = a << 24 | b << 16 | c << 8 | d;
    return dots == 0 && (a | b | c | d) <= 255;
}

/* Here a quad's octets have no leading zeros. */
static bool parse_ipv6_with_quad(mmb_key key, uint8_t ipv6[MMB_IPV6_SIZE])
{
    const uint8_t *text = key.data;
    const uint8_t *colon = key.size > 0 ? memrchr(text, ':', key.size) : NULL;
    if (!colon)
        return false;
    const size_t at = (size_t)(colon - text);
    int64_t quad;
    if (at == 0 || !parse_ipv4(slice(key, at + 1, key.size), &quad))
        return false;
    for (size_t i = at; i + 2 < key.size; i++)
        if (!is_digit(text[i]) && text[i + 1] == '0' && is_digit(text[i + 2]))
            return false;

    /* The last colon belongs to the groups only as half of a gap. */
    if (!mmb_parse_ipv6_groups(slice(key, 0, at + (text[at - 1] == ':')), 6, ipv6))
        return false;
    const uint32_t network_order = htonl((uint32_t)quad);
    memcpy(ipv6 + MMB_IPV6_SIZE - sizeof network_order, &network_order, sizeof network_order);
    return true;
}

static mmb_key_fault parse_ipv6(mmb_key key, int64_t *value, uint8_t ipv6[MMB_IPV6_SIZE])
{
    static const uint8_t ipv4_mapped[12] = {[10] = 0xFF, [11] = 0xFF};
    const uint8_t *text = key.data;
    const bool may_be_mapped = key.size > 0 && (text[0] == '0' || text[0] == ':');
    uint8_t own[MMB_IPV6_SIZE];
    uint8_t *bytes = ipv6 ? ipv6 : own;

    if (!mmb_parse_ipv6_groups(key, 8, may_be_mapped ? bytes : ipv6) &&
        !parse_ipv6_with_quad(key, bytes))
        return MMB_KEY_MALFORMED;
    if (!may_be_mapped || memcmp(bytes, ipv4_mapped, sizeof ipv4_mapped) != 0)
        return MMB_KEY_IPV6;
    *value = ntohl(mmb_load32(bytes + sizeof ipv4_mapped));
    return MMB_KEY_VALID;
}

static mmb_key_fault parse_address(mmb_key key, int64_t *value, uint8_t ipv6[MMB_IPV6_SIZE])
{
    return parse_ipv4(key, value) ? MMB_KEY_VALID : parse_ipv6(key, value, ipv6);
}

/* How many bits of a block's addresses vary, from what follows its slash: the length of a prefix,
 * or after a dotted quad a netmask. */
static mmb_key_fault parse_host_bits(mmb_key block, size_t slash, unsigned *host_bits)
{
    const unsigned width = memchr(block.data, ':', slash) ? 128 : 32;
    const mmb_key suffix = slice(block, slash + 1, block.size);
    uint64_t prefix;
    if (parse_number(suffix.data, suffix.size, &prefix) == MMB_KEY_VALID && prefix <= width) {
        *host_bits = width - (unsigned)prefix;
        return MMB_KEY_VALID;
    }

    int64_t mask;
    if (width != 32 || !parse_ipv4(suffix, &mask))
        return MMB_KEY_MALFORMED;
    const uint32_t hosts = ~(uint32_t)mask;
    *host_bits = (unsigned)__builtin_popcount(hosts);
    return hosts & (hosts + 1) ? MMB_KEY_BAD_MASK : MMB_KEY_VALID;
}

/* Out of line, so that a plain IPv4 address pays nothing for the other forms. */
__attribute__((noinline)) static mmb_key_fault parse_other_address(mmb_key key, int64_t *value,
                                                                   uint8_t ipv6[MMB_IPV6_SIZE])
{
    const mmb_key_fault fault = parse_ipv6(key, value, ipv6);
    const uint8_t *slash =
        fault == MMB_KEY_MALFORMED && key.size > 0 ? memchr(key.data, '/', key.size) : NULL;
    if (!slash)
        return fault;
    const size_t at = (size_t)(slash - (const uint8_t *)key.data);
    unsigned host_bits;
    if (parse_host_bits(key, at, &host_bits) != MMB_KEY_VALID || host_bits > 0)
        return MMB_KEY_MALFORMED;
    return parse_address(mmb_trim(slice(key, 0, at)), value, ipv6);
}

mmb_key_fault mmb_parse_key(mmb_key_rule rule, mmb_key key, int64_t *value,
                            uint8_t ipv6[MMB_IPV6_SIZE])
{
    if (key.size > MMB_MAX_KEY_SIZE)
        return MMB_KEY_TOO_LONG;
    key = mmb_trim(key);
    if (rule == MMB_KEYS_IP)
        return parse_ipv4(key, value) ? MMB_KEY_VALID : parse_other_address(key, value, ipv6);
    return rule == MMB_KEYS_INT ? parse_integer(key, true, value)
                                : parse_integer(key, false, value);
}

/* An address of either family, as IPv6 would have it. */
static mmb_key_fault parse_any_address(mmb_key key, mmb_u128 *address)
{
    int64_t ipv4;
    uint8_t ipv6[MMB_IPV6_SIZE];
    const mmb_key_fault fault = parse_address(mmb_trim(key), &ipv4, ipv6);
    if (fault == MMB_KEY_MALFORMED)
        return fault;
    *address = fault == MMB_KEY_IPV6 ? mmb_load_big128(ipv6) : MMB_FIRST_MAPPED + (uint64_t)ipv4;
    return MMB_KEY_VALID;
}

/* It is IPv4 if all of it is mapped. Otherwise an end that is mapped moves in to one that is not.
 */
static mmb_wide_range range_of_addresses(mmb_u128 first, mmb_u128 last)
{
    if (mmb_is_mapped(first) && mmb_is_mapped(last))
        return (mmb_wide_range){{0, (uint32_t)first}, {0, (uint32_t)last}, false};
    return (mmb_wide_range){mmb_split128(mmb_is_mapped(first) ? MMB_LAST_MAPPED + 1 : first),
                            mmb_split128(mmb_is_mapped(last) ? MMB_FIRST_MAPPED - 1 : last), true};
}

/* The block is the one that holds the address, so host bits may be set. In a very wide block they
 * are more likely the sign of a prefix length that has lost its last digit. */
static mmb_key_fault parse_block(mmb_key key, size_t slash, mmb_wide_range *range)
{
    mmb_u128 address;
    unsigned host_bits;
    mmb_key_fault fault = parse_any_address(slice(key, 0, slash), &address);
    if (fault == MMB_KEY_VALID)
        fault = parse_host_bits(key, slash, &host_bits);
    if (fault != MMB_KEY_VALID)
        return fault;

    const mmb_u128 hosts = mmb_low_bits128(host_bits);
    *range = range_of_addresses(address & ~hosts, address | hosts);
    const unsigned most_loose_bits =
        range->is_ipv6 ? 128 - WIDEST_LOOSE_IPV6_PREFIX : 32 - WIDEST_LOOSE_IPV4_PREFIX;
    return host_bits > most_loose_bits && address & hosts ? MMB_KEY_WIDE_BLOCK : MMB_KEY_VALID;
}

/* Neither end can be a block. */
static mmb_key_fault parse_address_ends(mmb_key low, mmb_key high, mmb_wide_range *range)
{
    mmb_u128 first;
    mmb_u128 last;
    if (parse_any_address(low, &first) != MMB_KEY_VALID ||
        parse_any_address(high, &last) != MMB_KEY_VALID)
        return MMB_KEY_MALFORMED;
    *range = range_of_addresses(first, last);
    if (range->is_ipv6 && !(memchr(low.data, ':', low.size) && memchr(high.data, ':', high.size)))
        return MMB_KEY_MIXED_FAMILIES;
    return first > last ? MMB_KEY_REVERSED : MMB_KEY_VALID;
}

static mmb_key_fault parse_ends(mmb_key_rule rule, mmb_key low, mmb_key high, mmb_wide_range *range)
{
    if (rule == MMB_KEYS_IP)
        return parse_address_ends(low, high, range);
    int64_t first = 0;
    int64_t last = 0;
    const mmb_key_fault of_low = parse_integer(mmb_trim(low), rule == MMB_KEYS_INT, &first);
    const mmb_key_fault of_high = parse_integer(mmb_trim(high), rule == MMB_KEYS_INT, &last);
    if (of_low != MMB_KEY_VALID || of_high != MMB_KEY_VALID)
        return of_high == MMB_KEY_MALFORMED || of_low == MMB_KEY_VALID ? of_high : of_low;
    *range = (mmb_wide_range){{0, (uint64_t)first}, {0, (uint64_t)last}, false};
    const bool reversed = rule == MMB_KEYS_UINT ? range->first.low > range->last.low : first > last;
    return reversed ? MMB_KEY_REVERSED : MMB_KEY_VALID;
}

static mmb_key_fault parse_lone_value(mmb_key_rule rule, mmb_key key, mmb_wide_range *range)
{
    if (rule == MMB_KEYS_IP) {
        mmb_u128 address;
        const mmb_key_fault fault = parse_any_address(key, &address);
        if (fault == MMB_KEY_VALID)
            *range = range_of_addresses(address, address);
        return fault;
    }
    int64_t value = 0;
    const mmb_key_fault fault = parse_integer(key, rule == MMB_KEYS_INT, &value);
    *range = (mmb_wide_range){{0, (uint64_t)value}, {0, (uint64_t)value}, false};
    return fault;
}

mmb_key_fault mmb_read_wide_range(mmb_key_rule rule, mmb_key key, mmb_wide_range *range)
{
    range->is_ipv6 = false;
    if (key.size > MMB_MAX_KEY_SIZE)
        return MMB_KEY_TOO_LONG;

    /* Start at 1, since a dash in front is a minus sign. */
    key = mmb_trim(key);
    const uint8_t *text = key.data;
    for (size_t i = 1; i < key.size; i++) {
        if (text[i] == '/' && rule == MMB_KEYS_IP)
            return parse_block(key, i, range);
        if (text[i] == '-')
            return parse_ends(rule, slice(key, 0, i), slice(key, i + 1, key.size), range);
    }
    return parse_lone_value(rule, key, range);
}

mmb_key_fault mmb_read_range(mmb_key_rule rule, mmb_key key, mmb_range *range)
{
    static const mmb_range empty = {1, 0};
    mmb_wide_range wide;
    const mmb_key_fault fault = mmb_read_wide_range(rule, key, &wide);
    if (wide.is_ipv6 && fault != MMB_KEY_WIDE_BLOCK) {
        *range = empty;
        return MMB_KEY_IPV6;
    }
    if (fault != MMB_KEY_VALID)
        return fault;
    *range = (mmb_range){(int64_t)wide.first.low, (int64_t)wide.last.low};
    if (rule != MMB_KEYS_UINT || range->high >= 0)
        return fault;
    *range = range->low < 0 ? empty : (mmb_range){range->low, INT64_MAX};
    return MMB_KEY_TOO_HIGH;
}
