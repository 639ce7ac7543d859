/* Asking a chain of stages. A block of keys goes through one stage at a time, from the newest,
 * which has the most members. Nearly every other key is turned away by its first probe there. */
#include "kinds/staged/query.h"

#include "kinds/staged/staged.h"

enum {
    BLOCK = MMB_STAGED_BLOCK,
    STRIDE = 32,
    LAG = 2 * STRIDE, /* How far testing is behind locating. */
    FEW = 4,          /* So few keys cannot overlap their misses within one stage. */
};

/* Keys of a block, and where each one's answer goes. */
struct keys {
    size_t count;
    uint64_t hashes[BLOCK];
    uint16_t places[BLOCK];
};

static mmb_status locate(mmb_file *file, mmb_stage_round round, const uint64_t *hashes,
                         size_t count, mmb_probe *probes, mmb_error *err)
{
    static _Alignas(64) uint8_t empty_bucket[64];
    const atomic_bool *readable = file->readable;
    for (size_t i = 0; i < count; i++) {
        uint64_t chunk;
        probes[i] = mmb_locate_in_stage(round, hashes[i], &chunk);
        if (MMB_UNLIKELY(!atomic_load_explicit(&readable[chunk], memory_order_relaxed))) {
            bool has_bytes;
            MMB_TRY(mmb_first_touch(file, chunk, &has_bytes, err));
            if (!has_bytes)
                probes[i].bucket = empty_bucket;
        }
    }
    return MMB_OK;
}

static mmb_status probe(mmb_file *file, mmb_stage_round round, const struct keys *keys,
                        uint8_t *hits, mmb_error *err)
{
    mmb_probe probes[BLOCK];
    size_t tested = 0;
    for (size_t at = 0; at < keys->count; at += STRIDE) {
        MMB_TRY(locate(file, round, keys->hashes + at, mmb_min(STRIDE, keys->count - at),
                       probes + at, err));
        if (at >= LAG) {
            file->kernels->test_probes(probes + tested, STRIDE, hits + tested);
            tested += STRIDE;
        }
    }
    file->kernels->test_probes(probes + tested, keys->count - tested, hits + tested);
    return MMB_OK;
}

/* `passed` may be `keys`. `hits` is padded with zeros to a whole word. */
static void keep_hits(const struct keys *keys, const uint8_t *hits, struct keys *passed)
{
    size_t count = 0;
    for (size_t at = 0; at < keys->count; at += sizeof(uint64_t)) {
        if (mmb_load64(hits + at) == 0)
            continue;
        for (size_t i = at; i < mmb_min(at + sizeof(uint64_t), keys->count); i++) {
            passed->hashes[count] = keys->hashes[i];
            passed->places[count] = keys->places[i];
            count += hits[i];
        }
    }
    passed->count = count;
}

/* Answers those of the keys that the stage has, and takes them out of `pending`. */
static mmb_status ask_stage(mmb_file *file, const mmb_chain_stage *stage, struct keys *pending,
                            mmb_answer *answers, mmb_error *err)
{
    struct keys passed;
    const struct keys *keys = pending;
    for (unsigned round = 0; round < stage->probes && keys->count > 0; round++) {
        uint8_t hits[BLOCK + sizeof(uint64_t)];
        MMB_TRY(probe(file, mmb_round_of(file, stage, round), keys, hits, err));
        mmb_store64(hits + keys->count, 0);
        keep_hits(keys, hits, &passed);
        keys = &passed;
    }
    if (keys->count == 0)
        return MMB_OK;

    for (size_t i = 0; i < keys->count; i++)
        answers[keys->places[i]] = MMB_YES;
    size_t left = 0;
    for (size_t i = 0; i < pending->count; i++) {
        const uint16_t place = pending->places[i];
        pending->hashes[left] = pending->hashes[i];
        pending->places[left] = place;
        left += answers[place] == MMB_NO;
    }
    pending->count = left;
    return MMB_OK;
}

static mmb_status ask_chain(mmb_file *file, const mmb_chain *chain, const uint64_t *hashes,
                            size_t count, mmb_answer *answers, mmb_error *err)
{
    for (size_t i = 0; count <= FEW && i < chain->count; i++)
        for (size_t key = 0; key < count; key++)
            (void)mmb_locate_in_stage(mmb_round_of(file, &chain->stages[i], 0), hashes[key],
                                      &(uint64_t){0});

    struct keys pending;
    pending.count = count;
    for (size_t i = 0; i < count; i++) {
        pending.hashes[i] = hashes[i];
        pending.places[i] = (uint16_t)i;
    }
    memset(answers, MMB_NO, count);

    const int64_t now = mmb_time_for(&file->header);
    for (size_t i = 0; i < chain->count && pending.count > 0; i++)
        if (now < mmb_expiry_of(&file->header, &chain->stages[i]))
            MMB_TRY(ask_stage(file, &chain->stages[i], &pending, answers, err));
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
