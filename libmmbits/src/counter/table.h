/* A hash table of whole keys and their weights, in a fixed amount of memory. */
#ifndef MMB_COUNTER_TABLE_H
#define MMB_COUNTER_TABLE_H

#include "counter/records.h"

typedef struct mmb_table {
    bool of_sides; /* Weights combine as sets of sides, not as counts. */

    /* Records, one for each key, fill it from the front, and the slots lie at the back. */
    uint8_t *memory;
    size_t memory_size;
    size_t used;
    size_t count;
    struct mmb_slot *slots;
    size_t slot_count;
} mmb_table;

/* An empty table has room for any key that is this much smaller than its memory. */
#define MMB_TABLE_OVERHEAD (16 * MMB_KIB)

/* Freeing accepts a zeroed struct. */
mmb_status mmb_table_init(mmb_table *table, size_t memory, bool of_sides, mmb_error *err);
void mmb_table_free(mmb_table *table);

void mmb_table_clear(mmb_table *table);

/* Adds records up to the first whose key is new and does not fit, and returns where that starts.
 * Until the table is cleared, that key will never fit. */
const uint8_t *mmb_table_add(mmb_table *table, const uint8_t *records, const uint8_t *end);

#endif
