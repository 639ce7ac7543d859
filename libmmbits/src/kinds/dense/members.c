/* Listing the members of a bitmap or tally. */
#include "kinds/dense/dense.h"
#include "kinds/dense/positions.h"
#include "simd/cells.h"

enum {
    WORD_BITS = 64
};

/* Walks the 64-bit words of a run that have members, and never touches an empty chunk. Places are
 * counted in bits of the payload, and a member is marked by the lowest bit of its cell. */
struct walk {
    mmb_file *file;
    unsigned cell_bits;
    unsigned least; /* The cell values that count as members. */
    unsigned most;
    uint64_t next; /* The first bit not yet seen. */
    uint64_t end;

    /* The word in hand, which starts at bit `origin`. It has no members only at the end. */
    uint64_t members;
    uint64_t origin;
};

static uint64_t chunk_of(uint64_t bit)
{
    return bit / 8 / MMB_CHUNK_SIZE;
}

static uint64_t members_of_word(const struct walk *walk, uint64_t word)
{
    if (walk->least == 1 && walk->most == mmb_cell_most(walk->cell_bits))
        return mmb_nonzero_cells(word, walk->cell_bits);
    uint64_t members = 0;
    for (unsigned value = walk->least; value <= walk->most; value++)
        members |= mmb_cells_equal_to(word, value, walk->cell_bits);
    return members;
}

/* Takes the word that holds walk->next, less what lies outside the run. */
MMB_INLINE void take_word(struct walk *walk)
{
    walk->origin = walk->next - walk->next % WORD_BITS;
    const uint64_t word = mmb_load64(walk->file->payload + walk->origin / 8);
    if (word != 0) {
        walk->members = members_of_word(walk, word) & UINT64_MAX << walk->next % WORD_BITS;
        if (walk->end - walk->origin < WORD_BITS)
            walk->members &= ~(UINT64_MAX << (walk->end - walk->origin));
    }
    walk->next = walk->origin + WORD_BITS;
}

static mmb_status advance(struct walk *walk, mmb_error *err)
{
    walk->members = 0;
    while (walk->members == 0 && walk->next < walk->end) {
        bool has_bytes;
        uint64_t stretch_end;
        MMB_TRY(mmb_touch_stretch(walk->file, walk->next / 8, &has_bytes, &stretch_end, err));
        const uint64_t stop = mmb_min(stretch_end * 8, walk->end);
        if (!has_bytes)
            walk->next = stop;
        while (walk->members == 0 && walk->next < stop)
            take_word(walk);
    }
    return MMB_OK;
}

/* Over the positions from `first` up to `end`. */
static mmb_status walk_positions(mmb_file *file, uint64_t first, uint64_t end, unsigned least,
                                 unsigned most, struct walk *walk, mmb_error *err)
{
    const mmb_header *header = &file->header;
    const unsigned bits = header->cell_bits;
    mmb_file_state state;
    MMB_TRY(mmb_file_read_state(file, &state, err));
    *walk = (struct walk){.file = file,
                          .cell_bits = bits,
                          .least = (unsigned)mmb_max(least, 1),
                          .most = (unsigned)mmb_min(most, mmb_cell_most(bits)),
                          .next = first * bits,
                          .end = mmb_min(end, state.chunks << header->chunk_shift) * bits};
    return advance(walk, err);
}

static mmb_status start_walk(mmb_file *file, mmb_range range, unsigned least, unsigned most,
                             struct walk *walk, mmb_error *err)
{
    mmb_run run;
    const bool any = mmb_clip_range(&file->header, range, &run);
    return walk_positions(file, any ? run.first : 0, any ? run.last + 1 : 0, least, most, walk,
                          err);
}

static int64_t value_at_bit(const struct walk *walk, uint64_t bit)
{
    return mmb_value_at(&walk->file->header, bit >> mmb_log2(walk->cell_bits));
}

static uint64_t lowest_member(const struct walk *walk)
{
    return walk->origin + (uint64_t)__builtin_ctzll(walk->members);
}

