/* Reading a Roaring stream strictly: its front, each container in turn, then its end. */
#ifndef MMB_KINDS_FOREIGN_ROARING_READER_H
#define MMB_KINDS_FOREIGN_ROARING_READER_H

#include "kinds/foreign/roaring.h"

#include <mmbits/foreign.h>

/* Too large for a stack. It starts as all zeros but for its stream. */
typedef struct mmb_roaring_reader {
    mmb_stream stream;
    uint64_t offset; /* Of the next byte to be taken. */
    uint8_t buffer[64 * MMB_KIB];
    size_t buffer_start;
    size_t buffer_end;

    uint32_t count;
    bool has_offsets;
    uint8_t run_flags[MMB_MOST_CONTAINERS / 8];
    struct {
        uint16_t key;
        uint16_t more; /* The cardinality less one. */
    } containers[MMB_MOST_CONTAINERS];
    uint32_t offsets[MMB_MOST_CONTAINERS];

    uint32_t next; /* The container to be read. */
    uint16_t body[2 * UINT16_MAX];
} mmb_roaring_reader;

mmb_status mmb_roaring_read_front(mmb_roaring_reader *reader, mmb_error *err);

/* Sets the container's values in MMB_BITSET_SIZE bytes, which should be zero. */
mmb_status mmb_roaring_read_container(mmb_roaring_reader *reader, uint8_t *bits, mmb_error *err);

mmb_status mmb_roaring_read_end(mmb_roaring_reader *reader, mmb_error *err);

#endif
