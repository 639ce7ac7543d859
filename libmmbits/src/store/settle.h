/* Bringing the chunk table and the count back into step with the payload. All need the turn. */
#ifndef MMB_STORE_SETTLE_H
#define MMB_STORE_SETTLE_H

#include "store/space.h"

/* Makes the count word exact, if a writer died in its turn. */
mmb_status mmb_settle_count(const mmb_file *file, mmb_error *err);

/* For a file that has outlived its boot: marks dirty, and reports, each chunk that does not match.
 */
mmb_status mmb_recover(mmb_space *space, mmb_finding_callback *report, void *context,
                       mmb_error *err);

/* Gives every dirty chunk its checksum. No other writer may be alive. */
mmb_status mmb_settle_table(mmb_space *space, mmb_error *err);

#endif
