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

#define MMB_LINE_POSITIONS ((uint64_t)512)
#define MMB_MAX_PROBES (MMB_MAX_SEEDS - 1)
#define MMB_MIN_FILTER_LINES ((uint64_t)64)
#define MMB_MAX_FILTER_LINES ((uint64_t)1 << 34)

/* A set is an array of cells, one for each position: a value's, or one that keys hash to. */
typedef struct mmb_header {
    mmb_kind kind;
    mmb_hasher hasher;
    uint64_t positions;

    int64_t base; /* Bitmaps and tallies: the value of position 0. */

    /* Filters. */
    uint64_t capacity;
    double fpr;
    uint64_t set_limit; /* The most cells that may be nonzero. */
    unsigned probes;    /* Lines that a key picks. */
    uint64_t probe_seeds[MMB_MAX_PROBES];
    bool intersected; /* It has bits of keys that are not in it. This is no parameter. */

    /* Derived from the above. */
    uint64_t checksum; /* Also seeds every other check, which ties those to this header. */
    unsigned cell_bits;
    unsigned chunk_shift; /* position >> chunk_shift is the position's chunk. */
    uint64_t lines;
    uint64_t chunks;
    uint64_t payload_offset;
    uint64_t payload_size;
} mmb_header;

static inline bool mmb_is_filter(mmb_kind kind)
{
    return kind == MMB_BLOOM || kind == MMB_COUNTING;
}

/* The kind as a noun for messages, such as "Bloom filter". */
const char *mmb_kind_noun(mmb_kind kind);

/* Fills in the derived fields from the others. */
void mmb_header_derive(mmb_header *header);

void mmb_header_encode(const mmb_header *header, uint8_t bytes[MMB_HEADER_SIZE]);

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
    return header->payload_offset + chunk * MMB_CHUNK_SIZE;
}

static inline uint64_t mmb_entry_offset(uint64_t chunk)
{
    return MMB_TABLE_OFFSET + chunk * sizeof(uint64_t);
}

/* The length of a file with this many chunks in use. */
static inline uint64_t mmb_file_length(const mmb_header *header, uint64_t chunks)
{
    return header->payload_offset + mmb_min(chunks * MMB_CHUNK_SIZE, header->payload_size);
}

/* A position at or past header->positions means that the value is outside the span. */
static inline uint64_t mmb_position_of(const mmb_header *header, int64_t value)
{
    return (uint64_t)value - (uint64_t)header->base;
}

static inline int64_t mmb_value_at(const mmb_header *header, uint64_t position)
{
    return (int64_t)((uint64_t)header->base + position);
}

/* Whether a chunk with these bytes has cells set past the end of a bitmap's span. */
bool mmb_overruns_span(const mmb_header *header, uint64_t chunk, const uint8_t *bytes);

/* Why a bitmap cannot have this span, or NULL if it can. */
const char *mmb_span_fault(mmb_key_rule rule, int64_t base, uint64_t span);

#endif
