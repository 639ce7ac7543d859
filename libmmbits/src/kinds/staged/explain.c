/* The cells that decide one key's answer. */
#include "kinds/bloom/bloom.h"
#include "kinds/staged/chain.h"
#include "kinds/staged/staged.h"

static mmb_status explain_in_chain(mmb_file *file, const mmb_chain *chain,
                                   mmb_explanation *explanation, mmb_error *err)
{
    const int64_t now = mmb_time_for(&file->header);
    explanation->cell_count = 0;
    explanation->found = false;
    for (size_t i = 0; i < chain->count && !explanation->found; i++) {
        const mmb_chain_stage *stage = &chain->stages[i];
        if (now >= mmb_expiry_of(&file->header, stage))
            continue;
        mmb_explanation here = *explanation;
        mmb_place_hash(&file->header, mmb_size_of_stage(stage),
                       stage->first_chunk * MMB_CHUNK_BUCKETS, &here);
        MMB_TRY(mmb_read_key_cells(file, &here, err));
        if (here.found || explanation->cell_count == 0)
            *explanation = here;
    }
    return MMB_OK;
}

mmb_status mmb_explain_in_stages(mmb_set *set, mmb_batch key, mmb_explanation *explanation,
                                 mmb_error *err)
{
    const mmb_hasher *hasher = &set->file.header.hasher;
    if (mmb_hash_batch(hasher, key, &explanation->hash) == 0)
        return mmb_invalid_key(hasher->rule, key, 0, err);

    mmb_chain chain;
    do {
        MMB_TRY(mmb_current_chain(set, &chain, err));
        MMB_TRY(explain_in_chain(&set->file, &chain, explanation, err));
    } while (!mmb_epoch_lasts(&set->file, chain.epoch));
    return MMB_OK;
}
