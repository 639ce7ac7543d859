/* Records sorted into partitions, in a fixed amount of memory.
 *
 * Each partition is a chain of small blocks cut from one arena, so memory follows the data however
 * it is skewed. When the arena is full, the owner either uses the records up and clears it, or
 * spills them to an unnamed temporary file. One thread writes; once it is done, any number read. */
#ifndef MMB_SPILL_PARTITIONS_H
#define MMB_SPILL_PARTITIONS_H

#include "core/bytes.h"
#include "spill/scratch.h"

/* Not a power of two, or the write positions of all partitions would share a few cache sets. */
#define MMB_BLOCK_SIZE (4 * MMB_KIB + 64)

/* The most partitions worth having: more write positions than this fall out of the cache. */
#define MMB_MAX_PARTITIONS 1024

typedef struct mmb_cursor {
    uint8_t *next;
    uint8_t *end;
} mmb_cursor;

typedef struct mmb_partitions {
    size_t count;
    mmb_cursor *cursors; /* Apart from `chains`, to keep what every record touches small. */
    struct mmb_chain *chains;

    uint8_t *arena;
    size_t arena_size;
    size_t arena_used;
    size_t arena_peak;
    size_t largest_block;

    mmb_scratch file;
} mmb_partitions;

/* The most partitions, a power of two, that leave an arena of this size room to fill them. */
size_t mmb_partitions_for(size_t arena_size);

/* Free the partitions even after a failure. Freeing also accepts a zeroed struct. */
mmb_status mmb_partitions_init(mmb_partitions *partitions, size_t count, size_t arena_size,
                               const char *temp_dir, mmb_error *err);
void mmb_partitions_free(mmb_partitions *partitions);

/* The slow half of mmb_partitions_append. */
uint8_t *mmb_partitions_extend(mmb_partitions *partitions, size_t index, size_t size);

/* Room for one record, which the caller must fill, or NULL if the arena is full. An empty arena
 * has room for any record that is two blocks smaller. */
static inline uint8_t *mmb_partitions_append(mmb_partitions *partitions, size_t index, size_t size)
{
    mmb_cursor *cursor = &partitions->cursors[index];
    uint8_t *record = cursor->next;
    if (MMB_UNLIKELY((size_t)(cursor->end - record) < size))
        return mmb_partitions_extend(partitions, index, size);
    cursor->next = record + size;
    /* The partition's next record is hundreds of others away: time enough to fetch its lines. */
    __builtin_prefetch(record + size + 64, 1);
    if (size > 32)
        __builtin_prefetch(record + size + 128, 1);
    return record;
}

/* Forgets the records in memory. */
void mmb_partitions_clear(mmb_partitions *partitions);

/* Moves the records in memory to the file. After a failure, only freeing is allowed. */
mmb_status mmb_partitions_spill(mmb_partitions *partitions, mmb_error *err);

/* Spills, and gives the arena's memory back. Nothing more can be appended. */
mmb_status mmb_partitions_release(mmb_partitions *partitions, mmb_error *err);

/* Adds whole records straight to the file. Readers will need a buffer of their size. */
mmb_status mmb_partitions_spill_records(mmb_partitions *partitions, size_t index,
                                        const uint8_t *records, size_t size, mmb_error *err);

/* The bytes of a partition's records that are in memory. */
size_t mmb_partition_size(const mmb_partitions *partitions, size_t index);

/* The resident memory of the arena. */
size_t mmb_partitions_memory_used(const mmb_partitions *partitions);

/* Called with some whole records. */
typedef mmb_status mmb_record_visitor(void *context, const uint8_t *records, size_t size,
                                      mmb_error *err);

/* Visits every record of a partition, spilled or not, in no promised order. */
mmb_status mmb_partitions_visit(const mmb_partitions *partitions, size_t index,
                                mmb_record_visitor *visit, void *context, mmb_error *err);

/* Visits those that are in memory, and forgets them. Their room comes back when it is cleared. */
mmb_status mmb_partitions_take(mmb_partitions *partitions, size_t index, mmb_record_visitor *visit,
                               void *context, mmb_error *err);

#endif
