#include "core/buffer.h"

#include "core/error.h"

#include <stdlib.h>
#include <string.h>

enum {
    CACHE_LINE = 64
};

static mmb_buffer aligned_within(uint8_t *allocation, size_t size)
{
    return (mmb_buffer){allocation + -(uintptr_t)allocation % CACHE_LINE, size, allocation};
}

mmb_status mmb_buffer_new(mmb_buffer *buffer, size_t size, mmb_error *err)
{
    *buffer = (mmb_buffer){0};
    uint8_t *allocation = size < SIZE_MAX - CACHE_LINE ? calloc(size + CACHE_LINE, 1) : NULL;
    if (!allocation)
        return MMB_FAIL_MEMORY(err);
    *buffer = aligned_within(allocation, size);
    return MMB_OK;
}

mmb_status mmb_buffer_around(mmb_buffer *buffer, size_t size, void *block, size_t kept,
                             size_t offset, mmb_error *err)
{
    uint8_t *allocation = realloc(block, size + CACHE_LINE);
    if (!allocation)
        return MMB_FAIL_MEMORY(err);
    *buffer = aligned_within(allocation, size);
    memmove(buffer->data + offset, allocation, kept);
    memset(buffer->data, 0, offset);
    memset(buffer->data + offset + kept, 0, size - offset - kept);
    return MMB_OK;
}

void mmb_buffer_free(mmb_buffer *buffer)
{
    free(buffer->allocation);
    *buffer = (mmb_buffer){0};
}
