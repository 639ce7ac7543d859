/* How full each stage is. */
#include "kinds/staged/chain.h"
#include "kinds/staged/staged.h"

#include <math.h>

/* A clean entry's count can be checked only with its chunk, but damage to it shows in their sum. */
static mmb_status check_counts(const mmb_file *file, mmb_error *err)
{
    mmb_file_state state;
    uint64_t least;
    uint64_t most;
    uint64_t total;
    MMB_TRY(mmb_file_read_state(file, &state, err));
    MMB_TRY(mmb_read_count(file, &least, err));
    MMB_TRY(mmb_count_chunks(file, MMB_ALL_CHUNKS, false, &total, err));
    MMB_TRY(mmb_read_count(file, &most, err));

    /* A writer may have come meanwhile, so only a chunk that fails is damage. */
    for (uint64_t chunk = 0; (total < least || total > most) && chunk < state.chunks; chunk++) {
        mmb_verdict verdict;
        MMB_TRY(mmb_examine(file, mmb_look_at_chunk, chunk, &verdict, err));
        if (mmb_is_damage(verdict))
            return mmb_chunk_error(file, chunk, verdict, err);
    }
    return MMB_OK;
}

static mmb_stage describe_stage(const mmb_header *header, const mmb_chain_stage *stage,
                                uint64_t cells, int64_t now)
{
    const uint64_t bits = stage->buckets * MMB_BUCKET_POSITIONS;
    return (mmb_stage){
        .struct_size = sizeof(mmb_stage),
        .hash_count = (uint32_t)mmb_key_bits(stage),
        .offset = mmb_chunk_offset(header, stage->first_chunk),
        .bits = bits,
        .bits_set = mmb_min(cells, bits),
        .capacity = stage->capacity,
        .count = mmb_keys_of_fill(mmb_size_of_stage(stage), cells),
        .target_fpr = stage->fpr,
        .current_fpr = mmb_rate_of_fill(mmb_size_of_stage(stage), cells),
        .start_milliseconds = stage->start,
        .expiry_milliseconds = mmb_expiry_of(header, stage),
        .expired = now >= mmb_expiry_of(header, stage),
        .serial = stage->serial,
        .first_position = stage->first_chunk << header->chunk_shift,
    };
}

static void sum_stages(const mmb_header *header, const mmb_stage *stages, size_t count,
                       mmb_info *info)
{
    unsigned most_probes = 0;
    for (const mmb_stage *stage = stages; stage < stages + count; stage++) {
        if (stage->expired)
            continue;
        info->hash_count = stage->hash_count;
        info->bits += stage->bits;
        info->bits_set += stage->bits_set;
        info->count += stage->count;
        info->current_fpr = fmin(info->current_fpr + stage->current_fpr, 1);
        most_probes = (unsigned)mmb_max(most_probes, stage->hash_count / MMB_LANES);
    }
    info->count_by_fill = info->count;
    info->count_limit = mmb_hashable_keys(mmb_target_fpr(header));
    info->seeds[info->seed_count++] = header->hasher.seed;
    for (unsigned round = 0; round < most_probes; round++)
        info->seeds[info->seed_count++] = mmb_probe_seed(header, round);
}

mmb_status mmb_survey_stages(const mmb_file *file, mmb_stage *stages, size_t *count, mmb_info *info,
                             mmb_error *err)
{
    /* A locked file has no descriptor, and each of its chunks is checked when it is copied. */
    if (file->fd >= 0 || file->is_embedded)
        MMB_TRY(check_counts(file, err));

    mmb_chain chain;
    do {
        MMB_TRY(mmb_read_chain(file, &chain, err));
        const int64_t now = mmb_real_time();
        for (size_t i = 0; i < chain.count; i++) {
            const mmb_chain_stage *stage = &chain.stages[chain.count - 1 - i];
            uint64_t cells;
            MMB_TRY(mmb_count_chunks(file, mmb_chunks_of(stage), false, &cells, err));
            stages[i] = describe_stage(&file->header, stage, cells, now);
        }
    } while (!mmb_epoch_lasts(file, chain.epoch));

    *count = chain.count;
    *info = (mmb_info){0};
    sum_stages(&file->header, stages, chain.count, info);
    return MMB_OK;
}
