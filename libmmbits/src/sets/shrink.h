/* The guard against replacing a set with a far smaller one, as from a download that was cut short.
 */
#ifndef MMB_SETS_SHRINK_H
#define MMB_SETS_SHRINK_H

#include "store/output.h"

/* For an output that is written and not yet published. MMB_ERR_EXISTS if it has shrunk by more than
 * `max_change`, which is as in mmb_build_options. */
mmb_status mmb_check_shrink(const mmb_output *output, double max_change, mmb_error *err);

#endif
