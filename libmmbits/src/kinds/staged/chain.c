#include "kinds/staged/chain.h"

#include "kinds/bind.h"
#include "kinds/staged/staged.h"

#include <stdlib.h>

enum {
    STAGE_WORDS = sizeof(mmb_chain_stage) / sizeof(uint64_t)
};

/* A handle's copy of the chain, which spares each call the directory's checks. Threads read it with
 * no lock, and then see that `version` is as it was. That is odd while one of them writes. */
struct cache {
    _Atomic uint64_t version;
    _Atomic uint64_t epoch;
    _Atomic size_t count;
    _Atomic uint64_t words[MMB_RECORDS * STAGE_WORDS];
};

static struct cache **cache_of(mmb_set *set)
{
    return (struct cache **)set->direct.state;
}

mmb_status mmb_read_chain(const mmb_file *file, mmb_chain *chain, mmb_error *err)
{
    mmb_directory directory;
    MMB_TRY(mmb_read_directory(file, &directory, err));
    chain->epoch = directory.epoch;
    chain->count = 0;
    for (uint32_t i = 0; i < MMB_RECORDS; i++) {
        if (directory.records[i].tag == MMB_RECORD_VACANT)
            continue;
        mmb_chain_stage stage = mmb_stage_of_record(&directory.records[i]);
        stage.record = i;
        size_t at = chain->count++;
        for (; at > 0 && chain->stages[at - 1].serial < stage.serial; at--)
            chain->stages[at] = chain->stages[at - 1];
        chain->stages[at] = stage;
    }
    return MMB_OK;
}

void mmb_records_of_chain(const mmb_chain *chain, mmb_record records[MMB_RECORDS])
{
    memset(records, 0, MMB_RECORDS * sizeof *records);
    for (size_t i = 0; i < chain->count; i++)
        records[chain->stages[i].record] = mmb_record_of_stage(&chain->stages[i]);
}

static bool recall(const struct cache *cache, uint64_t epoch, mmb_chain *chain)
{
    const uint64_t version = cache->version;
    if (version == 0 || version % 2 != 0 || cache->epoch != epoch)
        return false;
    chain->epoch = epoch;
    chain->count = cache->count;
    for (size_t i = 0; i < chain->count * STAGE_WORDS; i++)
        mmb_store64((uint8_t *)chain->stages + i * sizeof(uint64_t),
                    atomic_load_explicit(&cache->words[i], memory_order_acquire));
    return cache->version == version;
}

/* It gives up if another thread is doing the same. */
static void remember(struct cache *cache, const mmb_chain *chain)
{
    uint64_t version = cache->version & ~(uint64_t)1;
    if (!atomic_compare_exchange_strong(&cache->version, &version, version + 1))
        return;
    cache->epoch = chain->epoch;
    cache->count = chain->count;
    for (size_t i = 0; i < chain->count * STAGE_WORDS; i++)
        cache->words[i] = mmb_load64((const uint8_t *)chain->stages + i * sizeof(uint64_t));
    cache->version = version + 2;
}

mmb_status mmb_current_chain(mmb_set *set, mmb_chain *chain, mmb_error *err)
{
    const mmb_file *file = &set->file;
    if (recall(*cache_of(set), mmb_epoch(file), chain))
        return MMB_OK;

    MMB_TRY(mmb_read_chain(file, chain, err));
    for (size_t i = 0; i < chain->count; i++)
        MMB_TRY(mmb_file_cover(file, mmb_chunks_of(&chain->stages[i]).end, err));

    /* A later copy may be on its way over the file, and its chunks come after its directory. */
    mmb_file_state state;
    MMB_TRY(mmb_file_read_state(file, &state, err));
    for (uint64_t chunk = 0; mmb_is_sealed(state) && chunk < file->readable_end; chunk++)
        file->readable[chunk] = false;
    remember(*cache_of(set), chain);
    return MMB_OK;
}

mmb_status mmb_staged_open(mmb_set *set, mmb_error *err)
{
    *cache_of(set) = calloc(1, sizeof(struct cache));
    if (!*cache_of(set))
        return MMB_FAIL_MEMORY(err);
    mmb_bind_hashes(set, mmb_staged_has_hash);
    mmb_chain chain;
    return mmb_conclude(set, mmb_current_chain(set, &chain, err), err);
}

void mmb_staged_close(mmb_set *set)
{
    free(*cache_of(set));
}
