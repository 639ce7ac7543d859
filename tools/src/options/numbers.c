#include "options/numbers.h"

#include <ctype.h>
#include <errno.h>
#include <mmbits/system.h>
#include <stdlib.h>
#include <string.h>

/* Appends the digits at *text to *value, and moves past them. False if there are none. */
static bool take_digits(const char **text, uint64_t *value)
{
    const char *start = *text;
    for (; isdigit((unsigned char)**text); ++*text)
        if (__builtin_mul_overflow(*value, 10, value) ||
            __builtin_add_overflow(*value, **text - '0', value))
            return false;
    return *text > start;
}

/* The place, from 1, of a one-letter suffix among `letters`; or 0. */
static unsigned suffix_rank(const char *suffix, const char *letters)
{
    if (strlen(suffix) != 1)
        return 0;
    const char *letter = strchr(letters, toupper((unsigned char)*suffix));
    return letter ? (unsigned)(letter - letters) + 1 : 0;
}

bool parse_whole(const char *text, uint64_t *value)
{
    *value = 0;
    return take_digits(&text, value) && !*text;
}

bool parse_positive(const char *text, uint64_t most, uint64_t *value)
{
    return parse_whole(text, value) && *value >= 1 && *value <= most;
}

bool parse_whole_or_hex(const char *text, uint64_t *value)
{
    if (strncasecmp(text, "0x", 2) != 0)
        return parse_whole(text, value);

    const char *digits = text + 2;
    errno = 0;
    *value = strtoull(digits, NULL, 16);
    return *digits && !digits[strspn(digits, "0123456789abcdefABCDEF")] && !errno;
}

bool parse_count(const char *text, uint64_t *value)
{
    uint64_t decimals = 0;

    *value = 0;
    if (!take_digits(&text, value))
        return false;
    if (*text == '.') {
        const char *fraction = ++text;
        /* Without a suffix, 100.000 is more likely to mean 100,000 than 100. */
        if (!take_digits(&text, value) || !*text)
            return false;
        decimals = (uint64_t)(text - fraction);
    }
    uint64_t exponent = 3 * (uint64_t)suffix_rank(text, "KMGT");
    if (*text == 'e' || *text == 'E') {
        if (!parse_whole(text + (text[1] == '+' ? 2 : 1), &exponent))
            return false;
    } else if (*text && !exponent) {
        return false;
    }

    for (; decimals > exponent; decimals--, *value /= 10)
        if (*value % 10)
            return false;
    for (; exponent > decimals && *value; exponent--)
        if (__builtin_mul_overflow(*value, 10, value))
            return false;
    return true;
}

bool parse_signed_count(const char *text, int64_t *value)
{
    bool negative = *text == '-';
    uint64_t magnitude;
    return parse_count(text + negative, &magnitude) &&
           !__builtin_mul_overflow(magnitude, negative ? -1 : 1, value);
}

bool parse_size(const char *text, uint64_t *bytes)
{
    uint64_t number = 0;

    if (!take_digits(&text, &number))
        return false;
    if (strcmp(text, "%") == 0) {
        const bool fits = !__builtin_mul_overflow(number, mmb_memory_size(), bytes);
        *bytes /= 100;
        return fits;
    }
    const unsigned rank = suffix_rank(*text ? text : "K", "BKMGTPE");
    return rank && !__builtin_mul_overflow(number, (uint64_t)1 << (10 * (rank - 1)), bytes);
}

bool parse_duration(const char *text, uint64_t *milliseconds)
{
    static const uint64_t unit_milliseconds[] = {1000, 60000, 3600000, 86400000};
    uint64_t divisor = 1;

    *milliseconds = 0;
    if (!take_digits(&text, milliseconds))
        return false;
    if (*text == '.') {
        const char *digit = ++text;
        if (!take_digits(&text, milliseconds))
            return false;
        for (; digit < text; digit++)
            if (__builtin_mul_overflow(divisor, 10, &divisor))
                return false;
    }
    const unsigned rank = *text == 'M' ? 0 : suffix_rank(text, "SMHD");
    if (!rank || __builtin_mul_overflow(*milliseconds, unit_milliseconds[rank - 1], milliseconds) ||
        *milliseconds % divisor)
        return false;
    *milliseconds /= divisor;
    return true;
}

bool parse_real(const char *text, double *value)
{
    char *end;

    /* strtod alone would also take blanks, signs, hexadecimal, "inf" and "nan". */
    if (!(isdigit((unsigned char)*text) || *text == '.') || text[strspn(text, "0123456789.eE+-")])
        return false;
    errno = 0;
    *value = strtod(text, &end);
    return !*end && !errno;
}
