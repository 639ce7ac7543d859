/* Between Roaring and sets. Each fills an output that has begun, and leaves the publishing to the
 * caller. The options have been resolved. */
#ifndef MMB_KINDS_FOREIGN_ROARING_CONVERT_H
#define MMB_KINDS_FOREIGN_ROARING_CONVERT_H

#include "store/output.h"

/* `kind` is MMB_BITMAP or MMB_EXACT. */
mmb_status mmb_roaring_import(mmb_output *output, const mmb_stream *roaring, mmb_kind kind,
                              mmb_key_rule keys, const mmb_build_options *options, mmb_error *err);

mmb_status mmb_roaring_export(mmb_output *output, const mmb_locked_file *set, bool is_wide,
                              const mmb_build_options *options, mmb_error *err);

#endif
