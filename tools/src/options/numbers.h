/* Numbers as people type them. Each call takes the whole text or returns false: no blanks, no
 * octal, no rounding and no overflow. */
#ifndef TOOLS_OPTIONS_NUMBERS_H
#define TOOLS_OPTIONS_NUMBERS_H

#include <stdbool.h>
#include <stdint.h>

/* Decimal digits. */
bool parse_whole(const char *text, uint64_t *value);

/* The same, from 1 to `most`. */
bool parse_positive(const char *text, uint64_t most, uint64_t *value);

/* Decimal digits, or hexadecimal ones after 0x. */
bool parse_whole_or_hex(const char *text, uint64_t *value);

/* 1500000, 1.5e6 or 1.5M. K, M, G and T are powers of 1000. */
bool parse_count(const char *text, uint64_t *value);

/* The same, with an optional minus sign. */
bool parse_signed_count(const char *text, int64_t *value);

/* Bytes, as for sort -S: b, then K (the default), M, G, T, P and E as powers of 1024, or % of the
 * mmb_memory_size. */
bool parse_size(const char *text, uint64_t *bytes);

/* 90s, 30m, 1.5h or 7d. The unit is needed, and M could be months. */
bool parse_duration(const char *text, uint64_t *milliseconds);

/* 0.001 or 1e-3: finite and not negative. */
bool parse_real(const char *text, double *value);

#endif
