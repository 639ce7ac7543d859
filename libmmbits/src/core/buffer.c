#include "core/buffer.h"

#include "core/error.h"

#include <stdlib.h>

enum {
    CACHE_LINE = 64
};

mmb_status mmb_buffer_new(mmb_buffer *buffer, size_t size, mmb_error *err)
{
    *buffer = (mmb_buffer){0};
    uint8_t *allocation = size < SIZE_MAX - CACHE_LINE ? calloc(size + CACHE_LINE, 1) : NULL;
    if (!allocation)
        return MMB_FAIL_MEMORY(err);
    *buffer = (mmb_buffer){allocation + -(uintptr_t)allocation % CACHE_LINE, size, allocation};
    return MMB_OK;
}

void mmb_buffer_free(mmb_buffer *buffer)
{
    free(buffer->allocation);
    *buffer = (mmb_buffer){0};
}
