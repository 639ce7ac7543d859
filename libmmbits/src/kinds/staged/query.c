/* Asking a chain of stages.
 *
 * A key's first probe turns away nearly every stage that lacks it. The others, its candidates, get
 * their further probes. The two newest stages have most of the members, so they are asked first,
 * which spares those keys their cache misses in the rest. */
#include "kinds/staged/query.h"

#include "kinds/bind.h"
#include "kinds/staged/staged.h"

enum {
    BLOCK = MMB_STAGED_BLOCK,
    FURTHER_PROBES = 256, /* At a time. */
    PROBES_AT_ONCE = 64,  /* Of one key. */
    NEWEST_STAGES = 2,
    FEW = 16, /* So few keys can overlap their misses only across all the stages. */
};

/* The keys of a block that no stage has been found to have. */
struct lookup {
    mmb_file *file;
    mmb_answer *answers;
    size_t count;
    uint64_t hashes[BLOCK];
    uint16_t places[BLOCK]; /* Of their answers. */
};

/* Some stages, and each key's candidates among them. */
struct candidates {
    const mmb_chain_stage *const *stages;
    unsigned first_round; /* Of the probes that are still to be made. */
    uint64_t masks[BLOCK];
    uint16_t keys[BLOCK]; /* Those that have any left, and no "yes" yet. */
    size_t count;
};

/* The bucket can then be read. */
static mmb_status locate(mmb_file *file, mmb_stage_round round, uint64_t hash, mmb_probe *probe,
                         mmb_error *err)
{
    static _Alignas(64) uint8_t empty_bucket[64];
    uint64_t chunk;
    *probe = mmb_locate_in_stage(round, hash, &chunk);
    bool has_bytes = mmb_is_readable(file, chunk);
    if (!has_bytes) {
        const uint64_t start =
            mmb_chunk_offset(&file->header, chunk) - mmb_chunk_offset(&file->header, 0);
        const uint64_t within = (uint64_t)(probe->bucket - round.payload) - start;
        MMB_TRY(mmb_touch_page(file, chunk * MMB_CHUNK_SIZE + within, &has_bytes, err));
    }
    if (!has_bytes)
        probe->bucket = empty_bucket;
    return MMB_OK;
}

/* Makes the further probes of the last few keys, each in its newest candidate. */
static mmb_status try_candidates(const struct lookup *lookup, struct candidates *candidates,
                                 mmb_error *err)
{
    mmb_probe probes[FURTHER_PROBES];
    uint16_t places[FURTHER_PROBES];
    uint8_t hits[FURTHER_PROBES];
    mmb_answer *answers = lookup->answers;
    const size_t end = candidates->count;
    size_t first = end;
    size_t count = 0;
    while (first > 0 && count + MMB_MAX_PROBES <= FURTHER_PROBES) {
        const uint16_t key = candidates->keys[--first];
        const uint64_t mask = candidates->masks[key];
        const mmb_chain_stage *stage = candidates->stages[__builtin_ctzll(mask)];
        for (unsigned round = candidates->first_round; round < stage->probes; round++, count++) {
            places[count] = lookup->places[key];
            MMB_TRY(locate(lookup->file, mmb_round_of(lookup->file, stage, round),
                           lookup->hashes[key], &probes[count], err));
        }
        candidates->masks[key] = mask & (mask - 1);
        answers[lookup->places[key]] = MMB_YES;
    }

    if (count > 0)
        lookup->file->kernels->test_probes(probes, count, hits);
    for (size_t i = 0; i < count; i++)
        answers[places[i]] &= hits[i];
    size_t left = first;
    for (size_t i = first; i < end; i++) {
        const uint16_t key = candidates->keys[i];
        candidates->keys[left] = key;
        left += (answers[lookup->places[key]] == MMB_NO) & (candidates->masks[key] != 0);
    }
    candidates->count = left;
    return MMB_OK;
}

