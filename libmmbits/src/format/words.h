/* The parts of a file that change: the state sector and the chunk table. Each fact is one checked
 * 64-bit word, because a single word cannot tear under a reader or a kill. */
#ifndef MMB_FORMAT_WORDS_H
#define MMB_FORMAT_WORDS_H

#include "core/hash.h"
#include "format/header.h"

#include <stdatomic.h>

typedef _Atomic uint64_t mmb_word;

static inline uint64_t mmb_low_bits(uint64_t word, unsigned count)
{
    return word & (((uint64_t)1 << count) - 1);
}

/* The check covers where the word lies in the file, so a misplaced word is invalid. */
static inline uint64_t mmb_checked_word(const mmb_header *header, uint64_t offset, uint64_t fields,
                                        unsigned field_bits, uint64_t checksum)
{
    const uint64_t covered[] = {offset, fields, checksum};
    const uint64_t check = XXH3_64bits_withSeed(covered, sizeof covered, header->checksum);
    return check >> field_bits << field_bits | fields;
}

#define MMB_STRIPES 6U

/* One of the locks that writers change cells under, in a cache line of its own. */
typedef struct mmb_stripe {
    _Atomic uint32_t lock;
    uint8_t gap[4];
    mmb_word sequence; /* Counts the holds. */
    mmb_word delta;    /* Its holders' part of the running count: see core/delta.h. */
    mmb_word room;     /* Its share of the cells that a filter may still set. */
    uint8_t padding[32];
} mmb_stripe;

/* How far the running count can be trusted. Any other value means not at all. */
typedef enum mmb_staleness {
    MMB_COUNT_EXACT = 0,
    MMB_COUNT_UNKNOWN = 1,
    MMB_COUNT_LOWER_BOUND = 2,
} mmb_staleness;

/* All but `state` and `count` are zero in a sealed file. format-spec/sharing.md explains them. */
typedef struct mmb_state_sector {
    mmb_word state;
    mmb_word session;
    mmb_word extent;
    mmb_word last_join;
    mmb_word limit;
    uint8_t gap[24];
    mmb_word count;
    mmb_word stale; /* An mmb_staleness. */
    mmb_word origin;
    uint8_t padding[40];
    mmb_stripe stripes[MMB_STRIPES];
} mmb_state_sector;
_Static_assert(sizeof(mmb_state_sector) == MMB_TABLE_OFFSET - MMB_STATE_OFFSET, "one sector");

/* Where a member lies in the file. */
#define MMB_STATE_FIELD(member) (MMB_STATE_OFFSET + offsetof(mmb_state_sector, member))

/* The end of an open file repeats each stripe's sequence. A copy reads it last, so the two differ
 * if anything changed while the copy was made. */
typedef struct mmb_trailer {
    struct {
        mmb_word echo;
        mmb_word falling; /* In the first only: `session`, once cells may be lowered. */
        mmb_word cleared; /* In the first only: its echo when chunks were last cleared. */
        uint8_t padding[40];
    } stripes[MMB_STRIPES];
} mmb_trailer;

static inline uint64_t mmb_open_file_length(const mmb_header *header, uint64_t extent)
{
    return mmb_file_length(header, extent) + sizeof(mmb_trailer);
}

static inline mmb_staleness mmb_staleness_of(const mmb_state_sector *sector)
{
    const uint64_t stale = sector->stale;
    return stale <= MMB_COUNT_LOWER_BOUND ? (mmb_staleness)stale : MMB_COUNT_UNKNOWN;
}

/* Whether `cells` nonzero cells contradict a running count that is this stale. */
static inline bool mmb_is_miscount(mmb_staleness staleness, uint64_t count, uint64_t cells)
{
    return (staleness == MMB_COUNT_EXACT && cells != count) ||
           (staleness == MMB_COUNT_LOWER_BOUND && cells < count);
}

typedef enum mmb_state_tag {
    MMB_STATE_SEALED = 1,
    MMB_STATE_OPEN_0_1 = 2, /* By mmbits 0.1, whose writers know no stripes. */
    MMB_STATE_OPEN = 3,
} mmb_state_tag;

typedef struct mmb_file_state {
    mmb_state_tag tag;
    uint64_t chunks; /* In use. The rest are empty. */
    bool falling;    /* Cells may have been lowered since the last seal, so no floor holds. */
} mmb_file_state;

static inline bool mmb_is_sealed(mmb_file_state state)
{
    return state.tag == MMB_STATE_SEALED;
}

