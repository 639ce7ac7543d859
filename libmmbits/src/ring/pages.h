/* Reading an LMDB file's pages, and checking them before LMDB may change the file.
 *
 * LMDB has no checksums and trusts every offset. Left to itself it initialises an empty file, reads
 * past the end of a damaged one, overwrites pages in use if its free list names them, and takes
 * the previous commit for the last if a bit of that one's number flips. It also reads through a
 * mapping, so a file that is cut short meanwhile would end the process. */
#ifndef MMB_RING_PAGES_H
#define MMB_RING_PAGES_H

#include <mmbits/keys.h>

/* Where a value lies in the file. */
typedef struct mmb_extent {
    uint64_t offset;
    uint32_t size;
} mmb_extent;

/* The key is valid only during the call. Returns false if out of memory. */
typedef bool mmb_entry_callback(void *context, mmb_key key, mmb_extent value);

typedef struct mmb_lmdb_summary {
    uint64_t commit;
    /* Where the next commit will leave its number. Until it does, `commit` - 1 is there. */
    uint64_t next_commit_at;
    uint64_t entries;
    /* That is damage in a ring, but another program may sort its keys in its own way. */
    bool out_of_order;
} mmb_lmdb_summary;

/* Gives each entry of the unnamed database to `visit`, which may be NULL. If this succeeds and the
 * keys are in order, LMDB can safely change the file. */
mmb_status mmb_read_lmdb_pages(int fd, uint64_t length, mmb_entry_callback *visit, void *context,
                               mmb_lmdb_summary *summary, const char *path, mmb_error *err);

/* Fails with MMB_ERR_FOREIGN. */
mmb_status mmb_other_lmdb_file(const char *path, mmb_error *err);

#endif
