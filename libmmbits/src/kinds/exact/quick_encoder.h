/* Cutting a stream of numbers into blocks with the least work, for a set that is never stored. The
 * blocks keep every rule that a reader relies on, but depend on how the members came, and are not
 * the smallest. */
#ifndef MMB_KINDS_EXACT_QUICK_ENCODER_H
#define MMB_KINDS_EXACT_QUICK_ENCODER_H

#include "kinds/exact/encoder.h"

/* As mmb_encode_numbers, but `running` is not NULL, and the ranges are not counted. */
mmb_status mmb_encode_numbers_quickly(mmb_run_cursor *cursor, mmb_block_visitor *visit,
                                      void *context, mmb_running_totals *running, mmb_error *err);

#endif
