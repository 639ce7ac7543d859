#include "kinds/exact/index.h"

mmb_status mmb_index_add(mmb_index_writer *index, uint64_t key, mmb_error *err)
{
    uint64_t place = index->blocks++;
    for (unsigned level = 0; level < MMB_MAX_LEVELS; level++, place /= MMB_NODE_KEYS) {
        MMB_TRY(mmb_spool_write(&index->levels[level], &key, sizeof key, err));
        if (place % MMB_NODE_KEYS != 0)
            break;
    }
    return MMB_OK;
}

mmb_status mmb_index_finish(mmb_index_writer *index, mmb_error *err)
{
    const uint64_t padding = UINT64_MAX;
    for (unsigned level = 0; index->blocks > 0 && level <= mmb_top_level(index->blocks); level++)
        while (mmb_spool_size(&index->levels[level]) % MMB_NODE_SIZE != 0)
            MMB_TRY(mmb_spool_write(&index->levels[level], &padding, sizeof padding, err));
    return MMB_OK;
}

mmb_status mmb_verify_index(const mmb_exact *exact, mmb_exact_part part, uint64_t blocks,
                            mmb_error *err)
{
    for (unsigned level = 0; blocks > 0 && level <= mmb_top_level(blocks); level++) {
        const uint64_t first = mmb_level_start(blocks, level) / sizeof(uint64_t);
        for (uint64_t i = 0; i < mmb_level_size(blocks, level) / sizeof(uint64_t); i++) {
            uint64_t key;
            uint64_t expected = UINT64_MAX;
            MMB_TRY(mmb_read_word(exact, part, first + i, &key, err));
            if (i < mmb_level_keys(blocks, level))
                MMB_TRY(mmb_read_index_key(exact, part, blocks, i << 3 * level, &expected, err));
            if (key != expected)
                return MMB_FAIL_INVALID(exact, "the levels of an index disagree", err);
        }
    }
    return MMB_OK;
}
