/* Sorting 64-bit numbers in memory. */
#ifndef MMB_SPILL_RADIX_H
#define MMB_SPILL_RADIX_H

#include <stdint.h>

/* `spare` has room for as many. */
void mmb_radix_sort(uint64_t *numbers, uint64_t *spare, uint32_t count);

/* Its first pass, over one or more numbers. It copies them to `out` in up to 2^bits parts, which
 * are in order. It gives where each of those ends, and returns how many there are. */
uint32_t mmb_radix_split(const uint64_t *numbers, uint64_t *out, uint32_t count, unsigned bits,
                         uint32_t *ends);

#endif
