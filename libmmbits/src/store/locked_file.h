/* A file that is held still, to make another from. Its writers wait until it is released. */
#ifndef MMB_STORE_STILL_H
#define MMB_STORE_STILL_H

#include "store/file.h"
#include "store/lock.h"

/* It must not move while open. */
typedef struct mmb_still_file {
    mmb_file file;
    mmb_locks locks;
    uint64_t chunks; /* In use. */
    uint64_t cells_set;
} mmb_still_file;

/* Close it whatever this returns. */
mmb_status mmb_still_open(mmb_still_file *still, const char *path, mmb_wait wait, mmb_error *err);
void mmb_still_close(mmb_still_file *still);

/* For when the last chunk has been read, and before anything that was made of them is synced or
 * believed. Returns `status`, that of the reading, unless the file was overwritten. */
mmb_status mmb_still_release(mmb_still_file *still, mmb_status status, mmb_error *err);

/* Checks a chunk and gives its bytes, or NULL if it is empty. */
mmb_status mmb_still_chunk(const mmb_still_file *still, uint64_t chunk, const uint8_t **bytes,
                           mmb_error *err);

#endif
