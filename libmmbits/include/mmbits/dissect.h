/* Taking a file apart, and following one lookup through it. */
#ifndef MMBITS_DISSECT_H
#define MMBITS_DISSECT_H

#include <mmbits/set.h>

typedef enum mmb_part {
    MMB_PART_HEADER = 1,
    MMB_PART_STATE = 2,
    MMB_PART_TABLE = 3,
    MMB_PART_PADDING = 4,
    MMB_PART_PAYLOAD = 5,
    MMB_PART_UNKNOWN = 6,   /* Past the set's end, or in a file whose header gives no layout. */
    MMB_PART_MISSING = 7,   /* What a truncated file lacks. */
    MMB_PART_DIRECTORY = 8, /* The list of stages, in a kind with MMB_TRAIT_GROWS. */
} mmb_part;

/* A field, a run of zeros, or a row of at most MMB_ROW_SIZE other bytes. It is valid only during
 * the callback, and its strings are printable ASCII. */
typedef struct mmb_piece {
    uint64_t offset;
    uint64_t size;        /* Not zero. */
    const uint8_t *bytes; /* NULL for a run of zeros, and in MMB_PART_MISSING. */
    mmb_part part;
    const char *name;  /* Of the field or chunk that starts here; NULL if the last one goes on. */
    const char *value; /* What that holds, for a person. It may be empty. */
    const char *fault; /* What is wrong with it, or NULL. */

    /* In a payload of cells: their size, and the position of the piece's first. Otherwise 0. */
    uint32_t cell_bits;
    uint64_t position;
    /* In that of a bitmap or tally: the value at position 0. A filter has MMB_KEYS_DEFAULT. */
    mmb_key_rule keys;
    int64_t base;
} mmb_piece;
#define MMB_ROW_SIZE 16

/* Returning false ends the dissection. */
typedef bool mmb_piece_callback(void *context, const mmb_piece *piece);

/* Gives `visit` the pieces that cover `length` bytes from `offset`, in order and with no gaps. The
 * first and last field are given whole. UINT64_MAX reaches the end of any file.
 *
 * The file may be in any condition. It is never mapped, its holes are not read, and only the chunks
 * that the stretch touches are checked, by their bytes or by their table entries.
 *
 * The status comes after the pieces: MMB_ERR_FOREIGN, MMB_ERR_VERSION or MMB_ERR_DAMAGED if the
 * header is so, and otherwise MMB_ERR_DAMAGED if any piece had a fault. */
MMB_API mmb_status mmb_dissect(const char *path, uint64_t offset, uint64_t length,
                               mmb_piece_callback *visit, void *context, mmb_error *err);

/* A bit or counter that a lookup depends on. */
typedef struct mmb_cell_reading {
    uint64_t position;
    uint64_t offset; /* Of its byte. The file may end sooner, and then the cell is zero. */
    uint32_t bit;    /* Its lowest in that byte, where 0 is the least significant. */
    uint32_t value;
} mmb_cell_reading;
#define MMB_MAX_KEY_CELLS 128

typedef struct mmb_explanation {
    uint32_t struct_size;
    uint32_t cell_bits;
    uint64_t hash;       /* Filters: of the key's canonical bytes. */
    int64_t value;       /* Bitmaps and tallies, if has_value. */
    bool has_value;      /* An IPv6 address has none. */
    bool found;          /* As from mmb_has: there are cells, and none is zero. */
    uint32_t cell_count; /* Zero for a key that the set cannot hold. */
    mmb_cell_reading cells[MMB_MAX_KEY_CELLS];
} mmb_explanation;
#define MMB_EXPLANATION_INIT MMB_SIZED(mmb_explanation)

/* Looks a key up, and says how the answer came about. It fails as mmb_has does. In a filter with
 * stages, the cells are in the newest that has the key, or else the newest that has not expired,
 * and there are none if there is no such stage. */
MMB_API mmb_status mmb_explain(mmb_set *set, mmb_key key, mmb_explanation *explanation,
                               mmb_error *err);

#endif
