/* What must come before a change to a chunk. These may read the disk or sync, so the caller holds
 * no stripe. */
#ifndef MMB_STORE_PREPARE_H
#define MMB_STORE_PREPARE_H

#include "store/writer.h"

static inline bool mmb_is_prepared(const mmb_writer *writer, uint64_t chunk)
{
    return atomic_load_explicit(&writer->chunk_uses[chunk], memory_order_acquire) ==
           MMB_CHUNK_CHANGING;
}

static inline bool mmb_all_prepared(const mmb_writer *writer)
{
    return writer->changing_chunks == writer->file->header.chunks;
}

/* After this, the chunk's cells may be read and changed under their stripes. */
mmb_status mmb_prepare(mmb_writer *writer, uint64_t chunk, mmb_error *err);

/* Part of that, for a chunk in use that is about to lose its checksum: the last chance to see all
 * damage. */
mmb_status mmb_check_before_change(mmb_writer *writer, uint64_t chunk, mmb_verdict *verdict,
                                   mmb_error *err);

/* Puts at least this many chunks in use, as mmb_prepare does for one. */
mmb_status mmb_grow(mmb_writer *writer, uint64_t chunks, mmb_error *err);

/* Every removal comes after this, which gives up the floors until the next seal. */
mmb_status mmb_prepare_to_lower(mmb_writer *writer, mmb_error *err);

#endif