static mmb_status count_range(mmb_file *file, mmb_range range, uint64_t *count, mmb_error *err)
{
    mmb_run run;
    *count = 0;
    return mmb_clip_range(&file->header, range, &run) ? mmb_count_positions(file, run, count, err)
                                                      : MMB_OK;
}

static mmb_status find_bounds(mmb_file *file, mmb_range *bounds, mmb_error *err)
{
    struct walk walk;
    MMB_TRY(start_walk(file, (mmb_range)MMB_ALL_VALUES, 1, MMB_TALLY_MORE, &walk, err));
    if (!walk.members)
        return MMB_OK;
    bounds->low = bounds->high = value_at_bit(&walk, lowest_member(&walk));

    /* The largest is in the last chunk that has any. */
    const unsigned shift = file->header.chunk_shift;
    const uint64_t end = walk.end / walk.cell_bits;
    const uint64_t first_chunk = chunk_of(walk.origin);
    walk.members = 0;
    for (uint64_t chunk = ((end - 1) >> shift) + 1; !walk.members && chunk-- > first_chunk;)
        MMB_TRY(walk_positions(file, chunk << shift, mmb_min((chunk + 1) << shift, end), 1,
                               MMB_TALLY_MORE, &walk, err));
    while (walk.members) {
        bounds->high = value_at_bit(&walk, walk.origin + mmb_log2(walk.members));
        MMB_TRY(advance(&walk, err));
    }
    return MMB_OK;
}

/* Leaves in *remaining the members that a listing has not reached. */
static void suspend(const struct walk *walk, mmb_range *remaining)
{
    if (walk->members == 0)
        *remaining = (mmb_range){1, 0};
    else
        remaining->low = value_at_bit(walk, lowest_member(walk));
}

static mmb_status list_by_tally(mmb_file *file, unsigned least, unsigned most, mmb_range *remaining,
                                int64_t *values, size_t capacity, size_t *count, mmb_error *err)
{
    struct walk walk;
    size_t stored = 0;
    MMB_TRY(start_walk(file, *remaining, least, most, &walk, err));
    while (walk.members && stored < capacity) {
        values[stored++] = value_at_bit(&walk, lowest_member(&walk));
        walk.members &= walk.members - 1;
        if (walk.members == 0)
            MMB_TRY(advance(&walk, err));
    }
    suspend(&walk, remaining);
    *count = stored;
    return MMB_OK;
}

/* Removes the lowest run of members from the walk, following it from word to word. */
static mmb_status take_run(struct walk *walk, mmb_range *range, mmb_error *err)
{
    range->low = value_at_bit(walk, lowest_member(walk));
    uint64_t end;
    do {
        /* With every bit of the members' cells set, adding the lowest carries through the run. */
        const uint64_t solid = walk->members * mmb_cell_most(walk->cell_bits);
        const uint64_t carried = solid + (solid & (0 - solid));
        end = walk->origin + (uint64_t)(carried ? __builtin_ctzll(carried) : WORD_BITS);
        walk->members &= carried;
        if (walk->members == 0)
            MMB_TRY(advance(walk, err));
    } while (walk->members && lowest_member(walk) == end);
    range->high = value_at_bit(walk, end - 1);
    return MMB_OK;
}

static mmb_status list_ranges(mmb_file *file, mmb_range *remaining, mmb_range *ranges,
                              size_t capacity, size_t *count, mmb_error *err)
{
    struct walk walk;
    MMB_TRY(start_walk(file, *remaining, 1, MMB_TALLY_MORE, &walk, err));
    for (*count = 0; walk.members && *count < capacity; ++*count)
        MMB_TRY(take_run(&walk, &ranges[*count], err));
    suspend(&walk, remaining);
    return MMB_OK;
}

const mmb_list_operations mmb_dense_list = {count_range, find_bounds,        list_by_tally,
                                            list_ranges, mmb_dense_tally_of, mmb_dense_open_cursor};
