/* The section of strings: its front coding, searching it, and reading it in order. */
#ifndef MMB_KINDS_EXACT_STRINGS_H
#define MMB_KINDS_EXACT_STRINGS_H

#include "kinds/exact/layout.h"
#include "spill/spool.h"

/* `previous` is empty for the first string of a block. */
mmb_status mmb_write_front_coded(mmb_spool *blocks, mmb_key previous, mmb_key string,
                                 mmb_error *err);

typedef struct mmb_rank {
    uint64_t count; /* Of the stored strings that are no larger. */
    bool is_stored;
} mmb_rank;

/* For a section that is not empty, and up to MMB_RANK_BATCH strings. */
#define MMB_RANK_BATCH 32
mmb_status mmb_rank_strings(const mmb_exact *exact, const mmb_key *strings, size_t count,
                            mmb_rank *ranks, mmb_error *err);

/* It checks every rule of the strings that it passes. */
typedef struct mmb_string_cursor {
    mmb_exact exact;
    mmb_key string; /* The one in hand. Its data is NULL before the first, and after the last. */
    uint64_t next;

    const uint8_t *at; /* What is left of the block. */
    const uint8_t *end;
    uint8_t *room;
} mmb_string_cursor;

/* Starts before the first string of a block. Close it whatever this returns. */
mmb_status mmb_open_strings(mmb_file *file, uint64_t block, mmb_string_cursor *cursor,
                            mmb_error *err);
mmb_status mmb_next_string(mmb_string_cursor *cursor, mmb_error *err);
/* Accepts a zeroed struct. */
void mmb_close_strings(mmb_string_cursor *cursor);

#endif