static mmb_status ask_stages(const struct lookup *lookup, const mmb_chain_stage *const *stages,
                             size_t count, mmb_error *err)
{
    mmb_file *file = lookup->file;
    mmb_bucket_range ranges[MMB_RECORDS];
    for (size_t i = 0; i < count; i++)
        ranges[i] =
            (mmb_bucket_range){stages[i]->first_chunk * MMB_CHUNK_BUCKETS, stages[i]->buckets};
    const mmb_stage_array array = {mmb_chunk_bytes(file, 0), file->readable,
                                   mmb_probe_seed(&file->header, 0), ranges, count};

    struct candidates candidates;
    candidates.stages = stages;
    const bool read_all =
        file->kernels->probe_stages(&array, lookup->hashes, lookup->count, candidates.masks);
    candidates.first_round = read_all ? 1 : 0;
    size_t keys = 0;
    for (size_t i = 0; i < lookup->count; i++) {
        candidates.keys[keys] = (uint16_t)i;
        keys += candidates.masks[i] != 0;
    }
    for (candidates.count = keys; candidates.count > 0;)
        MMB_TRY(try_candidates(lookup, &candidates, err));
    return MMB_OK;
}

static void drop_members(struct lookup *lookup)
{
    size_t left = 0;
    for (size_t i = 0; i < lookup->count; i++) {
        const uint16_t place = lookup->places[i];
        lookup->hashes[left] = lookup->hashes[i];
        lookup->places[left] = place;
        left += lookup->answers[place] == MMB_NO;
    }
    lookup->count = left;
}

static mmb_status ask_chain(mmb_file *file, const mmb_chain *chain, const uint64_t *hashes,
                            size_t count, mmb_answer *answers, mmb_error *err)
{
    const int64_t now = mmb_time_for(&file->header);
    const mmb_chain_stage *live[MMB_RECORDS];
    size_t live_count = 0;
    for (const mmb_chain_stage *each = chain->stages; each < chain->stages + chain->count; each++)
        if (now < mmb_expiry_of(&file->header, each))
            live[live_count++] = each;

    struct lookup lookup;
    lookup.file = file;
    lookup.answers = memset(answers, MMB_NO, count);
    lookup.count = count;
    for (size_t i = 0; i < count; i++) {
        lookup.hashes[i] = hashes[i];
        lookup.places[i] = (uint16_t)i;
    }
    const size_t first = count > FEW && live_count > NEWEST_STAGES + 1 ? NEWEST_STAGES : 0;
    if (first > 0) {
        MMB_TRY(ask_stages(&lookup, live, first, err));
        drop_members(&lookup);
    }
    return live_count > 0 ? ask_stages(&lookup, live + first, live_count - first, err) : MMB_OK;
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

/* One key has no others to hide its misses behind, so it makes all of its probes at once. False if
 * one would be a first touch, which it might not need. */
static bool probe_at_once(mmb_file *file, const mmb_chain *chain, uint64_t hash, mmb_answer *answer)
{
    const int64_t now = mmb_time_for(&file->header);
    mmb_probe probes[PROBES_AT_ONCE];
    uint64_t starts = 0; /* A bit at the first probe of each stage. */
    size_t count = 0;
    for (const mmb_chain_stage *each = chain->stages; each < chain->stages + chain->count; each++) {
        if (now >= mmb_expiry_of(&file->header, each))
            continue;
        if (count + each->probes >= PROBES_AT_ONCE)
            return false;
        starts |= (uint64_t)1 << count;
        for (unsigned round = 0; round < each->probes; round++) {
            uint64_t chunk;
            probes[count++] = mmb_locate_in_stage(mmb_round_of(file, each, round), hash, &chunk);
            if (!mmb_is_readable(file, chunk))
                return false;
        }
    }

    uint8_t hits[PROBES_AT_ONCE];
    if (count > 0)
        file->kernels->test_probes(probes, count, hits);
    mmb_answer in_earlier = MMB_NO;
    mmb_answer in_this = MMB_NO;
    for (size_t i = 0; i < count; i++) {
        if (starts >> i & 1) {
            in_earlier |= in_this;
            in_this = MMB_YES;
        }
        in_this &= hits[i];
    }
    *answer = in_earlier | in_this;
    return true;
}

mmb_status mmb_staged_has_hash(mmb_set *set, uint64_t hash, bool *found, mmb_error *err)
{
    mmb_chain chain;
    mmb_answer answer = MMB_NO;
    mmb_status status = mmb_current_chain(set, &chain, err);
    if (status == MMB_OK && !(probe_at_once(&set->file, &chain, hash, &answer) &&
                              mmb_epoch_lasts(&set->file, chain.epoch)))
        status = mmb_find_hashes(set, &hash, 1, &chain, &answer, err);
    return mmb_conclude_one(set, status, answer, found, err);
}
