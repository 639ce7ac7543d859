#include "counter/semijoin.h"

#include "core/keys.h"
#include "core/system.h"
#include "core/threads.h"

#include <stdlib.h>

/* A slot holds, from its lowest bit up: whether side 1 has the key, a tag from the record's hash,
 * and which arena has the record, and where. No arena starts with a record, so 0 is a free slot. */
#define MATCHED ((uint64_t)1)
#define TAG_MASK ((uint64_t)0xFFFE)
#define PLACE_SHIFT 16
#define LARGEST_ARENA ((UINT64_MAX >> PLACE_SHIFT) / MMB_MAX_THREADS)

enum {
    /* The keys by which a lookup's steps follow each other, so that their cache misses overlap. */
    LAG = 16,
    FOLD_SIZE = 256,
};

/* An open-addressed table, with at least one free slot. */
struct mmb_section {
    _Atomic uint64_t *slots;
    size_t size;
};

static uint64_t slots_for(uint64_t records)
{
    return records + records / 2 + 1;
}

static size_t slot_memory(const mmb_semijoin *join)
{
    return (slots_for(join->record_count) + join->partitions->count) * sizeof *join->slots;
}

size_t mmb_semijoin_memory(const mmb_semijoin *join)
{
    return join->partitions->arena_size > LARGEST_ARENA ? SIZE_MAX : slot_memory(join);
}

static uint64_t slot_at(struct mmb_section section, size_t at)
{
    return atomic_load_explicit(&section.slots[at], memory_order_relaxed);
}

static size_t home_of(struct mmb_section section, uint32_t hash)
{
    return mmb_reduce((uint64_t)hash << 32, section.size);
}

static size_t after(struct mmb_section section, size_t at)
{
    return at + 1 == section.size ? 0 : at + 1;
}

/* The first slot from `at` on that is free or has the hash's tag. */
static size_t next_candidate(struct mmb_section section, size_t at, uint32_t hash)
{
    for (uint64_t slot; (slot = slot_at(section, at)) && (slot ^ hash) & TAG_MASK;)
        at = after(section, at);
    return at;
}

static const uint8_t *record_in(const mmb_semijoin *join, uint64_t slot)
{
    const uint64_t place = slot >> PLACE_SHIFT;
    return join->partitions[place % MMB_MAX_THREADS].arena + place / MMB_MAX_THREADS;
}

static mmb_key key_in(const mmb_semijoin *join, uint64_t slot)
{
    mmb_record record;
    mmb_read_record(record_in(join, slot), &record);
    return record.key;
}

/* A record, like a run of slots, starts anywhere in a line and often ends in the next. */
static void fetch_two_lines(const uint8_t *start)
{
    __builtin_prefetch(start);
    __builtin_prefetch(start + 64);
}

static bool equals_when_folded(const uint8_t *held, mmb_key key)
{
    for (size_t at = 0; at < key.size; at += FOLD_SIZE) {
        uint8_t folded[FOLD_SIZE];
        const size_t size = mmb_min(FOLD_SIZE, key.size - at);
        mmb_fold_case(folded, (const uint8_t *)key.data + at, size);
        if (memcmp(held + at, folded, size) != 0)
            return false;
    }
    return true;
}

static bool holds_key(const mmb_semijoin *join, uint64_t slot, mmb_key key)
{
    const mmb_key held = key_in(join, slot);
    if (held.size != key.size)
        return false;
    if (join->folds_case)
        return equals_when_folded(held.data, key);
    return key.size == 0 || memcmp(held.data, key.data, key.size) == 0;
}

/* The key's slot, or else the free one where it belongs. `at` is a candidate. */
MMB_INLINE size_t find(const mmb_semijoin *join, struct mmb_section section, size_t at,
                       uint32_t hash, mmb_key key)
{
    for (uint64_t slot; (slot = slot_at(section, at)) && !holds_key(join, slot, key);)
        at = next_candidate(section, after(section, at), hash);
    return at;
}

struct indexer {
    const mmb_semijoin *join;
    uint64_t records;
    struct mmb_section section;
    unsigned workspace;
};

static mmb_status count_records(void *context, const uint8_t *records, size_t size, mmb_error *err)
{
    struct indexer *indexer = context;
    (void)err;
    for (const uint8_t *end = records + size; records < end; indexer->records++) {
        mmb_record record;
        records = mmb_read_record(records, &record);
    }
    return MMB_OK;
}

/* A repeated key's slot goes to its last record. */
static mmb_status index_records(void *context, const uint8_t *records, size_t size, mmb_error *err)
{
    const struct indexer *indexer = context;
    const struct mmb_section section = indexer->section;
    const uint8_t *arena = indexer->join->partitions[indexer->workspace].arena;
    (void)err;
    for (const uint8_t *end = records + size; records < end;) {
        const uint64_t place = (uint64_t)(records - arena) * MMB_MAX_THREADS + indexer->workspace;
        mmb_record record;
        records = mmb_read_record(records, &record);
        const size_t first = next_candidate(section, home_of(section, record.hash), record.hash);
        const size_t at = find(indexer->join, section, first, record.hash, record.key);
        atomic_store_explicit(&section.slots[at], place << PLACE_SHIFT | (record.hash & TAG_MASK),
                              memory_order_relaxed);
    }
    return MMB_OK;
}

