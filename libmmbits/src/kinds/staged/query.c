/* Asking a chain of stages.
 *
 * The stages share their seeds, so a key has one pattern for its first probe in all of them. Those
 * probes go together, which lets the small stages' work hide behind the large ones' cache misses.
 * They turn away nearly every stage that lacks the key, and the others get their further probes. */
#include "kinds/staged/query.h"

#include "kinds/staged/staged.h"

enum {
    BLOCK = MMB_STAGED_BLOCK,
    STRIDE_PROBES = 14, /* About how many are located at once. */
    STRIDES_AHEAD = 8,  /* How far locating is ahead of testing. */
    FURTHER_PROBES = 256,
};

/* The stages that have not expired, newest first. */
struct live_stages {
    mmb_file *file;
    size_t count;
    const mmb_chain_stage *stages[MMB_RECORDS];
    mmb_stage_round first_rounds[MMB_RECORDS];
};

static mmb_status touch_bucket(mmb_file *file, uint64_t chunk, uint8_t **bucket, mmb_error *err)
{
    static _Alignas(64) uint8_t empty_bucket[64];
    bool has_bytes;
    MMB_TRY(mmb_first_touch(file, chunk, &has_bytes, err));
    if (!has_bytes)
        *bucket = empty_bucket;
    return MMB_OK;
}

/* The bucket can then be read. */
MMB_INLINE mmb_status locate(mmb_file *file, const atomic_bool *readable, mmb_stage_round round,
                             uint64_t hash, uint8_t **bucket, mmb_error *err)
{
    uint64_t chunk;
    *bucket = mmb_locate_in_stage(round, hash, &chunk).bucket;
    if (MMB_UNLIKELY(!atomic_load_explicit(&readable[chunk], memory_order_relaxed)))
        return touch_bucket(file, chunk, bucket, err);
    return MMB_OK;
}

/* Some keys' first probes. */
struct stride {
    uint64_t patterns[STRIDE_PROBES];
    uint8_t *buckets[STRIDE_PROBES + MMB_RECORDS];
};

static mmb_status locate_stride(const struct live_stages *live, const uint64_t *hashes,
                                size_t count, struct stride *stride, mmb_error *err)
{
    mmb_file *file = live->file;
    const atomic_bool *readable = file->readable;
    const mmb_stage_round shared = live->first_rounds[0];
    const mmb_stage_round *end = live->first_rounds + live->count;
    uint8_t **bucket = stride->buckets;
    for (size_t i = 0; i < count; i++) {
        const uint64_t hash = hashes[i];
        stride->patterns[i] = mmb_probe_pattern(mmb_probe_word(hash, shared.seed));
        for (const mmb_stage_round *each = live->first_rounds; each < end; each++) {
            const mmb_stage_round round = {shared.payload, each->first_bucket, each->buckets,
                                           shared.seed};
            MMB_TRY(locate(file, readable, round, hash, bucket++, err));
        }
    }
    return MMB_OK;
}

/* Gives each key a bit for each stage in which its first probe passes. */
static mmb_status make_first_probes(const struct live_stages *live, const uint64_t *hashes,
                                    size_t count, uint64_t *candidates, mmb_error *err)
{
    struct stride strides[STRIDES_AHEAD];
    const size_t keys = mmb_divide_up(STRIDE_PROBES, live->count);
    const size_t lag = STRIDES_AHEAD * keys;
    for (size_t at = 0, turn = 0; at < count + lag; at += keys, turn++) {
        struct stride *stride = &strides[turn % STRIDES_AHEAD];
        if (at >= lag)
            live->file->kernels->test_patterns(stride->patterns, mmb_min(keys, count + lag - at),
                                               stride->buckets, live->count, candidates + at - lag);
        if (at < count)
            MMB_TRY(locate_stride(live, hashes + at, mmb_min(keys, count - at), stride, err));
    }
    return MMB_OK;
}

/* A block of keys that may be in the stages of their `candidates`. */
struct lookup {
    const uint64_t *hashes;
    mmb_answer *answers;
    uint64_t candidates[BLOCK];
    uint16_t undecided[BLOCK]; /* The places of those that have a candidate, and no "yes" yet. */
    size_t undecided_count;
};

