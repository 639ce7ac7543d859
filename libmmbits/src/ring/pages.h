/* Looking over an LMDB file before LMDB does.
 *
 * LMDB has no checksums and trusts every offset. Left to itself it initialises an empty file, reads
 * past the end of a damaged one, overwrites pages in use if its free list names them, and takes
 * the previous commit for the last if a bit of that one's number flips. */
#ifndef MMB_RING_PAGES_H
#define MMB_RING_PAGES_H

#include <mmbits/base.h>

/* Where the next commit will leave its number, and what is there until it does. */
typedef struct mmb_commit_watch {
    uint64_t offset;
    uint64_t value;
} mmb_commit_watch;

/* Succeeds if LMDB can safely search and change the file, which must hold still. The keys and
 * values are not judged. */
mmb_status mmb_check_lmdb_pages(int fd, uint64_t length, mmb_commit_watch *watch, const char *path,
                                mmb_error *err);

/* Fails with MMB_ERR_FOREIGN. */
mmb_status mmb_other_lmdb_file(const char *path, mmb_error *err);

#endif
