/* Asking a bitmap or tally. */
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
        for (size_t i = count; i < count + done; i++)
            mmb_fetch_far(payload + (positions[i] < span ? positions[i] * cell_bits / 8 : 0));
    }

    for (size_t i = 0; i < count; i++) {
        const uint64_t position = positions[i];
        bool has_bytes = false;
        if (position < span)
            MMB_TRY(mmb_touch_page(file, position * cell_bits / 8, &has_bytes, err));
        cells[i] = has_bytes ? (uint8_t)mmb_cell(payload, position, cell_bits) : 0;
    }
    *valid = count;
    return MMB_OK;
}

static mmb_status read_block(void *context, mmb_batch block, uint8_t *cells, size_t *valid,
                             mmb_error *err)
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

/* Whatever is out of the ordinary is left to the general path, which also explains it. */
static mmb_status has_bit(mmb_set *set, int64_t value, bool *found, mmb_error *err)
{
    const mmb_header *header = &set->file.header;
    const uint64_t position = mmb_position_of(header, value);
    if (position >= header->positions ||
        !mmb_is_readable(&set->file, position >> header->chunk_shift))
        return mmb_ask_value(set, value, found, err);
    *found = mmb_cell(set->file.payload, position, 1);
    return mmb_file_is_overwritten(&set->file) ? mmb_ask_value(set, value, found, err) : MMB_OK;
}

mmb_status mmb_bitmap_open(mmb_set *set, mmb_error *err)
{
    (void)err;
    set->has_int = has_bit;
    return MMB_OK;
}