static mmb_status visit_workspaces(struct indexer *indexer, size_t partition,
                                   mmb_record_visitor *visit, mmb_error *err)
{
    const mmb_semijoin *join = indexer->join;
    for (indexer->workspace = 0; indexer->workspace < join->workspace_count; indexer->workspace++)
        MMB_TRY(mmb_partitions_visit(&join->partitions[indexer->workspace], partition, visit,
                                     indexer, err));
    return MMB_OK;
}

/* A section is sized by its own records, so no skew can fill it. */
static mmb_status index_partition(void *context, size_t partition, unsigned worker, mmb_error *err)
{
    mmb_semijoin *join = context;
    struct indexer indexer = {.join = join};
    (void)worker;
    MMB_TRY(visit_workspaces(&indexer, partition, count_records, err));

    const size_t size = slots_for(indexer.records);
    indexer.section =
        (struct mmb_section){join->slots + atomic_fetch_add(&join->slots_used, size), size};
    join->sections[partition] = indexer.section;
    return visit_workspaces(&indexer, partition, index_records, err);
}

mmb_status mmb_semijoin_build(mmb_semijoin *join, unsigned threads, mmb_error *err)
{
    join->sections = calloc(join->partitions->count, sizeof *join->sections);
    join->slots = mmb_pages_new(slot_memory(join), MMB_HUGE_PAGES);
    if (!join->sections || !join->slots)
        return MMB_FAIL_MEMORY(err);
    return mmb_run_tasks(join->partitions->count, threads, index_partition, NULL, join, err);
}

void mmb_semijoin_free(mmb_semijoin *join)
{
    if (join->slots)
        mmb_pages_free((void *)join->slots, slot_memory(join));
    free(join->sections);
}

struct lookup {
    struct mmb_section section;
    size_t at;
};

static struct lookup fetch_home(const mmb_semijoin *join, uint64_t hash)
{
    const struct mmb_section section = join->sections[mmb_reduce(hash, join->partitions->count)];
    const size_t at = home_of(section, (uint32_t)hash);
    fetch_two_lines((const void *)&section.slots[at]);
    return (struct lookup){section, at};
}

static void fetch_candidate(const mmb_semijoin *join, struct lookup *lookup, uint64_t hash)
{
    lookup->at = next_candidate(lookup->section, lookup->at, (uint32_t)hash);
    const uint64_t slot = slot_at(lookup->section, lookup->at);
    if (slot)
        fetch_two_lines(record_in(join, slot));
}

/* Racing threads all store the same word. One that is marked already is left alone, so that the
 * line of a much-repeated key can stay in every cache. */
static void mark_match(const mmb_semijoin *join, struct lookup lookup, uint64_t hash, mmb_key key)
{
    const size_t at = find(join, lookup.section, lookup.at, (uint32_t)hash, key);
    const uint64_t slot = slot_at(lookup.section, at);
    if (slot && !(slot & MATCHED))
        atomic_store_explicit(&lookup.section.slots[at], slot | MATCHED, memory_order_relaxed);
}

void mmb_semijoin_probe(const mmb_semijoin *join, const mmb_key *keys, const uint64_t *hashes,
                        size_t count)
{
    struct lookup lookups[MMB_SEMIJOIN_BATCH];
    /* An index that is still below zero wraps, and so is past `count`. */
    for (size_t i = 0; i < count + LAG + LAG; i++) {
        const size_t second = i - LAG;
        const size_t third = second - LAG;
        if (i < count)
            lookups[i] = fetch_home(join, hashes[i]);
        if (second < count)
            fetch_candidate(join, &lookups[second], hashes[second]);
        if (third < count)
            mark_match(join, lookups[third], hashes[third], keys[third]);
    }
}

static uint64_t sides_in(uint64_t slot)
{
    return slot & MATCHED ? 3 : 1;
}

mmb_status mmb_semijoin_finish(const mmb_semijoin *join, mmb_emitter *emitter, mmb_error *err)
{
    const struct mmb_section all = {join->slots, join->slots_used};
    uint64_t wanted[MMB_SEMIJOIN_BATCH] = {0};
    for (size_t at = 0; at < all.size;) {
        size_t count = 0;
        for (; at < all.size && count < MMB_LENGTH(wanted); at++) {
            const uint64_t slot = slot_at(all, at);
            wanted[count] = slot;
            count += (slot != 0) & mmb_is_wanted(emitter->options, sides_in(slot));
        }
        for (size_t i = 0; i < count && i < LAG; i++)
            fetch_two_lines(record_in(join, wanted[i]));
        for (size_t i = 0; i < count; i++) {
            if (count - i > LAG)
                fetch_two_lines(record_in(join, wanted[i + LAG]));
            MMB_TRY(mmb_emit_key(emitter, key_in(join, wanted[i]), sides_in(wanted[i]), err));
        }
        /* The records are in the cache now, and would not be by the time that the emitter fills. */
        MMB_TRY(mmb_emitter_flush(emitter, err));
    }
    return MMB_OK;
}
