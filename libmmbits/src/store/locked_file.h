/* A file that is held still, to make another from. Its writers wait until it is released. */
#ifndef MMB_STORE_LOCKED_FILE_H
#define MMB_STORE_LOCKED_FILE_H

#include "store/chunks.h"
#include "store/lock.h"

/* It must not move while open. */
typedef struct mmb_locked_file {
    mmb_file *file; /* A handle's, or else `own`. */
    mmb_file own;
    mmb_locks locks;
    uint64_t chunks; /* In use. */
    uint64_t cells_set;
} mmb_locked_file;

/* Close it whatever this returns. */
mmb_status mmb_locked_open(mmb_locked_file *locked, const char *path, mmb_wait wait,
                           mmb_error *err);
/* The same, but it waits for the writers to leave, and does not merely pause them. */
mmb_status mmb_locked_open_unwritten(mmb_locked_file *locked, const char *path, mmb_wait wait,
                                     mmb_error *err);
/* The two steps for a file that is open already, and that outlives this. */
void mmb_locked_init(mmb_locked_file *locked, mmb_file *file);
mmb_status mmb_locked_lock(mmb_locked_file *locked, mmb_wait wait, mmb_error *err);

/* Checks every chunk, since a handle may have found one fit to read long ago. */
mmb_status mmb_locked_recheck(const mmb_locked_file *locked, mmb_error *err);

void mmb_locked_close(mmb_locked_file *locked);

/* For when the last chunk has been read, and before anything that was made of them is synced or
 * believed. Returns `status`, that of the reading, unless the file was overwritten. */
mmb_status mmb_locked_release(mmb_locked_file *locked, mmb_status status, mmb_error *err);

/* Checks a chunk and gives its bytes, which are NULL if it is empty. */
mmb_status mmb_locked_chunk(const mmb_locked_file *locked, uint64_t chunk, mmb_chunk_view *view,
                            mmb_error *err);

#endif
