#include "spill/spool.h"

#include "core/error.h"

#include <stdlib.h>

mmb_status mmb_spool_overflow(mmb_spool *spool, const void *bytes, size_t size, mmb_error *err)
{
    const size_t needed = spool->buffered + size;
    if (spool->file.folder && needed >= MMB_SPOOL_MEMORY) {
        struct iovec vectors[] = {{spool->buffer, spool->buffered}, {(void *)bytes, size}};
        spool->buffered = 0;
        return mmb_scratch_append(&spool->file, vectors, MMB_LENGTH(vectors), err);
    }

    const size_t capacity =
        needed < MMB_SPOOL_MEMORY ? mmb_min(4 * needed + 64, MMB_SPOOL_MEMORY) : 2 * needed;
    uint8_t *buffer = realloc(spool->buffer, capacity);
    if (!buffer)
        return MMB_FAIL_MEMORY(err);
    memcpy(buffer + spool->buffered, bytes, size);
    spool->buffer = buffer;
    spool->buffered = needed;
    spool->capacity = capacity;
    return MMB_OK;
}

mmb_status mmb_spool_read(const mmb_spool *spool, void *bytes, size_t size, uint64_t offset,
                          mmb_error *err)
{
    const size_t filed = offset < spool->file.size ? mmb_min(size, spool->file.size - offset) : 0;
    if (filed < size)
        memcpy((uint8_t *)bytes + filed, spool->buffer + (offset + filed - spool->file.size),
               size - filed);
    return filed > 0 ? mmb_scratch_read(&spool->file, bytes, filed, offset, err) : MMB_OK;
}

void mmb_spool_free(mmb_spool *spool)
{
    mmb_scratch_close(&spool->file);
    free(spool->buffer);
    *spool = (mmb_spool){.file.folder = spool->file.folder};
}
