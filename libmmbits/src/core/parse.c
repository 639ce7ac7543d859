#include "core/parse.h"

#include "core/bytes.h"

#include <arpa/inet.h>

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

/* 8 to 19 digits, which cannot overflow. */
static bool parse_long_number(const uint8_t *text, size_t size, uint64_t *number)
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

/* A number too large for an int64_t comes out as UINT64_MAX. */
static bool parse_any_number(const uint8_t *text, size_t size, uint64_t *number)
{
    *number = 0;
    for (size_t at = 0; at < size; at++) {
        if (!is_digit(text[at]))
            return false;
        *number = *number > INT64_MAX / 10 ? UINT64_MAX : *number * 10 + (uint64_t)(text[at] - '0');
    }
    return size > 0;
}

static mmb_key_fault parse_integer(mmb_key key, int64_t *value)
{
    const uint8_t *text = key.data;
    if (key.size == 0)
        return MMB_KEY_MALFORMED;
    const bool negative = text[0] == '-';
    const size_t sign = negative || text[0] == '+';
    const size_t size = key.size - sign;

    uint64_t magnitude;
    if (!(size >= 8 && size <= 19 ? parse_long_number(text + sign, size, &magnitude)
                                  : parse_any_number(text + sign, size, &magnitude)))
        return MMB_KEY_MALFORMED;
    if (magnitude > (uint64_t)INT64_MAX + negative)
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
static bool parse_ipv4(mmb_key key, int64_t *value)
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

static mmb_key_fault parse_ipv6(mmb_key key, int64_t *value, uint8_t ipv6[MMB_IPV6_SIZE])
{
    char text[INET6_ADDRSTRLEN];
    if (key.size == 0 || key.size >= sizeof text || !memchr(key.data, ':', key.size) ||
        memchr(key.data, '\0', key.size))
        return MMB_KEY_MALFORMED;
    memcpy(text, key.data, key.size);
    text[key.size] = '\0';
    if (inet_pton(AF_INET6, text, ipv6) != 1)
        return MMB_KEY_MALFORMED;

    static const uint8_t ipv4_mapped[12] = {[10] = 0xFF, [11] = 0xFF};
    if (memcmp(ipv6, ipv4_mapped, sizeof ipv4_mapped) != 0)
        return MMB_KEY_IPV6;
    *value = ntohl(mmb_load32(ipv6 + sizeof ipv4_mapped));
    return MMB_KEY_VALID;
}

mmb_key_fault mmb_parse_key(mmb_key_rule rule, mmb_key key, int64_t *value,
                            uint8_t ipv6[MMB_IPV6_SIZE])
{
    if (key.size > MMB_MAX_KEY_SIZE)
        return MMB_KEY_TOO_LONG;
    key = mmb_trim(key);
    if (rule == MMB_KEYS_INT)
        return parse_integer(key, value);
    return parse_ipv4(key, value) ? MMB_KEY_VALID : parse_ipv6(key, value, ipv6);
}

static mmb_key_fault parse_value(mmb_key_rule rule, mmb_key key, int64_t *value)
{
    uint8_t ipv6[MMB_IPV6_SIZE];
    return mmb_parse_key(rule, key, value, ipv6);
}

/* The block is the one that holds the address, so host bits may be set. */
static mmb_key_fault parse_block(mmb_key key, size_t slash, mmb_range *range)
{
    const unsigned width = memchr(key.data, ':', slash) ? 128 : 32;
    const mmb_key length = slice(key, slash + 1, key.size);
    uint64_t prefix;
    if (!parse_any_number(length.data, length.size, &prefix) || prefix > width)
        return MMB_KEY_MALFORMED;

    int64_t address;
    const mmb_key_fault fault = parse_value(MMB_KEYS_IP, slice(key, 0, slash), &address);
    if (fault != MMB_KEY_VALID)
        return fault;
    if (width - prefix > 32)
        return MMB_KEY_IPV6;

    const int64_t hosts = ((int64_t)1 << (width - prefix)) - 1;
    *range = (mmb_range){address & ~hosts, address | hosts};
    return MMB_KEY_VALID;
}

static mmb_key_fault parse_ends(mmb_key_rule rule, mmb_key key, size_t dash, mmb_range *range)
{
    mmb_key_fault fault = parse_value(rule, slice(key, 0, dash), &range->low);
    if (fault == MMB_KEY_VALID)
        fault = parse_value(rule, slice(key, dash + 1, key.size), &range->high);
    if (fault == MMB_KEY_VALID && range->low > range->high)
        fault = MMB_KEY_REVERSED;
    return fault;
}

mmb_key_fault mmb_parse_range(mmb_key_rule rule, mmb_key key, mmb_range *range)
{
    const mmb_key_fault fault = parse_value(rule, key, &range->low);
    if (fault == MMB_KEY_VALID)
        range->high = range->low;
    if (fault != MMB_KEY_MALFORMED)
        return fault;

    /* Start at 1, since a dash in front is a minus sign. */
    key = mmb_trim(key);
    const uint8_t *text = key.data;
    for (size_t i = 1; i < key.size; i++) {
        if (text[i] == '/' && rule == MMB_KEYS_IP)
            return parse_block(key, i, range);
        if (text[i] == '-')
            return parse_ends(rule, key, i, range);
    }
    return MMB_KEY_MALFORMED;
}
