/* Disk space under a writable mapping. A store into a hole on a full disk is SIGBUS, so the space
 * is allocated first, where running out is an error. */
#ifndef MMB_STORE_SPACE_H
#define MMB_STORE_SPACE_H

#include "store/file.h"

/* The kernel may cache a file in pieces as large as a huge page, and a store allocates the whole
 * piece. So space is reserved in units of that size. */
typedef struct mmb_space {
    const mmb_file *file;
    bool *reserved; /* For each unit, up to the end of the file, even after it is extended. */
} mmb_space;

mmb_status mmb_space_init(mmb_space *space, const mmb_file *file, mmb_error *err);
void mmb_space_free(mmb_space *space);

static inline mmb_trailer *mmb_trailer_at(const mmb_file *file, uint64_t extent)
{
    return (mmb_trailer *)(mmb_mapped_bytes(&file->mapping) +
                           mmb_file_length(&file->header, extent));
}

/* The rest need every stripe, or no other writer. Where a file system cannot allocate, they
 * write zeros over zeros, which could undo another writer's change. */

mmb_status mmb_reserve(mmb_space *space, uint64_t offset, size_t size, mmb_error *err);

/* The same, for bytes in which a writer may have punched holes since they were reserved. */
mmb_status mmb_reserve_again(mmb_space *space, uint64_t offset, size_t size, mmb_error *err);

/* Stores a chunk's table entry. */
mmb_status mmb_store_entry(mmb_space *space, uint64_t chunk, uint64_t entry, mmb_error *err);

/* Gives the file the length and the empty entries for a new extent, and space for its trailer. */
mmb_status mmb_extend(mmb_space *space, uint64_t old_extent, uint64_t extent, mmb_error *err);

/* Removes all that lies past the chunks in use. No reader has touched it. */
mmb_status mmb_cut_back(const mmb_file *file, mmb_error *err);

#endif
