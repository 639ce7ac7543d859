/* Searching text, where it pays many bytes at a time. Nothing here reads past `end`. */
#ifndef TOOLS_INPUT_SCAN_H
#define TOOLS_INPUT_SCAN_H

#include <mmbits/keys.h>
#include <string.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum {
    SCAN_VECTOR = 16,
    BYTE_ORDER_MARK_SIZE = 3,
};

/* The compiler maps these to the baseline SIMD of the target, so there is nothing to dispatch. */
typedef unsigned char scan_bytes __attribute__((vector_size(SCAN_VECTOR)));
typedef signed char scan_flags __attribute__((vector_size(SCAN_VECTOR)));

static inline scan_bytes scan_load(const char *at)
{
    scan_bytes bytes;
    memcpy(&bytes, at, sizeof bytes);
    return bytes;
}

/* Bit i is set if flag i is. */
static inline uint64_t scan_mask(scan_flags flags)
{
#ifdef __SSE2__
    return (unsigned)_mm_movemask_epi8((__m128i)flags);
#else
    /* The product gathers the low bit of each byte in the top byte. */
    const uint64_t low_bits = 0x0101010101010101;
    const uint64_t gather = 0x0102040810204080;
    uint64_t halves[2];
    memcpy(halves, &flags, sizeof halves);
    return ((halves[0] & low_bits) * gather >> 56) | ((halves[1] & low_bits) * gather >> 56 << 8);
#endif
}

/* Bit i is set if byte i is a hex digit or a colon. */
static inline uint64_t scan_ipv6_bytes(scan_bytes bytes)
{
    return scan_mask((bytes - '0' <= ':' - '0') | ((bytes | 0x20) - 'a' <= 'f' - 'a'));
}

/* Stores `base` plus the place of each bit, and returns their number. They are stored two at a time
 * whether or not there are two, so `out` needs room for two more. */
static inline size_t scan_offsets(uint64_t mask, size_t base, uint32_t *out)
{
    const size_t count = (size_t)__builtin_popcountll(mask);

    do {
        for (int i = 0; i < 2; i++, mask &= mask - 1)
            *out++ = (uint32_t)base + (uint32_t)__builtin_ctzll(mask | UINT64_C(1) << 63);
    } while (mask);
    return count;
}

#ifdef __x86_64__
#define WITH_AVX2 __attribute__((target("avx2,bmi,popcnt")))

/* At the level that the library has chosen. */
static inline bool may_use_avx2(void)
{
    return strncmp(mmb_simd_level(), "avx", 3) == 0;
}
#endif

static inline bool is_blank(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

static inline bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline bool is_letter(char c)
{
    return (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
}

static inline bool is_hex_digit(char c)
{
    return is_digit(c) || ((c | 0x20) >= 'a' && (c | 0x20) <= 'f');
}

static inline char lower_case(char c)
{
    return (char)(c >= 'A' && c <= 'Z' ? c | 0x20 : c);
}

static inline bool is_any_of(char c, const char *characters)
{
    return c && strchr(characters, c);
}

/* A delimiter of zero stands for any blank. */
static inline bool is_separator(char c, char delimiter)
{
    return delimiter ? c == delimiter : is_blank(c);
}

static inline const char *skip_blanks(const char *at, const char *end)
{
    while (at < end && is_blank(*at))
        at++;
    return at;
}

static inline const char *skip_digits(const char *at, const char *end)
{
    while (at < end && is_digit(*at))
        at++;
    return at;
}

static inline mmb_key key_between(const char *start, const char *end)
{
    return (mmb_key){start, (size_t)(end - start)};
}

static inline const char *end_of(mmb_key key)
{
    return (const char *)key.data + key.size;
}

static inline mmb_key trim_blanks(mmb_key key)
{
    const char *end = end_of(key);
    const char *start = skip_blanks(key.data, end);

    while (end > start && is_blank(end[-1]))
        end--;
    return key_between(start, end);
}

/* In any letter case, as is the next. */
static inline bool starts_with(mmb_key text, const char *prefix)
{
    const char *bytes = text.data;
    size_t at = 0;

    while (prefix[at] && at < text.size && lower_case(bytes[at]) == lower_case(prefix[at]))
        at++;
    return !prefix[at];
}

static inline bool is_word(mmb_key text, const char *word)
{
    return starts_with(text, word) && text.size == strlen(word);
}

/* The list ends with NULL. */
static inline bool is_among(mmb_key text, const char *const *words)
{
    while (*words && !is_word(text, *words))
        words++;
    return *words;
}

/* Any line may have one, since files get concatenated. The byte at `start` must be readable. */
static inline const char *skip_byte_order_mark(const char *start, const char *end)
{
    bool marked = *start == '\xEF' && end - start >= BYTE_ORDER_MARK_SIZE && start[1] == '\xBB' &&
                  start[2] == '\xBF';
    return marked ? start + BYTE_ORDER_MARK_SIZE : start;
}

static inline size_t count_newlines(const char *at, const char *end)
{
    size_t count = 0;
    for (; at < end; at++)
        count += *at == '\n';
    return count;
}

/* This and the other searches return `end` if they find nothing. */
static inline const char *find_byte(const char *at, const char *end, char byte)
{
    const char *found = memchr(at, byte, (size_t)(end - at));
    return found ? found : end;
}

static inline const char *find_separator(const char *at, const char *end, char delimiter)
{
    for (; end - at >= SCAN_VECTOR; at += SCAN_VECTOR) {
        scan_bytes bytes = scan_load(at);
        uint64_t mask = delimiter ? scan_mask(bytes == (unsigned char)delimiter)
                                  : scan_mask((bytes == ' ') | (bytes - '\t' <= '\r' - '\t'));
        if (mask)
            return at + __builtin_ctzll(mask);
    }
    while (at < end && !is_separator(*at, delimiter))
        at++;
    return at;
}

/* The first run of bytes that are not blanks. It is empty if there is none. */
static inline mmb_key first_word(const char *at, const char *end)
{
    at = skip_blanks(at, end);
    return key_between(at, find_separator(at, end, 0));
}

#endif
