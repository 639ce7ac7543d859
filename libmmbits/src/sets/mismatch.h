/* Whether sets can be merged, and if not, why. */
#ifndef MMB_SETS_MISMATCH_H
#define MMB_SETS_MISMATCH_H

#include "store/still.h"

mmb_status mmb_check_mergeable(const mmb_still_file *inputs, size_t count,
                               mmb_set_operation operation, mmb_error *err);

/* A capacity that would hold the keys of all these filters, even if they share none. */
uint64_t mmb_capacity_for_all(const mmb_still_file *inputs, size_t count);

#endif
