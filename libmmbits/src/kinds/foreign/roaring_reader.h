/* Reading a Roaring stream of either width strictly: its start, each container in turn, then its
 * end. */
#ifndef MMB_KINDS_FOREIGN_ROARING_READER_H
#define MMB_KINDS_FOREIGN_ROARING_READER_H

#include "kinds/foreign/roaring.h"
#include "kinds/runs/cursor.h"

#include <mmbits/foreign.h>

/* Too large for a stack. It starts as all zeros but for its stream. */
typedef struct mmb_roaring_reader {
    mmb_stream stream;
    bool stream_ended;
    uint64_t offset; /* Of the next byte to be taken. */
    /* Telling the width can take the longest table of keys, and the offset after it. */
    uint8_t buffer[288 * MMB_KIB];
    size_t buffer_start;
    size_t buffer_end;

    bool is_wide; /* Its values have 64 bits. Otherwise the next three are 0. */
    uint64_t buckets;
    uint64_t buckets_begun;
    uint32_t bucket_key;

    /* Of a 32-bit file, or of the bucket in hand. */
    uint64_t cookie_offset;
    uint32_t count;
    bool has_runs;
    bool has_offsets;
    uint8_t run_flags[MMB_MOST_CONTAINERS / 8];
    struct {
        uint16_t key;
        uint16_t more; /* The cardinality less one. */
    } containers[MMB_MOST_CONTAINERS];
    uint32_t offsets[MMB_MOST_CONTAINERS];

    uint32_t next; /* The container to be read. */
    uint16_t body[2 * UINT16_MAX];
    mmb_run runs[MMB_MOST_RUNS];
} mmb_roaring_reader;

/* Finds the width. Of a 32-bit file, it also reads the table of keys. */
mmb_status mmb_roaring_read_start(mmb_roaring_reader *reader, mmb_error *err);

/* Gives the next container's values, each XOR a bias of mmb_number_bias, as a cursor would. The
 * segment has its window's `base` even if it is of runs. */
mmb_status mmb_roaring_read_container(mmb_roaring_reader *reader, uint64_t bias,
                                      mmb_segment *segment, mmb_error *err);

/* Checks any containers that are left, and that nothing follows them. */
mmb_status mmb_roaring_read_end(mmb_roaring_reader *reader, mmb_error *err);

#endif
