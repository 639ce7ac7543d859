/* Union, intersection, difference and xor of cursors. */
#ifndef MMB_KINDS_RUNS_COMBINE_H
#define MMB_KINDS_RUNS_COMBINE_H

#include "kinds/runs/cursor.h"

/* About what each input adds to the result's memory. */
#define MMB_COMBINE_MEMORY (48 * MMB_KIB)

/* Takes over one or more inputs, even on failure, when *result is NULL. An input that is NULL,
 * since it could not be allocated, is such a failure. */
mmb_status mmb_combine(mmb_run_cursor **inputs, size_t count, mmb_set_operation operation,
                       mmb_run_cursor **result, mmb_error *err);

#endif
