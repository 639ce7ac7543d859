/* The rules of a static filter that its checksums do not vouch for. */
#include "kinds/static/static.h"

mmb_status mmb_static_verify(mmb_file *file, mmb_error *err)
{
    const mmb_static_totals totals = mmb_static_totals_of(&file->header);
    MMB_TRY(mmb_verify_digest(file, err));

    uint64_t entry = mmb_load64(file->payload);
    bool is_in_order = entry >> MMB_ATTEMPT_BITS == 0;
    for (uint64_t shard = 1; shard <= totals.shards; shard++) {
        const uint64_t least = (entry >> MMB_ATTEMPT_BITS) + MMB_ROW_BLOCKS;
        entry = mmb_load64(file->payload + shard * sizeof entry);
        is_in_order &= entry >> MMB_ATTEMPT_BITS >= least;
    }
    if (!is_in_order || entry != totals.blocks << MMB_ATTEMPT_BITS)
        return MMB_FAIL_DIRECTORY(file, err);

    const uint64_t directory_end = (totals.shards + 1) * sizeof entry;
    const uint64_t blocks_start = mmb_blocks_start(totals.shards);
    const uint64_t blocks_end = blocks_start + totals.blocks * mmb_width(&file->header);
    if (!mmb_all_zero(file->payload + directory_end, blocks_start - directory_end) ||
        !mmb_all_zero(file->payload + blocks_end, file->header.payload_size - blocks_end))
        return MMB_FAIL_PAYLOAD(file, "the padding of a part is not zero", err);
    return MMB_OK;
}
