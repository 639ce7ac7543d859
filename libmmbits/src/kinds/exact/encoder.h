/* Cutting a stream of numbers into blocks. They depend on the members alone, however those come. */
#ifndef MMB_KINDS_EXACT_ENCODER_H
#define MMB_KINDS_EXACT_ENCODER_H

#include "kinds/exact/block.h"

/* The block is borrowed for the length of the call. */
typedef mmb_status mmb_block_visitor(void *context, mmb_block block, mmb_error *err);

/* Reads the cursor to its end. The members are added to `running`, unless that is NULL. */
mmb_status mmb_encode_numbers(mmb_run_cursor *cursor, mmb_block_visitor *visit, void *context,
                              mmb_running_totals *running, mmb_error *err);

#endif
