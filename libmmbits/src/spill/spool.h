/* Bytes that are written once and read back later: in memory while they are few, and otherwise in a
 * temporary file. Once the writing is done, any number of threads may read. */
#ifndef MMB_SPILL_SPOOL_H
#define MMB_SPILL_SPOOL_H

#include "core/bytes.h"
#include "spill/scratch.h"

#define MMB_SPOOL_MEMORY (256 * MMB_KIB)

/* Zero but for the file's folder, it is empty. With no folder, it stays in memory at any size. */
typedef struct mmb_spool {
    mmb_scratch file;
    uint8_t *buffer; /* The bytes that follow those of the file. */
    size_t buffered;
    size_t capacity;
} mmb_spool;

static inline uint64_t mmb_spool_size(const mmb_spool *spool)
{
    return spool->file.size + spool->buffered;
}

/* The slow half of mmb_spool_write. */
mmb_status mmb_spool_overflow(mmb_spool *spool, const void *bytes, size_t size, mmb_error *err);

static inline mmb_status mmb_spool_write(mmb_spool *spool, const void *bytes, size_t size,
                                         mmb_error *err)
{
    if (size >= spool->capacity - spool->buffered)
        return mmb_spool_overflow(spool, bytes, size, err);
    memcpy(spool->buffer + spool->buffered, bytes, size);
    spool->buffered += size;
    return MMB_OK;
}

mmb_status mmb_spool_read(const mmb_spool *spool, void *bytes, size_t size, uint64_t offset,
                          mmb_error *err);

void mmb_spool_free(mmb_spool *spool);

#endif
