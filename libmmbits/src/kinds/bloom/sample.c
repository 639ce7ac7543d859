#include "kinds/bloom/sample.h"

#include "core/error.h"
#include "core/system.h"

/* A hash table, at most half full, followed by room to rebuild it from. */
#define SLOT_COUNT (2 * MMB_SAMPLE_LIMIT)

enum {
    BLOCK = 256
};

mmb_status mmb_sample_init(mmb_sample *sample, mmb_error *err)
{
    *sample = (mmb_sample){.ceiling = UINT64_MAX,
                           .slots = mmb_pages_new(MMB_SAMPLE_MEMORY, MMB_HUGE_PAGES)};
    return sample->slots ? MMB_OK : MMB_FAIL_MEMORY(err);
}

void mmb_sample_free(mmb_sample *sample)
{
    mmb_pages_free(sample->slots, MMB_SAMPLE_MEMORY);
    sample->slots = NULL;
}

static void insert(mmb_sample *sample, uint64_t hash)
{
    if (hash == 0) {
        sample->has_zero = true;
        return;
    }
    size_t slot = hash % SLOT_COUNT;
    while (sample->slots[slot] != 0 && sample->slots[slot] != hash)
        slot = (slot + 1) % SLOT_COUNT;
    sample->count += sample->slots[slot] == 0;
    sample->slots[slot] = hash;
}

static void raise_level(mmb_sample *sample)
{
    sample->ceiling >>= 1;
    uint64_t *kept = sample->slots + SLOT_COUNT;
    size_t count = 0;
    for (size_t slot = 0; slot < SLOT_COUNT && count < MMB_SAMPLE_LIMIT; slot++) {
        kept[count] = sample->slots[slot];
        count += kept[count] - 1 < sample->ceiling;
    }

    memset(sample->slots, 0, SLOT_COUNT * sizeof *sample->slots);
    sample->count = 0;
    for (size_t i = 0; i < count; i++)
        insert(sample, kept[i]);
}

static void add(mmb_sample *sample, uint64_t hash)
{
    if (hash > sample->ceiling)
        return;
    insert(sample, hash);
    while (sample->count == MMB_SAMPLE_LIMIT)
        raise_level(sample);
}

void mmb_sample_add(mmb_sample *sample, const uint64_t *hashes, size_t count)
{
    for (size_t at = 0; at < count; at += BLOCK) {
        /* While the ceiling is high, a branch for each hash would be mispredicted. */
        uint64_t admitted[BLOCK];
        size_t found = 0;
        const uint64_t ceiling = sample->ceiling;
        for (size_t i = at; i < mmb_min(at + BLOCK, count); i++) {
            admitted[found] = hashes[i];
            found += hashes[i] <= ceiling;
        }
        for (size_t i = 0; i < found; i++)
            mmb_fetch_far(&sample->slots[admitted[i] % SLOT_COUNT]);
        for (size_t i = 0; i < found; i++)
            add(sample, admitted[i]);
    }
}

void mmb_sample_lower(mmb_sample *sample, uint64_t ceiling)
{
    while (sample->ceiling > ceiling)
        raise_level(sample);
}

size_t mmb_sample_list(const mmb_sample *sample, uint64_t *hashes)
{
    size_t count = 0;
    if (sample->has_zero)
        hashes[count++] = 0;
    for (size_t slot = 0; slot < SLOT_COUNT; slot++)
        if (sample->slots[slot] != 0)
            hashes[count++] = sample->slots[slot];
    return count;
}

void mmb_sample_absorb(mmb_sample *sample, const mmb_sample *other)
{
    mmb_sample_lower(sample, other->ceiling);
    sample->has_zero |= other->has_zero;
    for (size_t slot = 0; slot < SLOT_COUNT && other->count > 0; slot++)
        if (other->slots[slot] != 0)
            add(sample, other->slots[slot]);
}

uint64_t mmb_sample_estimate(const mmb_sample *sample)
{
    return (uint64_t)(sample->count + sample->has_zero) << __builtin_clzll(sample->ceiling);
}

uint64_t mmb_sample_capacity(const mmb_sample *sample)
{
    const uint64_t estimate = mmb_sample_estimate(sample);
    const uint64_t margin = sample->ceiling == UINT64_MAX ? 0 : estimate / 64;
    return mmb_max(estimate + margin, 1);
}
