/* Reading the section of numbers. */
#ifndef MMB_KINDS_EXACT_NUMBERS_H
#define MMB_KINDS_EXACT_NUMBERS_H

#include "kinds/exact/block.h"

/* Finds a block and checks its chunks, and that it lies within its part. */
mmb_status mmb_read_block(const mmb_exact *exact, uint64_t index, mmb_block *block, mmb_error *err);

/* For up to MMB_LOOKUP_BATCH numbers. */
mmb_status mmb_find_numbers(const mmb_exact *exact, const uint64_t *numbers, size_t count,
                            mmb_answer *answers, mmb_error *err);
mmb_status mmb_find_number(const mmb_exact *exact, uint64_t number, bool *found, mmb_error *err);

#endif