/* Makes the further probes of the last undecided keys in their newest candidates. */
static mmb_status decide_some(const struct live_stages *live, struct lookup *lookup, mmb_error *err)
{
    mmb_file *file = live->file;
    mmb_probe probes[FURTHER_PROBES];
    uint8_t hits[FURTHER_PROBES];
    uint16_t owners[FURTHER_PROBES];
    size_t probe_count = 0;
    const size_t end = lookup->undecided_count;
    size_t first = end;
    while (first > 0 && probe_count + MMB_MAX_PROBES <= FURTHER_PROBES) {
        const uint16_t key = lookup->undecided[--first];
        const mmb_chain_stage *stage = live->stages[__builtin_ctzll(lookup->candidates[key])];
        for (unsigned i = 1; i < stage->probes; i++, probe_count++) {
            const mmb_stage_round round = mmb_round_of(file, stage, i);
            const uint64_t hash = lookup->hashes[key];
            owners[probe_count] = key;
            probes[probe_count].pattern = mmb_probe_pattern(mmb_probe_word(hash, round.seed));
            MMB_TRY(locate(file, file->readable, round, hash, &probes[probe_count].bucket, err));
        }
        lookup->answers[key] = MMB_YES;
        lookup->candidates[key] &= lookup->candidates[key] - 1;
    }

    file->kernels->test_probes(probes, probe_count, hits);
    for (size_t i = 0; i < probe_count; i++)
        lookup->answers[owners[i]] &= hits[i];
    size_t left = first;
    for (size_t i = first; i < end; i++) {
        const uint16_t key = lookup->undecided[i];
        lookup->undecided[left] = key;
        left += (lookup->answers[key] == MMB_NO) & (lookup->candidates[key] != 0);
    }
    lookup->undecided_count = left;
    return MMB_OK;
}

static mmb_status ask_chain(mmb_file *file, const mmb_chain *chain, const uint64_t *hashes,
                            size_t count, mmb_answer *answers, mmb_error *err)
{
    const int64_t now = mmb_time_for(&file->header);
    struct live_stages live;
    live.file = file;
    live.count = 0;
    for (const mmb_chain_stage *each = chain->stages; each < chain->stages + chain->count; each++) {
        live.stages[live.count] = each;
        live.first_rounds[live.count] = mmb_round_of(file, each, 0);
        live.count += now < mmb_expiry_of(&file->header, each);
    }
    memset(answers, MMB_NO, count);
    if (live.count == 0)
        return MMB_OK;

    struct lookup lookup;
    lookup.hashes = hashes;
    lookup.answers = answers;
    MMB_TRY(make_first_probes(&live, hashes, count, lookup.candidates, err));
    size_t undecided = 0;
    for (size_t i = 0; i < count; i++) {
        lookup.undecided[undecided] = (uint16_t)i;
        undecided += lookup.candidates[i] != 0;
    }
    for (lookup.undecided_count = undecided; lookup.undecided_count > 0;)
        MMB_TRY(decide_some(&live, &lookup, err));
    return MMB_OK;
}

mmb_status mmb_find_hashes(mmb_set *set, const uint64_t *hashes, size_t count, mmb_chain *chain,
                           mmb_answer *answers, mmb_error *err)
{
    do {
        MMB_TRY(mmb_current_chain(set, chain, err));
        MMB_TRY(ask_chain(&set->file, chain, hashes, count, answers, err));
    } while (!mmb_epoch_lasts(&set->file, chain->epoch));
    return MMB_OK;
}

static mmb_status ask_block(void *context, mmb_batch block, mmb_answer *answers, size_t *valid,
                            mmb_error *err)
{
    mmb_set *set = context;
    uint64_t hashes[BLOCK];
    mmb_chain chain;
    *valid = mmb_hash_batch(&set->file.header.hasher, block, hashes);
    return mmb_find_hashes(set, hashes, *valid, &chain, answers, err);
}

mmb_status mmb_staged_ask(mmb_set *set, mmb_batch batch, mmb_answer *answers, mmb_error *err)
{
    return mmb_ask_blocks(set->file.header.hasher.rule, ask_block, set, BLOCK, batch, answers, err);
}
