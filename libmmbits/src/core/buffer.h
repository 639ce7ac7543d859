/* Buffers that hold the bytes of a file. */
#ifndef MMB_CORE_BUFFER_H
#define MMB_CORE_BUFFER_H

#include <mmbits/memory.h>

/* Zeros that start a cache line. Those of a large buffer take no memory until they are written. */
mmb_status mmb_buffer_new(mmb_buffer *buffer, size_t size, mmb_error *err);

/* The same, but for the first `kept` bytes of a block from malloc, which move to `offset`. On
 * success the block is the buffer's. */
mmb_status mmb_buffer_around(mmb_buffer *buffer, size_t size, void *block, size_t kept,
                             size_t offset, mmb_error *err);

#endif
