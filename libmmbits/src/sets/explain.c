/* One lookup, step by step. */
#include "core/structs.h"
#include "kinds/bloom/probe.h"
#include "kinds/dense/positions.h"
#include "sets/set.h"
#include "simd/cells.h"

#include <mmbits/dissect.h>

_Static_assert(MMB_MAX_KEY_CELLS == MMB_MAX_PROBES * MMB_LANES, "room for every cell of a key");

static void place_in_filter(const mmb_header *header, mmb_explanation *explanation)
{
    for (unsigned round = 0; round < header->probes; round++) {
        const uint64_t word = mmb_probe_word(explanation->hash, header->probe_seeds[round]);
        const uint64_t line = mmb_probe_line(word, header->lines);
        const mmb_probe probe = {.pattern = mmb_probe_pattern(word)};
        for (unsigned lane = 0; lane < MMB_LANES; lane++)
            explanation->cells[explanation->cell_count++].position =
                line * MMB_LINE_POSITIONS + mmb_probe_cell(probe, lane);
    }
}

/* Finds the positions of a key's cells. False if the key is malformed. */
static bool place(const mmb_header *header, mmb_batch key, mmb_explanation *explanation)
{
    if (mmb_is_filter(header->kind)) {
        if (mmb_hash_batch(&header->hasher, key, &explanation->hash) == 0)
            return false;
        place_in_filter(header, explanation);
        return true;
    }

    uint64_t position;
    if (mmb_positions_to_ask(header, key, &position) == 0)
        return false;
    explanation->has_value =
        mmb_parse_value(header->hasher.rule, *key.keys, &explanation->value, NULL) == MMB_OK;
    if (position < header->positions)
        explanation->cells[explanation->cell_count++].position = position;
    return true;
}

static mmb_status read_cell(mmb_file *file, mmb_cell_reading *cell, mmb_error *err)
{
    const mmb_header *header = &file->header;
    const uint64_t bit = cell->position * header->cell_bits;
    bool has_bytes;
    MMB_TRY(mmb_touch(file, cell->position >> header->chunk_shift, &has_bytes, err));
    cell->offset = header->payload_offset + bit / 8;
    cell->bit = bit % 8;
    cell->value = has_bytes ? mmb_cell(file->payload, cell->position, header->cell_bits) : 0;
    return MMB_OK;
}

mmb_status mmb_explain(mmb_set *set, mmb_key key, mmb_explanation *explanation, mmb_error *err)
{
    const mmb_header *header = &set->file.header;
    const mmb_batch batch = mmb_key_batch(&key, 1);
    mmb_explanation ours = {.struct_size = sizeof ours, .cell_bits = header->cell_bits};
    if (!place(header, batch, &ours))
        return mmb_invalid_key(header->hasher.rule, batch, 0, err);

    ours.found = ours.cell_count > 0;
    for (uint32_t i = 0; i < ours.cell_count; i++) {
        MMB_TRY(mmb_conclude(set, read_cell(&set->file, &ours.cells[i], err), err));
        ours.found &= ours.cells[i].value != 0;
    }
    return mmb_export_struct(explanation, &ours, sizeof ours, "mmb_explanation", err);
}
