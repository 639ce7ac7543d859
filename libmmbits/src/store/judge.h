/* The one judge of a chunk against its entry, however its bytes were fetched. */
#ifndef MMB_STORE_JUDGE_H
#define MMB_STORE_JUDGE_H

#include "format/words.h"

typedef enum mmb_verdict {
    MMB_FOUND_EMPTY,     /* All zero. It may be a hole or past the end, so do not touch it. */
    MMB_FOUND_SOUND,     /* It matches its entry. */
    MMB_FOUND_UNCHECKED, /* A writer has changed it since it last had a checksum. */
    MMB_FOUND_BAD_ENTRY,
    MMB_FOUND_BAD_BYTES,
    MMB_FOUND_OVERRUN,       /* It matches its entry, but has cells set past the last position. */
    MMB_FOUND_CELLS_MISSING, /* It is dirty, and below its floor. */
} mmb_verdict;

static inline bool mmb_is_damage(mmb_verdict verdict)
{
    return verdict >= MMB_FOUND_BAD_ENTRY;
}

/* The verdict if the bytes turn out to be in order. */
mmb_verdict mmb_judge_entry(const mmb_header *header, mmb_file_state state, uint64_t chunk,
                            uint64_t entry);

/* For an entry that is not bad. `bytes` is NULL if they are all zero. Only with `closely` does it
 * check what a query has no need of: a clean entry's count, and the cells past the last. */
mmb_verdict mmb_judge_bytes(const mmb_header *header, mmb_file_state state, uint64_t chunk,
                            uint64_t entry, const uint8_t *bytes, bool closely);

/* The number of nonzero cells, in a multiple of MMB_CELL_MULTIPLE. */
uint64_t mmb_count_cells(const mmb_header *header, const uint8_t *bytes, size_t size);

/* The entry that a chunk with these bytes has in a sealed file. */
uint64_t mmb_entry_of_bytes(const mmb_header *header, uint64_t chunk, const uint8_t *bytes);

#endif
