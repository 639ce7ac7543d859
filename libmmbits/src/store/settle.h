/* Bringing the chunk table back into step with the payload. No other writer may be changing it. */
#ifndef MMB_STORE_SETTLE_H
#define MMB_STORE_SETTLE_H

#include "store/space.h"

/* Records for good that a chunk, if it is dirty, is damaged. */
mmb_status mmb_mark_cells_missing(mmb_space *space, uint64_t chunk, mmb_error *err);

/* As mmb_check_count, but damage that it finds is recorded in the table. The running count, which
 * may be the only evidence, would not outlast a reboot or a copy. */
mmb_status mmb_settle_count(mmb_space *space, mmb_staleness staleness, uint64_t *count,
                            mmb_error *err);

/* For a torn file: makes dirty, and reports, each chunk that is newer than its entry. */
mmb_status mmb_recover(mmb_space *space, mmb_finding_callback *report, void *context,
                       mmb_error *err);

/* Gives every dirty chunk its checksum. No other writer may be alive. */
mmb_status mmb_settle_table(mmb_space *space, mmb_error *err);

#endif
