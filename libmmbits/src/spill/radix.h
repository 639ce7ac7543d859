/* Sorting 64-bit numbers in memory. */
#ifndef MMB_SPILL_RADIX_H
#define MMB_SPILL_RADIX_H

#include <stdint.h>

/* `spare` has room for as many. */
void mmb_radix_sort(uint64_t *numbers, uint64_t *spare, uint32_t count);

#endif
