/* The pieces of a file as lines of text, in the manner of hexdump -C. */
#ifndef TOOLS_OUTPUT_HEXDUMP_H
#define TOOLS_OUTPUT_HEXDUMP_H

#include <mmbits/dissect.h>

/* Zero it, and then set `folds_entries`. */
struct hexdump {
    bool folds_entries; /* A run of empty chunks' entries takes one line. */

    uint64_t end; /* Of the last piece; zero until there has been one. */
    mmb_part part;

    /* The last line, for folding those that repeat it. */
    uint8_t row[MMB_ROW_SIZE];
    bool after_row;
    bool after_empty_entry;
    uint64_t folded;
};

/* Takes a struct hexdump. False once the output has failed. */
mmb_piece_callback hexdump_piece;
void hexdump_end(struct hexdump *dump);

/* Bytes with no known meaning, the first of which is at `offset`. */
void hexdump_rows(const uint8_t *bytes, size_t size, uint64_t offset);

#endif
