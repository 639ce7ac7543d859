#include "output/format.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#define IPV6_GROUPS 8
#define EIGHT_DIGITS 100000000
#define ASCII_ZEROS 0x3030303030303030
#define ASCII_ZEROS_AND_DOT 0x2E303030

/* The eight decimal digits of a number, one to a byte with the first in the lowest. Each step
 * halves every group of digits at once, dividing by multiplication. */
static uint64_t spread_digits(uint64_t number)
{
    uint64_t fours = number / 10000 | number % 10000 << 32;
    uint64_t hundreds = (fours * 10486 >> 20) & 0x0000007F0000007F;
    uint64_t twos = hundreds | (fours - 100 * hundreds) << 16;
    uint64_t tens = (twos * 103 >> 10) & 0x000F000F000F000F;
    return tens | (twos - 10 * tens) << 8;
}

/* Always writes eight bytes, but moves past leading zeros only if `padded`. */
static char *format_group(char *out, uint64_t number, bool padded)
{
    uint64_t digits = spread_digits(number);
    int zeros = padded ? 0 : __builtin_ctzll(digits | (uint64_t)1 << 56) / 8;
    uint64_t text = (digits | ASCII_ZEROS) >> (8 * zeros);

    memcpy(out, &text, sizeof text);
    return out + 8 - zeros;
}

/* For the digits that a 32-bit value has beyond eight. */
static char *format_below_100(char *out, uint64_t number)
{
    *out = (char)('0' + number / 10);
    out += number >= 10;
    *out = (char)('0' + number % 10);
    return out + 1;
}

static bool is_negative(mmb_key_rule rule, int64_t value)
{
    return value < 0 && rule != MMB_KEYS_UINT;
}

static char *format_integer(char *out, int64_t value, bool negative)
{
    uint64_t magnitude = negative ? -(uint64_t)value : (uint64_t)value;
    uint64_t upper = magnitude / EIGHT_DIGITS;

    if (negative)
        *out++ = '-';
    if (upper >= EIGHT_DIGITS)
        out = format_group(out, upper / EIGHT_DIGITS, false);
    if (upper >= 100)
        out = format_group(out, upper % EIGHT_DIGITS, upper >= EIGHT_DIGITS);
    else if (upper)
        out = format_below_100(out, upper);
    return format_group(out, magnitude % EIGHT_DIGITS, upper != 0);
}

/* The lengths of octets are unpredictable, so this does not branch on them. */
static char *format_address(char *out, uint32_t address)
{
#pragma GCC unroll 4
    for (int shift = 24; shift >= 0; shift -= 8) {
        uint32_t octet = address >> shift & 0xFF;
        uint32_t digits = octet / 100 | octet / 10 % 10 << 8 | octet % 10 << 16;
        int zeros = (octet < 100) + (octet < 10);
        uint32_t text = (digits | ASCII_ZEROS_AND_DOT) >> (8 * zeros);

        memcpy(out, &text, sizeof text);
        out += 4 - zeros;
    }
    return out - 1;
}

char *format_value(char *out, mmb_key_rule rule, int64_t value)
{
    return rule == MMB_KEYS_IP ? format_address(out, (uint32_t)value)
                               : format_integer(out, value, is_negative(rule, value));
}

char *format_range(char *out, mmb_key_rule rule, mmb_range range)
{
    out = format_value(out, rule, range.low);
    *out++ = '-';
    return format_value(out, rule, range.high);
}

__attribute__((flatten)) char *format_lines(char *out, mmb_key_rule rule, const int64_t *values,
                                            size_t count)
{
    for (size_t i = 0; i < count; i++) {
        out = format_value(out, rule, values[i]);
        *out++ = '\n';
    }
    return out;
}

static unsigned group_of(__uint128_t address, int index)
{
    return (uint16_t)(address >> (128 - 16 * (index + 1)));
}

/* inet_ntop would end the addresses of ::/96 in dotted numbers, as if they were IPv4. */
char *format_ipv6(char *out, __uint128_t address)
{
    int gap_start = IPV6_GROUPS;
    int gap_size = 1;

    for (int i = 0, zeros = 0; i < IPV6_GROUPS; i++) {
        zeros = group_of(address, i) ? 0 : zeros + 1;
        if (zeros > gap_size) {
            gap_start = i + 1 - zeros;
            gap_size = zeros;
        }
    }
    for (int i = 0; i < IPV6_GROUPS; i++) {
        if (i == gap_start) {
            *out++ = ':';
            *out++ = ':';
            i += gap_size - 1;
            continue;
        }
        if (i > 0 && i != gap_start + gap_size)
            *out++ = ':';
        const unsigned group = group_of(address, i);
        for (int shift = 12; shift >= 0; shift -= 4)
            if (group >> shift || !shift)
                *out++ = "0123456789abcdef"[group >> shift & 15];
    }
    return out;
}

