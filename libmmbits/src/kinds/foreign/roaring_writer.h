/* Writing a set's numbers as Roaring, with each container in its smallest form. */
#ifndef MMB_KINDS_FOREIGN_ROARING_WRITER_H
#define MMB_KINDS_FOREIGN_ROARING_WRITER_H

#include "store/output.h"

/* Fills the output, in about 3 MiB of memory. The set must have MMB_TRAIT_LISTS. A member that is
 * negative, or needs more than 32 bits unless `is_wide`, is MMB_ERR_RANGE. */
mmb_status mmb_roaring_write(mmb_output *output, mmb_file *set, bool is_wide, mmb_error *err);

#endif
