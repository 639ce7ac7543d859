/* Asking a filter. */
#include "kinds/bloom/query.h"

#include "kinds/bloom/bloom.h"
#include "simd/cells.h"

enum {
    BLOCK = MMB_QUERY_BLOCK,
    STRIDE = MMB_QUERY_STRIDE,
};

/* The state of an open Bloom filter, for once all its chunks have been checked. */
struct checked {
    mmb_bloom bloom;
    const char *path;
};

static mmb_status fail_overwritten(const mmb_bloom *bloom, bool *found, mmb_error *err)
{
    *found = false;
    return mmb_fail_overwritten(((const struct checked *)bloom)->path, err);
}

mmb_status mmb_filter_open(mmb_set *set, mmb_error *err)
{
    const mmb_file *file = &set->file;
    const mmb_header *header = &file->header;
    (void)err;
    _Static_assert(sizeof(struct checked) <= sizeof set->state, "it fits the handle");
    *(struct checked *)set->state =
        (struct checked){{file->payload, mmb_buckets(header), mmb_probe_seed(header, 0),
                          header->hasher, file->mapping.guard, fail_overwritten},
                         file->path};
    set->direct = file->kernels->probe_key;
    return MMB_OK;
}

static mmb_status test_probes(mmb_file *file, mmb_probe *probes, size_t count, uint8_t *hits,
                              mmb_error *err)
{
    static _Alignas(64) uint8_t empty_bucket[64 * MMB_COUNTER_BITS];
    for (size_t i = !file || mmb_all_readable(file) ? count : 0; i < count; i++) {
        bool has_bytes;
        MMB_TRY(
            mmb_touch_page(file, (uint64_t)(probes[i].bucket - file->payload), &has_bytes, err));
        if (!has_bytes)
            probes[i].bucket = empty_bucket;
    }
    if (file && mmb_has_counters(&file->header))
        mmb_test_counters(probes, count, hits);
    else
        (file ? file->kernels : mmb_best_kernels())->test_probes(probes, count, hits);
    return MMB_OK;
}

/* Most non-members fail their first probe, so each later one is made only for the keys left. */
mmb_status mmb_probe_candidates(const mmb_header *header, uint8_t *payload, mmb_file *file,
                                unsigned first_round, uint64_t *hashes, size_t count,
                                mmb_answer *answers, mmb_error *err)
{
    uint16_t places[BLOCK];
    for (unsigned round = first_round; round < mmb_probes(header); round++) {
        size_t left = 0;
        for (size_t i = 0; i < count; i++) {
            const uint16_t place = round == first_round ? (uint16_t)i : places[i];
            places[left] = place;
            hashes[left] = hashes[i];
            left += answers[place] != MMB_NO;
        }
        count = left;

        mmb_probe probes[BLOCK];
        uint8_t hits[BLOCK];
        mmb_locate(header, payload, round, hashes, count, probes, 1);
        MMB_TRY(test_probes(file, probes, count, hits, err));
        for (size_t i = 0; i < count; i++)
            answers[places[i]] = hits[i];
    }
    return MMB_OK;
}

static mmb_status ask_block(void *context, mmb_batch block, mmb_answer *answers, size_t *valid,
                            mmb_error *err)
{
    mmb_file *file = context;
    const mmb_header *header = &file->header;
    uint64_t hashes[BLOCK];
    mmb_probe probes[BLOCK];
    size_t count = 0;
    for (size_t done = STRIDE; done == STRIDE; count += done) {
        done =
            mmb_hash_batch(&header->hasher, mmb_batch_slice(block, count, STRIDE), hashes + count);
        mmb_locate(header, file->payload, 0, hashes + count, done, probes + count, 1);
    }

    *valid = count;
    MMB_TRY(test_probes(file, probes, count, answers, err));
    return mmb_probe_candidates(header, file->payload, file, 1, hashes, count, answers, err);
}

static mmb_status ask_checked_block(void *context, mmb_batch block, mmb_answer *answers,
                                    size_t *valid, mmb_error *err)
{
    mmb_set *set = context;
    mmb_file *file = &set->file;
    uint64_t hashes[MMB_KERNEL_BATCH];
    *valid = file->kernels->probe_keys((const mmb_bloom *)set->state, block, hashes, answers);
    for (size_t at = 0; at < *valid; at += BLOCK)
        MMB_TRY(mmb_probe_candidates(&file->header, file->payload, file, 1, hashes + at,
                                     mmb_min(BLOCK, *valid - at), answers + at, err));
    return MMB_OK;
}

mmb_status mmb_filter_ask(mmb_set *set, mmb_batch batch, mmb_answer *answers, mmb_error *err)
{
    mmb_file *file = &set->file;
    const mmb_header *header = &file->header;
    const mmb_key_rule rule = header->hasher.rule;
    if (mmb_has_counters(header) || mmb_buckets(header) > UINT32_MAX || !mmb_all_readable(file) ||
        !mmb_hashes_directly(&header->hasher, batch))
        return mmb_ask_blocks(rule, ask_block, file, BLOCK, batch, answers, err);

    if (batch.keys && mmb_probes(header) == 1 && header->hasher.seed == 0)
        mmb_allow_direct(set);
    return mmb_ask_blocks(rule, ask_checked_block, set, MMB_KERNEL_BATCH, batch, answers, err);
}
