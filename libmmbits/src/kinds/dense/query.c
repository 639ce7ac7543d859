/* Asking a bitmap or tally. */
#include "kinds/bind.h"
#include "kinds/dense/dense.h"
#include "kinds/dense/positions.h"
#include "simd/cells.h"

enum {
    BLOCK = MMB_QUERY_BLOCK,
    STRIDE = MMB_QUERY_STRIDE,
};

/* As an mmb_block_query, but each answer is the value of the key's cell. */
MMB_INLINE mmb_status read_cells(mmb_file *file, unsigned cell_bits, mmb_batch block,
                                 uint8_t *cells, size_t *valid, mmb_error *err)
{
    const mmb_header *header = &file->header;
    const uint8_t *payload = file->payload;
    const uint64_t span = header->positions;

    uint64_t positions[BLOCK];
    size_t count = 0;
    for (size_t done = STRIDE; done == STRIDE; count += done) {
        done =
            mmb_positions_to_ask(header, mmb_batch_slice(block, count, STRIDE), positions + count);
        /* An empty chunk is not mapped, and the CPU would take long to find that out. */
        for (size_t i = count; i < count + done; i++) {
            const uint64_t byte = positions[i] < span ? positions[i] * cell_bits / 8 : 0;
            mmb_fetch_far(payload +
                          mmb_choose(mmb_is_readable(file, byte / MMB_CHUNK_SIZE), byte, 0));
        }
    }

    for (size_t i = 0; i < count; i++) {
        const uint64_t position = positions[i];
        const uint64_t chunk = position / (8 * MMB_CHUNK_SIZE / cell_bits);
        bool has_bytes = false;
        if (position < span && (mmb_is_readable(file, chunk) || !mmb_is_plainly_empty(file, chunk)))
            MMB_TRY(mmb_touch_page(file, position * cell_bits / 8, &has_bytes, err));
        cells[i] = has_bytes ? (uint8_t)mmb_cell(payload, position, cell_bits) : 0;
    }
    *valid = count;
    return MMB_OK;
}

__attribute__((flatten)) static mmb_status read_block(void *context, mmb_batch block,
                                                      uint8_t *cells, size_t *valid, mmb_error *err)
{
    mmb_file *file = context;
    return mmb_is_bitmap(&file->header)
               ? read_cells(file, 1, block, cells, valid, err)
               : read_cells(file, MMB_TALLY_BITS, block, cells, valid, err);
}

static mmb_status ask_tally(void *file, mmb_batch block, mmb_answer *answers, size_t *valid,
                            mmb_error *err)
{
    MMB_TRY(read_block(file, block, answers, valid, err));
    for (size_t i = 0; i < *valid; i++)
        answers[i] = answers[i] > 0;
    return MMB_OK;
}

mmb_status mmb_dense_tally_of(mmb_file *file, mmb_batch batch, uint8_t *tallies, mmb_error *err)
{
    return mmb_ask_blocks(file->header.hasher.rule, read_block, file, BLOCK, batch, tallies, err);
}

mmb_status mmb_dense_ask(mmb_set *set, mmb_batch batch, mmb_answer *answers, mmb_error *err)
{
    const mmb_header *header = &set->file.header;
    return mmb_ask_blocks(header->hasher.rule, mmb_is_bitmap(header) ? read_block : ask_tally,
                          &set->file, BLOCK, batch, answers, err);
}

/* Out of line, so that a chunk that has bytes needs no registers saved. */
__attribute__((noinline, flatten)) static mmb_status has_unread_cell(mmb_set *set, int64_t value,
                                                                     bool *found, mmb_error *err)
{
    const mmb_header *header = &set->file.header;
    const uint64_t position = mmb_position_of(header, value);
    const bool is_absent = position < header->positions
                               ? mmb_is_plainly_empty(&set->file, position >> header->chunk_shift)
                               : mmb_value_fits_rule(header->hasher.rule, value);
    *found = false;
    return is_absent && !mmb_file_is_overwritten(&set->file)
               ? MMB_OK
               : mmb_ask_value(set, value, found, err);
}

/* Whatever is out of the ordinary is left to the general path, which also explains it. */
MMB_INLINE mmb_status has_cell(mmb_set *set, unsigned cell_bits, int64_t value, bool *found,
                               mmb_error *err)
{
    const mmb_header *header = &set->file.header;
    const uint64_t position = mmb_position_of(header, value);
    if (position >= header->positions ||
        !mmb_is_readable(&set->file, position / (8 * MMB_CHUNK_SIZE / cell_bits)))
        return has_unread_cell(set, value, found, err);
    *found = mmb_cell(set->file.payload, position, cell_bits);
    return mmb_file_is_overwritten(&set->file) ? mmb_ask_value(set, value, found, err) : MMB_OK;
}

static mmb_status has_bit(mmb_set *set, int64_t value, bool *found, mmb_error *err)
{
    return has_cell(set, 1, value, found, err);
}

static mmb_status has_tally(mmb_set *set, int64_t value, bool *found, mmb_error *err)
{
    return has_cell(set, MMB_TALLY_BITS, value, found, err);
}

mmb_status mmb_dense_open(mmb_set *set, mmb_error *err)
{
    (void)err;
    mmb_bind_values(set, mmb_is_bitmap(&set->file.header) ? has_bit : has_tally,
                    mmb_parse_unusual_key);
    return MMB_OK;
}
