/* The parts of a file that change: the state sector and the chunk table. Each fact is one checked
 * 64-bit word, because a single word cannot tear under a reader or a kill. */
#ifndef MMB_FORMAT_WORDS_H
#define MMB_FORMAT_WORDS_H

#include "format/header.h"

#include <stdatomic.h>

typedef _Atomic uint64_t mmb_word;

typedef struct mmb_state_sector {
    mmb_word state;
    uint8_t gap[56]; /* Readers poll the state, so what writers change has another cache line. */
    mmb_word count;
    mmb_word busy; /* Nonzero while `count` may lag behind the payload. */
    mmb_word boot; /* The boot in which writers opened the file; zero if nothing is unsynced. */
    uint8_t padding[424];
} mmb_state_sector;
_Static_assert(sizeof(mmb_state_sector) == MMB_TABLE_OFFSET - MMB_STATE_OFFSET, "one sector");

/* Where a member lies in the file. */
#define MMB_STATE_FIELD(member) (MMB_STATE_OFFSET + offsetof(mmb_state_sector, member))

typedef struct mmb_file_state {
    bool sealed;
    uint64_t chunks; /* In use. The rest are empty, and lie past the end of the file. */
} mmb_file_state;

uint64_t mmb_state_encode(const mmb_header *header, mmb_file_state state);
bool mmb_state_decode(const mmb_header *header, uint64_t word, mmb_file_state *state);

/* The number of nonzero cells in the whole file. */
uint64_t mmb_count_encode(const mmb_header *header, uint64_t count);
bool mmb_count_decode(const mmb_header *header, uint64_t word, uint64_t *count);

/* No tag is zero, so that a zeroed entry is invalid. */
typedef enum mmb_chunk_tag {
    MMB_TAG_EMPTY = 1,
    MMB_TAG_CLEAN = 2,
    MMB_TAG_DIRTY = 3,
} mmb_chunk_tag;

/* `count` is the chunk's nonzero cells and `checksum` is of its bytes. An entry is valid if it
 * equals the one that these functions give for the chunk. */
uint64_t mmb_clean_entry(const mmb_header *header, uint64_t chunk, uint64_t count,
                         uint64_t checksum);
uint64_t mmb_empty_entry(const mmb_header *header, uint64_t chunk);
uint64_t mmb_dirty_entry(const mmb_header *header, uint64_t chunk);

static inline mmb_chunk_tag mmb_entry_tag(uint64_t entry)
{
    return (mmb_chunk_tag)(entry & 3);
}

static inline uint64_t mmb_entry_count(uint64_t entry)
{
    return entry >> 2 & 0xFFFFF;
}

#endif
