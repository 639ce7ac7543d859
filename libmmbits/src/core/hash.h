/* XXH3, compiled into each file that uses it. Short keys then cost no call, and long inputs use
 * the instruction set of the including file. */
#ifndef MMB_CORE_HASH_H
#define MMB_CORE_HASH_H

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <stdint.h>

/* SplitMix64: successive calls give unrelated words from one seed. */
static inline uint64_t mmb_next_random(uint64_t *state)
{
    uint64_t word = *state += 0x9E3779B97F4A7C15U;
    word = (word ^ word >> 30) * 0xBF58476D1CE4E5B9U;
    word = (word ^ word >> 27) * 0x94D049BB133111EBU;
    return word ^ word >> 31;
}

#endif