/* Without checking the word. */
static inline uint64_t mmb_chunks_of_state(uint64_t word)
{
    return (word & INT32_MAX) >> 2;
}

uint64_t mmb_state_encode(const mmb_header *header, mmb_file_state state);
bool mmb_state_decode(const mmb_header *header, uint64_t word, mmb_file_state *state);

/* The chunks that an open file has the length and the entries for. Its trailer follows them. */
uint64_t mmb_extent_encode(const mmb_header *header, uint64_t chunks);
bool mmb_extent_decode(const mmb_header *header, uint64_t word, uint64_t *chunks);

/* The number of nonzero cells in the whole file. */
uint64_t mmb_count_encode(const mmb_header *header, uint64_t count);
bool mmb_count_decode(const mmb_header *header, uint64_t word, uint64_t *count);

/* Writes all that comes before the table of a sealed file: its header and its state sector. */
void mmb_front_encode(const mmb_header *header, uint64_t chunks, uint64_t count,
                      uint8_t front[MMB_TABLE_OFFSET]);

/* In a file with a directory, the most that its running count may reach in this epoch. */
uint64_t mmb_limit_encode(const mmb_header *header, uint64_t limit);
bool mmb_limit_decode(const mmb_header *header, uint64_t word, uint64_t *limit);

/* The count word and the stripes' deltas together. False if any of them is damaged. */
bool mmb_running_count(const mmb_header *header, const mmb_state_sector *sector, uint64_t *count);

/* Whether the bytes that no field has are zero, and in a sealed file those of the session too. */
bool mmb_sector_is_tidy(const mmb_state_sector *sector, bool sealed);

/* No tag is zero, so that a zeroed entry is invalid. */
typedef enum mmb_chunk_tag {
    MMB_TAG_EMPTY = 1,
    MMB_TAG_CLEAN = 2,
    MMB_TAG_DIRTY = 3,
} mmb_chunk_tag;

#define MMB_ENTRY_FIELD_BITS 22

static inline uint64_t mmb_make_entry(const mmb_header *header, uint64_t chunk, uint64_t fields,
                                      uint64_t checksum)
{
    return mmb_checked_word(header, mmb_entry_offset(header, chunk), fields, MMB_ENTRY_FIELD_BITS,
                            checksum);
}

/* `count` is the chunk's nonzero cells and `checksum` is of its bytes. An entry is valid if it
 * equals the one that these functions give for the chunk. */
uint64_t mmb_clean_entry(const mmb_header *header, uint64_t chunk, uint64_t count,
                         uint64_t checksum);
uint64_t mmb_dirty_entry(const mmb_header *header, uint64_t chunk, uint64_t floor);

/* Each query of an empty chunk makes this anew. */
static inline uint64_t mmb_empty_entry(const mmb_header *header, uint64_t chunk)
{
    return mmb_make_entry(header, chunk, MMB_TAG_EMPTY, 0);
}

/* As the floor of a dirty entry: a writer has found cells missing. No chunk has this many. */
#define MMB_CELLS_MISSING 0xFFFFFU

/* The same: the chunk is about to be cleared. It has no floor, and no sync can give it one. */
#define MMB_DISCARDED 0xFFFFEU

static inline mmb_chunk_tag mmb_entry_tag(uint64_t entry)
{
    return (mmb_chunk_tag)(entry & 3);
}

static inline uint64_t mmb_entry_count(uint64_t entry)
{
    return entry >> 2 & 0xFFFFF;
}

static inline bool mmb_is_dirty_entry(const mmb_header *header, uint64_t chunk, uint64_t entry)
{
    return mmb_entry_tag(entry) == MMB_TAG_DIRTY &&
           entry == mmb_dirty_entry(header, chunk, mmb_entry_count(entry));
}

/* The fewest nonzero cells that the chunk of this entry can have in an open file. */
static inline uint64_t mmb_entry_floor(uint64_t entry, mmb_file_state state)
{
    const uint64_t count = mmb_entry_count(entry);
    if (count == MMB_DISCARDED && mmb_entry_tag(entry) == MMB_TAG_DIRTY)
        return 0;
    return state.falling && count != MMB_CELLS_MISSING ? 0 : count;
}

/* Whether a writer's changes can have left this many nonzero cells in a chunk that no longer
 * matches its clean or empty entry. A counter can rise and leave their number as it was. */
static inline bool mmb_could_have_changed_to(const mmb_header *header, uint64_t entry,
                                             mmb_file_state state, uint64_t cells)
{
    return cells >= mmb_entry_floor(entry, state) + (header->cell_bits == 1 && !state.falling);
}

#endif
