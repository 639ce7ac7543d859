#include "format/words.h"

#include "core/delta.h"

enum {
    TAG_BITS = 2,
    FALLING_BIT = 31,

    /* The low bits of each word that hold its fields. The rest hold its check. */
    STATE_FIELD_BITS = 32,
    EXTENT_FIELD_BITS = 32,
    COUNT_FIELD_BITS = 44,
};

uint64_t mmb_state_encode(const mmb_header *header, mmb_file_state state)
{
    const uint64_t falling = state.falling && state.tag == MMB_STATE_OPEN;
    const uint64_t fields = falling << FALLING_BIT | state.chunks << TAG_BITS | state.tag;
    return mmb_checked_word(header, MMB_STATE_OFFSET, fields, STATE_FIELD_BITS, 0);
}

bool mmb_state_decode(const mmb_header *header, uint64_t word, mmb_file_state *state)
{
    state->tag = (mmb_state_tag)mmb_low_bits(word, TAG_BITS);
    state->chunks = mmb_chunks_of_state(word);
    state->falling = word >> FALLING_BIT & 1 || state->tag == MMB_STATE_OPEN_0_1;
    return state->tag != 0 && word == mmb_state_encode(header, *state) &&
           state->chunks >= header->fewest_chunks && state->chunks <= header->chunks;
}

uint64_t mmb_extent_encode(const mmb_header *header, uint64_t chunks)
{
    return mmb_checked_word(header, MMB_STATE_FIELD(extent), chunks, EXTENT_FIELD_BITS, 0);
}

bool mmb_extent_decode(const mmb_header *header, uint64_t word, uint64_t *chunks)
{
    *chunks = mmb_low_bits(word, EXTENT_FIELD_BITS);
    return word == mmb_extent_encode(header, *chunks) && *chunks <= header->chunks;
}

uint64_t mmb_count_encode(const mmb_header *header, uint64_t count)
{
    return mmb_checked_word(header, MMB_STATE_FIELD(count), count, COUNT_FIELD_BITS, 0);
}

bool mmb_count_decode(const mmb_header *header, uint64_t word, uint64_t *count)
{
    *count = mmb_low_bits(word, COUNT_FIELD_BITS);
    return word == mmb_count_encode(header, *count) && *count <= header->positions;
}

void mmb_front_encode(const mmb_header *header, uint64_t chunks, uint64_t count,
                      uint8_t front[MMB_TABLE_OFFSET])
{
    const mmb_state_sector sector = {
        .state = mmb_state_encode(header, (mmb_file_state){MMB_STATE_SEALED, chunks, false}),
        .count = mmb_count_encode(header, count)};
    memcpy(front, header->bytes, MMB_HEADER_SIZE);
    memcpy(front + MMB_STATE_OFFSET, &sector, sizeof sector);
}

uint64_t mmb_limit_encode(const mmb_header *header, uint64_t limit)
{
    return mmb_checked_word(header, MMB_STATE_FIELD(limit), mmb_min(limit, header->positions),
                            COUNT_FIELD_BITS, 0);
}

bool mmb_limit_decode(const mmb_header *header, uint64_t word, uint64_t *limit)
{
    *limit = mmb_low_bits(word, COUNT_FIELD_BITS);
    return word != 0 && word == mmb_limit_encode(header, *limit);
}

bool mmb_running_count(const mmb_header *header, const mmb_state_sector *sector, uint64_t *count)
{
    if (!mmb_count_decode(header, atomic_load(&sector->count), count))
        return false;
    uint64_t deltas = 0;
    for (unsigned i = 0; i < MMB_STRIPES; i++)
        deltas += atomic_load(&sector->stripes[i].delta);
    const int64_t change = mmb_cells_of_delta(deltas);
    const int64_t limit = (int64_t)1 << COUNT_FIELD_BITS;
    if (change < -limit || change > limit)
        return false;

    /* A reader can miss an add under one stripe, and see its removal under the next. */
    const int64_t sum = (int64_t)*count + change;
    *count = sum < 0 ? 0 : mmb_min((uint64_t)sum, header->positions);
    return true;
}

bool mmb_sector_is_tidy(const mmb_state_sector *sector, bool sealed)
{
    bool tidy = mmb_all_zero(sector->gap, sizeof sector->gap) &&
                mmb_all_zero(sector->padding, sizeof sector->padding);
    uint64_t fields = sector->session | sector->extent | sector->last_join | sector->limit |
                      sector->stale | sector->origin;
    for (const mmb_stripe *each = sector->stripes; each < sector->stripes + MMB_STRIPES; each++) {
        tidy = tidy && mmb_all_zero(each->gap, sizeof each->gap) &&
               mmb_all_zero(each->padding, sizeof each->padding);
        fields |= each->lock | each->sequence | each->delta | each->room;
    }
    return tidy && !(sealed && fields);
}

uint64_t mmb_clean_entry(const mmb_header *header, uint64_t chunk, uint64_t count,
                         uint64_t checksum)
{
    return mmb_make_entry(header, chunk, count << TAG_BITS | MMB_TAG_CLEAN, checksum);
}

uint64_t mmb_dirty_entry(const mmb_header *header, uint64_t chunk, uint64_t floor)
{
    return mmb_make_entry(header, chunk, floor << TAG_BITS | MMB_TAG_DIRTY, 0);
}
