/* Loads, stores and arithmetic that every layer uses. All supported targets are little-endian, so
 * a plain copy reads and writes the file's byte order. */
#ifndef MMB_CORE_BYTES_H
#define MMB_CORE_BYTES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define MMB_KIB ((size_t)1 << 10)
#define MMB_MIB ((size_t)1 << 20)
#define MMB_LENGTH(array) (sizeof(array) / sizeof *(array))

/* For the body of a hot loop that callers specialise with constant arguments. */
#define MMB_INLINE static inline __attribute__((always_inline))
#define MMB_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

/* Starts a line on its way to the second-level cache. That can await about twice as many lines as
 * the first, which is what bounds the rate of random reads. */
MMB_INLINE void mmb_fetch_far(const void *line)
{
    __builtin_prefetch(line, 0, 2);
}

/* Starts to take a line from any other CPU that has it. On x86 the builtin asks only for a shared
 * copy, unless all of the file is compiled for a later CPU; an earlier one ignores this. */
MMB_INLINE void mmb_fetch_to_write(const void *line)
{
#ifdef __x86_64__
    __asm__("prefetchw %0" : : "m"(*(const char *)line));
#else
    __builtin_prefetch(line, 1);
#endif
}

static inline uint32_t mmb_load32(const void *from)
{
    uint32_t value;
    memcpy(&value, from, sizeof value);
    return value;
}

static inline uint64_t mmb_load64(const void *from)
{
    uint64_t value;
    memcpy(&value, from, sizeof value);
    return value;
}

static inline double mmb_load_double(const void *bytes)
{
    double value;
    memcpy(&value, bytes, sizeof value);
    return value;
}

static inline void mmb_store32(void *to, uint32_t value)
{
    memcpy(to, &value, sizeof value);
}

static inline void mmb_store64(void *to, uint64_t value)
{
    memcpy(to, &value, sizeof value);
}

static inline uint64_t mmb_min(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t mmb_max(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

/* For a condition that cannot be predicted: compilers turn ?: back into a branch. */
static inline uint64_t mmb_choose(bool condition, uint64_t if_true, uint64_t if_false)
{
    return if_false ^ ((if_true ^ if_false) & (0 - (uint64_t)condition));
}

static inline uint64_t mmb_divide_up(uint64_t value, uint64_t unit)
{
    return value / unit + (value % unit != 0);
}

static inline uint64_t mmb_round_up(uint64_t value, uint64_t unit)
{
    return mmb_divide_up(value, unit) * unit;
}

/* Rounds down. The value must not be zero. */
static inline unsigned mmb_log2(uint64_t value)
{
    return 63U - (unsigned)__builtin_clzll(value);
}

static inline unsigned mmb_bit_length(uint64_t value)
{
    return value ? mmb_log2(value) + 1 : 0;
}

/* Maps a uniform word onto 0 .. limit-1, keeping order, for any limit. */
static inline uint64_t mmb_reduce(uint64_t word, uint64_t limit)
{
    return (uint64_t)(((__uint128_t)word * limit) >> 64);
}

static inline bool mmb_all_zero(const void *bytes, size_t size)
{
    const uint8_t *start = bytes;
    return size == 0 || (start[0] == 0 && memcmp(start, start + 1, size - 1) == 0);
}

#endif
