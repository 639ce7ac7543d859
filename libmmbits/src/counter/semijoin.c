#include "counter/semijoin.h"

#include "core/keys.h"
#include "core/system.h"
#include "core/threads.h"

#include <stdlib.h>

/* A slot holds, from its lowest bit up: the tick, a tag from the record's hash, and the record's
 * workspace and offset in that workspace's arena. No arena starts with a record, so zero is a free
 * slot. */
#define TICK ((uint64_t)1)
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

static size_t slot_memory(const mmb_shortlist *list)
{
    return (slots_for(list->record_count) + list->workspaces->count) * sizeof *list->slots;
}

size_t mmb_shortlist_memory(const mmb_shortlist *list)
{
    return list->workspaces->arena_size > LARGEST_ARENA ? SIZE_MAX : slot_memory(list);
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

static const uint8_t *record_in(const mmb_shortlist *list, uint64_t slot)
{
    const uint64_t place = slot >> PLACE_SHIFT;
    return list->workspaces[place % MMB_MAX_THREADS].arena + place / MMB_MAX_THREADS;
}

static mmb_key key_in(const mmb_shortlist *list, uint64_t slot)
{
    mmb_record record;
    mmb_read_record(record_in(list, slot), &record);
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

static bool holds_key(const mmb_shortlist *list, uint64_t slot, mmb_key key)
{
    const mmb_key held = key_in(list, slot);
    if (held.size != key.size)
        return false;
    if (list->folds_case)
        return equals_when_folded(held.data, key);
    return key.size == 0 || memcmp(held.data, key.data, key.size) == 0;
}

/* The key's slot, or else the free one where it belongs. `at` is a candidate. */
MMB_INLINE size_t find(const mmb_shortlist *list, struct mmb_section section, size_t at,
                       uint32_t hash, mmb_key key)
{
    for (uint64_t slot; (slot = slot_at(section, at)) && !holds_key(list, slot, key);)
        at = next_candidate(section, after(section, at), hash);
    return at;
}

struct indexer {
    const mmb_shortlist *list;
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
    const uint8_t *arena = indexer->list->workspaces[indexer->workspace].arena;
    (void)err;
    for (const uint8_t *end = records + size; records < end;) {
        const uint64_t place = (uint64_t)(records - arena) * MMB_MAX_THREADS + indexer->workspace;
        mmb_record record;
        records = mmb_read_record(records, &record);
        const size_t first = next_candidate(section, home_of(section, record.hash), record.hash);
        const size_t at = find(indexer->list, section, first, record.hash, record.key);
        atomic_store_explicit(&section.slots[at], place << PLACE_SHIFT | (record.hash & TAG_MASK),
                              memory_order_relaxed);
    }
    return MMB_OK;
}

static mmb_status visit_workspaces(struct indexer *indexer, size_t partition,
                                   mmb_record_visitor *visit, mmb_error *err)
{
    const mmb_shortlist *list = indexer->list;
    for (indexer->workspace = 0; indexer->workspace < list->workspace_count; indexer->workspace++)
        MMB_TRY(mmb_partitions_visit(&list->workspaces[indexer->workspace], partition, visit,
                                     indexer, err));
    return MMB_OK;
}

/* A section is sized by its own records, so no skew can fill it. */
static mmb_status index_partition(void *context, size_t partition, unsigned worker, mmb_error *err)
{
    mmb_shortlist *list = context;
    struct indexer indexer = {.list = list};
    (void)worker;
    MMB_TRY(visit_workspaces(&indexer, partition, count_records, err));

    const size_t size = slots_for(indexer.records);
    indexer.section =
        (struct mmb_section){list->slots + atomic_fetch_add(&list->slots_used, size), size};
    list->sections[partition] = indexer.section;
    return visit_workspaces(&indexer, partition, index_records, err);
}

mmb_status mmb_shortlist_build(mmb_shortlist *list, unsigned threads, mmb_error *err)
{
    list->sections = calloc(list->workspaces->count, sizeof *list->sections);
    list->slots = mmb_pages_new(slot_memory(list), MMB_HUGE_PAGES);
    if (!list->sections || !list->slots)
        return MMB_FAIL_MEMORY(err);
    return mmb_run_tasks(list->workspaces->count, threads, index_partition, NULL, list, err);
}

void mmb_shortlist_free(mmb_shortlist *list)
{
    if (list->slots)
        mmb_pages_free((void *)list->slots, slot_memory(list));
    free(list->sections);
}

struct lookup {
    struct mmb_section section;
    size_t at;
};

static struct lookup fetch_home(const mmb_shortlist *list, uint64_t hash)
{
    const struct mmb_section section = list->sections[mmb_reduce(hash, list->workspaces->count)];
    const size_t at = home_of(section, (uint32_t)hash);
    fetch_two_lines((const void *)&section.slots[at]);
    return (struct lookup){section, at};
}

static void fetch_candidate(const mmb_shortlist *list, struct lookup *lookup, uint64_t hash)
{
    lookup->at = next_candidate(lookup->section, lookup->at, (uint32_t)hash);
    const uint64_t slot = slot_at(lookup->section, lookup->at);
    if (slot)
        fetch_two_lines(record_in(list, slot));
}

/* Racing threads all store the same word. One that is ticked already is left alone, so that the
 * line of a much-repeated key can stay in every cache. */
static void tick(const mmb_shortlist *list, struct lookup lookup, uint64_t hash, mmb_key key)
{
    const size_t at = find(list, lookup.section, lookup.at, (uint32_t)hash, key);
    const uint64_t slot = slot_at(lookup.section, at);
    if (slot && !(slot & TICK))
        atomic_store_explicit(&lookup.section.slots[at], slot | TICK, memory_order_relaxed);
}

void mmb_shortlist_tick(const mmb_shortlist *list, const mmb_key *keys, const uint64_t *hashes,
                        size_t count)
{
    struct lookup lookups[MMB_SHORTLIST_BATCH];
    /* An index that is still below zero wraps, and so is past `count`. */
    for (size_t i = 0; i < count + LAG + LAG; i++) {
        const size_t second = i - LAG;
        const size_t third = second - LAG;
        if (i < count)
            lookups[i] = fetch_home(list, hashes[i]);
        if (second < count)
            fetch_candidate(list, &lookups[second], hashes[second]);
        if (third < count)
            tick(list, lookups[third], hashes[third], keys[third]);
    }
}

static uint64_t sides_in(uint64_t slot)
{
    return slot & TICK ? 3 : 1;
}

mmb_status mmb_shortlist_finish(const mmb_shortlist *list, mmb_outlet *outlet, mmb_error *err)
{
    const struct mmb_section all = {list->slots, list->slots_used};
    uint64_t wanted[MMB_SHORTLIST_BATCH] = {0};
    for (size_t at = 0; at < all.size;) {
        size_t count = 0;
        for (; at < all.size && count < MMB_LENGTH(wanted); at++) {
            const uint64_t slot = slot_at(all, at);
            wanted[count] = slot;
            count += (slot != 0) & mmb_is_wanted(outlet->options, sides_in(slot));
        }
        for (size_t i = 0; i < count && i < LAG; i++)
            fetch_two_lines(record_in(list, wanted[i]));
        for (size_t i = 0; i < count; i++) {
            if (count - i > LAG)
                fetch_two_lines(record_in(list, wanted[i + LAG]));
            MMB_TRY(mmb_give_key(outlet, key_in(list, wanted[i]), sides_in(wanted[i]), err));
        }
        /* The records are in the cache now, and would not be by the time that the outlet fills. */
        MMB_TRY(mmb_outlet_flush(outlet, err));
    }
    return MMB_OK;
}
