/* Asking a filter. */
#include "kinds/bloom/query.h"

#include "kinds/bind.h"
#include "kinds/bloom/bloom.h"
#include "simd/cells.h"

enum {
    BLOCK = MMB_QUERY_BLOCK,
    STRIDE = MMB_QUERY_STRIDE,
};

static const mmb_checked_bloom *checked_bloom_of(const mmb_set *set)
{
    _Static_assert(sizeof(mmb_checked_bloom) <= sizeof set->direct.state, "it fits the handle");
    return (const mmb_checked_bloom *)set->direct.state;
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
    (void)err;
    const mmb_set *set = context;
    const mmb_header *header = &set->file.header;
    const mmb_kernels *kernels = set->file.kernels;
    mmb_bloom bloom = checked_bloom_of(set)->first;
    uint64_t hashes[MMB_KERNEL_BATCH];
    *valid = kernels->probe_keys(&bloom, &header->hasher, block, hashes, answers);
    if (mmb_probes(header) == 1)
        return MMB_OK;

    /* Nearly all that pass the first probe are members, and so pass the others too. */
    uint16_t places[MMB_KERNEL_BATCH];
    size_t count = 0;
    for (size_t i = 0; i < *valid; i++) {
        places[count] = (uint16_t)i;
        hashes[count] = hashes[i];
        count += answers[i];
    }
    for (unsigned round = 1; round < mmb_probes(header); round++) {
        uint8_t hits[MMB_KERNEL_BATCH];
        bloom.probe_seed = mmb_probe_seed(header, round);
        kernels->probe_hashes(&bloom, hashes, count, hits);
        const uint8_t *end = hits + count;
        for (const uint8_t *miss = hits; (miss = memchr(miss, 0, (size_t)(end - miss))); miss++)
            answers[places[miss - hits]] = MMB_NO;
    }
    return MMB_OK;
}

mmb_status mmb_filter_ask(mmb_set *set, mmb_batch batch, mmb_answer *answers, mmb_error *err)
{
    mmb_file *file = &set->file;
    const mmb_header *header = &file->header;
    const mmb_key_rule rule = header->hasher.rule;
    if (mmb_has_counters(header) || mmb_buckets(header) > UINT32_MAX || !mmb_all_readable(file))
        return mmb_ask_blocks(rule, ask_block, file, BLOCK, batch, answers, err);
    return mmb_ask_blocks(rule, ask_checked_block, set, MMB_KERNEL_BATCH, batch, answers, err);
}

/* A probe that fails spares the later ones their first touches. */
static mmb_status has_hash(mmb_set *set, uint64_t hash, bool *found, mmb_error *err)
{
    mmb_file *file = &set->file;
    const mmb_header *header = &file->header;
    const unsigned count = mmb_probes(header);
    if (!mmb_has_counters(header))
        mmb_promote_if_checked(
            set, file->kernels->direct.probe_bloom[mmb_min(count - 1, MMB_UNROLLED_PROBES)]);

    mmb_probe probes[MMB_MAX_PROBES];
    for (unsigned round = 0; round < count; round++)
        mmb_locate(header, file->payload, round, &hash, 1, &probes[round], 1);
    mmb_status status = MMB_OK;
    uint8_t hit = true;
    for (unsigned round = 0; round < count && hit && status == MMB_OK; round++)
        status = test_probes(file, &probes[round], 1, &hit, err);
    return mmb_conclude_one(set, status, hit, found, err);
}

mmb_status mmb_filter_open(mmb_set *set, mmb_error *err)
{
    (void)err;
    const mmb_header *header = &set->file.header;
    *(mmb_checked_bloom *)set->direct.state =
        (mmb_checked_bloom){{set->file.payload, mmb_buckets(header), mmb_probe_seed(header, 0)},
                            header->bytes + AT_PROBE_SEEDS,
                            mmb_probes(header)};
    mmb_bind_hashes(set, has_hash);
    return MMB_OK;
}
