/* Writing a sealed file, chunk by chunk and in order. */
#ifndef MMB_STORE_SINK_H
#define MMB_STORE_SINK_H

#include "core/system.h"
#include "format/header.h"

#define MMB_SINK_ENTRIES 2048
#define MMB_PIECE_PAGES (MMB_HUGE_PAGE / MMB_PAGE_SIZE)

typedef struct mmb_sink {
    const mmb_header *header;
    const char *path;
    int fd;
    uint8_t *memory; /* If not NULL, it takes the place of `fd`. */
    uint64_t cells_set;

    /* Table entries not yet written. They end at `next_chunk`. */
    uint64_t entries[MMB_SINK_ENTRIES];
    size_t entry_count;
    uint64_t next_chunk;

    /* The huge page of the file that chunks are being gathered for. */
    uint8_t *piece;
    uint64_t piece_offset;
    size_t piece_end;
    bool page_has_bytes[MMB_PIECE_PAGES];
    uint64_t flushed; /* The disk has been asked to write the file up to here. */
} mmb_sink;

/* `fd` is an empty file. The header and path are borrowed. */
mmb_status mmb_sink_init(mmb_sink *sink, const mmb_header *header, int fd, const char *path,
                         mmb_error *err);
/* `memory` is zeros, with room for the whole file. */
void mmb_sink_init_in_memory(mmb_sink *sink, const mmb_header *header, uint8_t *memory);
void mmb_sink_free(mmb_sink *sink);

/* Adds a chunk that is not empty, with its clean entry. Those passed over are empty. */
mmb_status mmb_sink_add(mmb_sink *sink, uint64_t chunk, const uint8_t *bytes, uint64_t entry,
                        mmb_error *err);

/* Completes the file, but does not sync it. */
mmb_status mmb_sink_finish(mmb_sink *sink, mmb_error *err);

#endif
