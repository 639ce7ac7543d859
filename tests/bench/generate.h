/* What the programs that make inputs share. */
#ifndef MMBITS_BENCH_GENERATE_H
#define MMBITS_BENCH_GENERATE_H

#include "bench.h"

#include <stdio.h>
#include <string.h>

/* Every step can be undone, so different indexes give different results. */
static inline uint64_t scatter64(uint64_t index, uint64_t seed)
{
    uint64_t bits = (index ^ seed << 40) * 0xd1342543de82ef95u;
    bits = (bits ^ bits >> 32) * 0xaf251af3b0f025b5u;
    return bits ^ bits >> 29;
}

/* Printing with stdio would be slower than the programs that are being fed. */
static inline char *write_number(char *out, uint64_t number, unsigned radix)
{
    char digits[20];
    char *first = digits + sizeof digits;
    do {
        *--first = "0123456789abcdef"[number % radix];
        number /= radix;
    } while (number > 0);
    return mempcpy(out, first, (size_t)(digits + sizeof digits - first));
}

static inline void write_out(const char *start, const char *end)
{
    if (fwrite(start, (size_t)(end - start), 1, stdout) != 1)
        err(2, "standard output");
}

#endif
