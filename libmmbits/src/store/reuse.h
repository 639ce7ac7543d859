/* Clearing chunks of a file with a directory, while the floors of the others go on holding.
 *
 * The steps are to discard, sync, clear, sync and keep: see "Reusing chunks" in
 * format-spec/sharing.md. Each call here needs a hold of every stripe, and passes over chunks that
 * are not in use. */
#ifndef MMB_STORE_REUSE_H
#define MMB_STORE_REUSE_H

#include "store/count.h"
#include "store/hold.h"

/* Gives up the checksums and floors of chunks that have been checked. If any had
 * one, it leaves the epoch odd: a writer that synced before now must not go on to clear them. */
mmb_status mmb_discard_chunks(mmb_writer *writer, mmb_chunk_range chunks, mmb_error *err);

/* Zeroes every discarded chunk, and says whether there is any. It may change *epoch. */
mmb_status mmb_clear_discarded(mmb_writer *writer, mmb_hold *hold, uint64_t *epoch, bool *any,
                               mmb_error *err);

/* Makes those that are discarded merely dirty. If there are any, it leaves the epoch odd: a sync
 * that counted their old cells must not go on to make floors of them. */
mmb_status mmb_keep_chunks(mmb_writer *writer, mmb_chunk_range chunks, mmb_error *err);

#endif
