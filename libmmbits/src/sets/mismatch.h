/* Whether sets can be merged, and if not, why. */
#ifndef MMB_SETS_MISMATCH_H
#define MMB_SETS_MISMATCH_H

#include "store/locked_file.h"

mmb_status mmb_check_mergeable(const mmb_locked_file *inputs, size_t count,
                               mmb_set_operation operation, mmb_error *err);

typedef struct mmb_advice {
    char text[96];
} mmb_advice;

/* The end of a message: a capacity that would hold the keys of all these filters, even if they
 * share none. */
mmb_advice mmb_advise_capacity(const mmb_locked_file *inputs, size_t count);

#endif
