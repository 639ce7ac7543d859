#include "format/words.h"

#include "core/hash.h"

enum {
    STATE_SEALED = 1,
    STATE_OPEN = 2,
    TAG_BITS = 2,

    /* The low bits of each word that hold its fields. The rest hold its check. */
    STATE_FIELD_BITS = 32,
    COUNT_FIELD_BITS = 44,
    ENTRY_FIELD_BITS = 22,
};

static uint64_t low_bits(uint64_t word, unsigned count)
{
    return word & (((uint64_t)1 << count) - 1);
}

/* The check covers where the word lies in the file, so a misplaced word is invalid. */
static uint64_t checked_word(const mmb_header *header, uint64_t offset, uint64_t fields,
                             unsigned field_bits, uint64_t checksum)
{
    const uint64_t covered[] = {offset, fields, checksum};
    const uint64_t check = XXH3_64bits_withSeed(covered, sizeof covered, header->checksum);
    return check >> field_bits << field_bits | fields;
}

uint64_t mmb_state_encode(const mmb_header *header, mmb_file_state state)
{
    const uint64_t fields = state.chunks << TAG_BITS | (state.sealed ? STATE_SEALED : STATE_OPEN);
    return checked_word(header, MMB_STATE_OFFSET, fields, STATE_FIELD_BITS, 0);
}

bool mmb_state_decode(const mmb_header *header, uint64_t word, mmb_file_state *state)
{
    state->sealed = low_bits(word, TAG_BITS) == STATE_SEALED;
    state->chunks = low_bits(word, STATE_FIELD_BITS) >> TAG_BITS;
    const uint64_t fewest = mmb_is_filter(header->kind) ? header->chunks : 0;
    return word == mmb_state_encode(header, *state) && state->chunks >= fewest &&
           state->chunks <= header->chunks;
}

uint64_t mmb_count_encode(const mmb_header *header, uint64_t count)
{
    return checked_word(header, MMB_STATE_FIELD(count), count, COUNT_FIELD_BITS, 0);
}

bool mmb_count_decode(const mmb_header *header, uint64_t word, uint64_t *count)
{
    *count = low_bits(word, COUNT_FIELD_BITS);
    return word == mmb_count_encode(header, *count) && *count <= header->positions;
}

static uint64_t entry(const mmb_header *header, uint64_t chunk, uint64_t fields, uint64_t checksum)
{
    return checked_word(header, mmb_entry_offset(chunk), fields, ENTRY_FIELD_BITS, checksum);
}

uint64_t mmb_clean_entry(const mmb_header *header, uint64_t chunk, uint64_t count,
                         uint64_t checksum)
{
    return entry(header, chunk, count << TAG_BITS | MMB_TAG_CLEAN, checksum);
}

uint64_t mmb_empty_entry(const mmb_header *header, uint64_t chunk)
{
    return entry(header, chunk, MMB_TAG_EMPTY, 0);
}

uint64_t mmb_dirty_entry(const mmb_header *header, uint64_t chunk)
{
    return entry(header, chunk, MMB_TAG_DIRTY, 0);
}
