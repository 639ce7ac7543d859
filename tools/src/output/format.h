/* Values as text. */
#ifndef TOOLS_OUTPUT_FORMAT_H
#define TOOLS_OUTPUT_FORMAT_H

#include <mmbits/members.h>

#define VALUE_TEXT_SIZE (sizeof "-9223372036854775808")
#define RANGE_TEXT_SIZE (2 * VALUE_TEXT_SIZE)
#define WIDE_VALUE_TEXT_SIZE (sizeof "ffff:ffff:ffff:ffff:ffff:ffff:ffff:ffff")
#define WIDE_RANGE_TEXT_SIZE (2 * WIDE_VALUE_TEXT_SIZE)
#define BLOCKS_TEXT_SIZE (MMB_MAX_CIDR_BLOCKS * (WIDE_VALUE_TEXT_SIZE + sizeof "/128"))

/* An address under MMB_KEYS_IP, otherwise an integer, which is unsigned under MMB_KEYS_UINT. These
 * need the room above, write no terminator, and return the end of the text. */
char *format_value(char *out, mmb_key_rule rule, int64_t value);
char *format_range(char *out, mmb_key_rule rule, mmb_range range);

/* Each value and a newline, in at most VALUE_TEXT_SIZE bytes apiece. */
char *format_lines(char *out, mmb_key_rule rule, const int64_t *values, size_t count);

/* As RFC 5952 spells it, in WIDE_VALUE_TEXT_SIZE bytes. */
char *format_ipv6(char *out, __uint128_t address);
char *format_wide_range(char *out, mmb_key_rule rule, const mmb_wide_range *range);

/* A line for each of the fewest CIDR blocks, in BLOCKS_TEXT_SIZE bytes. */
char *format_blocks(char *out, const mmb_wide_range *range);

static inline __uint128_t number_of(mmb_wide_value value)
{
    return (__uint128_t)value.high << 64 | value.low;
}

struct short_text {
    char text[sizeof "-340,282,366,920,938,463,463,374,607,431,768,211,456"];
};

struct short_text format_digits(__uint128_t number);

/* Up to 39 digits, with a comma before each three. */
struct short_text group_digits(const char *digits);

/* Such as "1,500,000", in any locale. */
struct short_text format_count(__uint128_t count);

/* The same with a sign, if it is negative. */
struct short_text format_signed(__int128_t number);

/* As format_value, but an integer has its digits grouped. */
struct short_text format_readable(mmb_key_rule rule, int64_t value);

/* Such as "1.5 MiB". */
struct short_text format_size(double bytes);

/* Such as "2026-03-01T12:00:00Z". */
struct short_text format_time(int64_t seconds);

/* Exactly, as an option takes it: "7d" or "90m". */
struct short_text format_duration(uint64_t milliseconds);

/* Rounded down to two units, such as "3h 20m". */
struct short_text format_rough_duration(uint64_t milliseconds);

#endif
