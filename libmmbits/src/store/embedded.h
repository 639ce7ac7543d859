/* Opening a set that is not a file of its own. It has no descriptor to lock or to ask about
 * writers, so it must be sealed. Close the file whatever these return. */
#ifndef MMB_STORE_EMBEDDED_H
#define MMB_STORE_EMBEDDED_H

#include "store/file.h"

/* The bytes are borrowed, unless they are not aligned. `name` is for messages. */
mmb_status mmb_file_open_bytes(mmb_file *file, const void *bytes, size_t size, const char *name,
                               mmb_error *err);

/* Takes over the buffer, and leaves *buffer empty. */
mmb_status mmb_file_open_buffer(mmb_file *file, mmb_buffer *buffer, const char *name,
                                mmb_error *err);

/* The same for a buffer in which only the payload has been written. A transient set is made by this
 * process and never leaves it, so it has no checksums, and all of it may be read. */
mmb_status mmb_file_open_transient(mmb_file *file, const mmb_header *header, mmb_buffer *buffer,
                                   const char *name, mmb_error *err);

/* As mmb_open_fd. */
mmb_status mmb_file_open_part(mmb_file *file, int fd, uint64_t offset, uint64_t size,
                              mmb_error *err);

#endif