static char *format_wide_value(char *out, mmb_key_rule rule, bool is_ipv6, mmb_wide_value value)
{
    return is_ipv6 ? format_ipv6(out, number_of(value))
                   : format_value(out, rule, (int64_t)value.low);
}

char *format_wide_range(char *out, mmb_key_rule rule, const mmb_wide_range *range)
{
    char *dash = format_wide_value(out, rule, range->is_ipv6, range->first);
    *dash = '-';
    /* Most ranges of a sparse set have one member, which is quicker to copy. */
    if (range->is_ipv6 || range->first.low != range->last.low)
        return format_wide_value(dash + 1, rule, range->is_ipv6, range->last);
    return mempcpy(dash + 1, out, (size_t)(dash - out));
}

char *format_blocks(char *out, const mmb_wide_range *range)
{
    /* Most of a feed is lone addresses, which need no search for blocks. */
    if (number_of(range->first) == number_of(range->last)) {
        out = format_wide_value(out, MMB_KEYS_IP, range->is_ipv6, range->first);
        *out = '\n';
        return out + 1;
    }

    mmb_cidr_block blocks[MMB_MAX_CIDR_BLOCKS];
    const size_t count = mmb_cidr_blocks(range, blocks);
    for (size_t i = 0; i < count; i++) {
        out = format_wide_value(out, MMB_KEYS_IP, range->is_ipv6, blocks[i].address);
        if (blocks[i].prefix_length < (range->is_ipv6 ? 128 : 32)) {
            *out++ = '/';
            out = format_group(out, blocks[i].prefix_length, false);
        }
        *out++ = '\n';
    }
    return out;
}

struct short_text format_digits(__uint128_t number)
{
    struct short_text out = {{0}};
    size_t size = 1;

    for (__uint128_t rest = number; rest >= 10; rest /= 10)
        size++;
    for (; size; number /= 10)
        out.text[--size] = (char)('0' + number % 10);
    return out;
}

struct short_text group_digits(const char *digits)
{
    struct short_text grouped = {{0}};
    char *out = grouped.text;

    for (size_t left = strlen(digits); left;) {
        *out++ = *digits++;
        if (--left && left % 3 == 0)
            *out++ = ',';
    }
    return grouped;
}

struct short_text format_count(__uint128_t count)
{
    return group_digits(format_digits(count).text);
}

struct short_text format_signed(__int128_t number)
{
    struct short_text out = format_count(number < 0 ? -(__uint128_t)number : (__uint128_t)number);

    if (number < 0) {
        memmove(out.text + 1, out.text, sizeof out.text - 1);
        *out.text = '-';
    }
    return out;
}

struct short_text format_readable(mmb_key_rule rule, int64_t value)
{
    struct short_text out;

    if (rule != MMB_KEYS_IP)
        return is_negative(rule, value) ? format_signed(value) : format_count((uint64_t)value);
    *format_address(out.text, (uint32_t)value) = '\0';
    return out;
}

struct short_text format_size(double bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB"};
    struct short_text size;
    size_t unit = 0;

    for (; bytes >= 1024 && unit + 1 < sizeof units / sizeof *units; unit++)
        bytes /= 1024;
    snprintf(size.text, sizeof size.text, "%.*f %s", unit ? 1 : 0, bytes, units[unit]);
    return size;
}

struct short_text format_time(int64_t seconds)
{
    struct short_text out = {"unknown"};
    struct tm parts;
    if (gmtime_r(&(time_t){seconds}, &parts))
        strftime(out.text, sizeof out.text, "%FT%TZ", &parts);
    return out;
}

static const struct {
    uint64_t milliseconds;
    char letter;
} time_units[] = {{86400000, 'd'}, {3600000, 'h'}, {60000, 'm'}, {1000, 's'}};
#define SECONDS (sizeof time_units / sizeof *time_units - 1)

struct short_text format_duration(uint64_t milliseconds)
{
    struct short_text out;
    size_t unit = 0;

    while (unit < SECONDS && milliseconds % time_units[unit].milliseconds)
        unit++;
    snprintf(out.text, sizeof out.text, "%.15g%c",
             (double)milliseconds / (double)time_units[unit].milliseconds, time_units[unit].letter);
    return out;
}

struct short_text format_rough_duration(uint64_t milliseconds)
{
    struct short_text out;
    size_t unit = 0;

    while (unit < SECONDS && milliseconds < time_units[unit].milliseconds)
        unit++;
    const uint64_t whole = time_units[unit].milliseconds;
    const uint64_t rest =
        unit < SECONDS ? milliseconds % whole / time_units[unit + 1].milliseconds : 0;
    const int size = snprintf(out.text, sizeof out.text, "%" PRIu64 "%c", milliseconds / whole,
                              time_units[unit].letter);
    if (rest)
        snprintf(out.text + size, sizeof out.text - (size_t)size, " %" PRIu64 "%c", rest,
                 time_units[unit + 1].letter);
    return out;
}
