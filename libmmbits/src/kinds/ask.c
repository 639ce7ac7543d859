#include "kinds/ask.h"

#include "simd/cells.h"

mmb_status mmb_ask_blocks(mmb_key_rule rule, mmb_block_query *query, void *context,
                          size_t block_size, mmb_batch batch, mmb_answer *answers, mmb_error *err)
{
    MMB_TRY(mmb_check_batch(rule, batch, err));

    size_t first_invalid = batch.count;
    for (size_t at = 0; at < batch.count;) {
        const mmb_batch block = mmb_batch_slice(batch, at, block_size);
        size_t valid;
        MMB_TRY(query(context, block, answers + at, &valid, err));
        at += valid;
        if (valid < block.count) {
            first_invalid = mmb_min(first_invalid, at);
            answers[at++] = MMB_INVALID;
        }
    }
    return first_invalid < batch.count ? mmb_invalid_key(rule, batch, first_invalid, err) : MMB_OK;
}

static mmb_status ask_one(mmb_set *set, mmb_batch batch, bool *found, mmb_error *err)
{
    mmb_answer answer = MMB_NO;
    const mmb_status status = set->kind->ask(set, batch, &answer, err);
    return mmb_conclude_one(set, status, answer == MMB_YES, found, err);
}

mmb_status mmb_ask_key(mmb_set *set, mmb_key key, bool *found, mmb_error *err)
{
    return ask_one(set, mmb_key_batch(&key, 1), found, err);
}

mmb_status mmb_ask_value(mmb_set *set, int64_t value, bool *found, mmb_error *err)
{
    return ask_one(set, mmb_value_batch(&value, 1), found, err);
}

mmb_status mmb_read_key_cells(mmb_file *file, mmb_explanation *explanation, mmb_error *err)
{
    const mmb_header *header = &file->header;
    explanation->found = explanation->cell_count > 0;
    for (uint32_t i = 0; i < explanation->cell_count; i++) {
        mmb_cell_reading *cell = &explanation->cells[i];
        const uint64_t chunk = cell->position >> header->chunk_shift;
        const uint64_t index = mmb_low_bits(cell->position, header->chunk_shift);
        bool has_bytes;
        MMB_TRY(mmb_touch_page(file, cell->position * header->cell_bits / 8, &has_bytes, err));
        cell->offset = mmb_chunk_offset(header, chunk) + index * header->cell_bits / 8;
        cell->bit = index * header->cell_bits % 8;
        cell->value =
            has_bytes ? mmb_cell(mmb_chunk_bytes(file, chunk), index, header->cell_bits) : 0;
        explanation->found &= cell->value != 0;
    }
    return MMB_OK;
}
