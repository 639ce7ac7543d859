/* The header, and the layout that follows from it. format-spec is the authority on both. */
#ifndef MMB_FORMAT_HEADER_H
#define MMB_FORMAT_HEADER_H

#include "core/bytes.h"
#include "core/keys.h"

#include <mmbits/inspect.h>

#define MMB_FORMAT_VERSION 1

#define MMB_HEADER_SIZE ((size_t)512)
#define MMB_STATE_OFFSET ((size_t)512)
#define MMB_TABLE_OFFSET ((size_t)1024)
#define MMB_PAGE_SIZE ((size_t)4096)
#define MMB_CHUNK_SIZE ((size_t)65536)

/* A file with a directory has a page of the table ahead of each group of 2^this many chunks. */
#define MMB_GROUP_SHIFT 9
#define MMB_GROUP_SIZE (MMB_PAGE_SIZE + (MMB_CHUNK_SIZE << MMB_GROUP_SHIFT))

/* A payload has a multiple of this many cells, so that the kernels can take any chunk whole. */
#define MMB_CELL_MULTIPLE ((uint64_t)512)

/* To the container, a payload is an array of cells that mean nothing, one for each position. */
typedef struct mmb_header {
    const struct mmb_schema *schema;
    mmb_hasher hasher;
    uint64_t positions;
    uint64_t set_limit; /* The most cells that a writer may leave nonzero, if the kind has one. */

    /* Derived from the above. */
    uint64_t checksum; /* Also seeds every other check, which ties those to this header. */
    unsigned cell_bits;
    unsigned chunk_shift; /* position >> chunk_shift is the position's chunk. */
    uint64_t chunks;
    uint64_t fewest_chunks; /* In use. */
    bool has_directory;
    unsigned
        group_shift; /* chunk >> group_shift is the chunk's group. With no directory, that is 0. */
    uint64_t table_offset;
    uint64_t payload_offset;
    uint64_t payload_size;

    uint8_t bytes[MMB_HEADER_SIZE]; /* As stored. A kind reads its own fields from here. */
} mmb_header;

/* `bytes` is the start of the file, and `size` less than a header only if the file is. Tells
 * foreign, newer and damaged files apart; `path` is for the message. */
mmb_status mmb_header_decode(const uint8_t *bytes, size_t size, const char *path,
                             mmb_header *header, mmb_error *err);

/* Only the last chunk can be short. */
static inline size_t mmb_chunk_size(const mmb_header *header, uint64_t chunk)
{
    return mmb_min(MMB_CHUNK_SIZE, header->payload_size - chunk * MMB_CHUNK_SIZE);
}

static inline uint64_t mmb_chunk_offset(const mmb_header *header, uint64_t chunk)
{
    return header->payload_offset + chunk * MMB_CHUNK_SIZE +
           (chunk >> header->group_shift) * MMB_PAGE_SIZE;
}

static inline uint64_t mmb_chunk_end(const mmb_header *header, uint64_t chunk)
{
    return mmb_chunk_offset(header, chunk) + mmb_chunk_size(header, chunk);
}

/* The chunks of a group lie side by side, and so do their entries. These give the first chunk of
 * the group that has `chunk`, and the one past its last. */
static inline uint64_t mmb_group_start(const mmb_header *header, uint64_t chunk)
{
    return chunk >> header->group_shift << header->group_shift;
}

static inline uint64_t mmb_group_end(const mmb_header *header, uint64_t chunk)
{
    return mmb_min(((chunk >> header->group_shift) + 1) << header->group_shift, header->chunks);
}

static inline uint64_t mmb_entry_offset(const mmb_header *header, uint64_t chunk)
{
    return header->table_offset + (chunk >> header->group_shift) * MMB_GROUP_SIZE +
           (chunk - mmb_group_start(header, chunk)) * sizeof(uint64_t);
}

/* The offset past the entries from that of `first` up to that of `end`, within one group. */
static inline uint64_t mmb_entries_end(const mmb_header *header, uint64_t first, uint64_t end)
{
    return mmb_entry_offset(header, first) + (end - first) * sizeof(uint64_t);
}

/* The length of a file with this many chunks in use. */
static inline uint64_t mmb_file_length(const mmb_header *header, uint64_t chunks)
{
    const uint64_t whole = chunks * MMB_CHUNK_SIZE;
    return mmb_chunk_offset(header, chunks) - (whole - mmb_min(whole, header->payload_size));
}

/* Positions from `first` to `last`, both included. */
typedef struct mmb_run {
    uint64_t first;
    uint64_t last;
} mmb_run;

static inline mmb_run mmb_run_within_chunk(const mmb_header *header, mmb_run run, uint64_t chunk)
{
    const unsigned shift = header->chunk_shift;
    return (mmb_run){mmb_max(run.first, chunk << shift),
                     mmb_min(run.last, ((chunk + 1) << shift) - 1)};
}

#endif
