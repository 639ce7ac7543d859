/* Sorting byte strings, as memcmp orders them and a prefix first, in a fixed amount of memory. */
#ifndef MMB_SPILL_SORTER_H
#define MMB_SPILL_SORTER_H

#include "spill/runs.h"

typedef struct mmb_sorter {
    uint64_t limit; /* Only this many of the smallest strings are wanted. */
    mmb_runs runs;

    /* Strings fill it from the front, and their handles from the back. */
    uint8_t *memory;
    size_t memory_size;
    size_t used;
    size_t count;
    mmb_key cutoff; /* If not empty, `limit` strings in memory are no larger than this. */
} mmb_sorter;

/* `memory` must hold the longest string three times, and 256 KiB besides. Free the sorter even
 * after a failure. Freeing also accepts a zeroed struct. */
mmb_status mmb_sorter_init(mmb_sorter *sorter, size_t memory, uint64_t limit, const char *temp_dir,
                           mmb_error *err);
void mmb_sorter_free(mmb_sorter *sorter);

/* Adds the string that is `head` and then `tail`. With a limit, it must not be empty. */
mmb_status mmb_sorter_add(mmb_sorter *sorter, mmb_key head, mmb_key tail, mmb_error *err);

/* For an owner that spills several sorters to runs of its own: whether a string can be added with
 * no spill, sorting the strings in memory, and then visiting and forgetting them. */
bool mmb_sorter_has_room(const mmb_sorter *sorter, size_t size);
void mmb_sorter_sort(mmb_sorter *sorter);
mmb_status mmb_sorter_drain(mmb_sorter *sorter, mmb_string_visitor *visit, void *context,
                            mmb_error *err);

mmb_status mmb_sorter_finish(mmb_sorter *sorter, mmb_string_visitor *visit, void *context,
                             mmb_error *err);

#endif
