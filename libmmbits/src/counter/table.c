#include "counter/table.h"

#include "core/error.h"
#include "core/system.h"

enum {
    FEWEST_SLOTS = 256,
    PREFETCH_AHEAD = 12,
};

struct mmb_slot {
    uint32_t hash;
    uint32_t key_offset; /* Zero if the slot is free, since a key follows its record's head. */
};

static void place_slots(mmb_table *table, size_t slot_count)
{
    table->slot_count = slot_count;
    table->slots = (struct mmb_slot *)(table->memory + table->memory_size) - slot_count;
    memset(table->slots, 0, slot_count * sizeof *table->slots);
}

mmb_status mmb_table_init(mmb_table *table, size_t memory, bool of_sides, mmb_error *err)
{
    memory = mmb_min(memory, UINT32_MAX) & ~(sizeof(struct mmb_slot) - 1);
    *table = (mmb_table){.of_sides = of_sides,
                         .memory = mmb_pages_new(memory, MMB_HUGE_PAGES),
                         .memory_size = memory};
    if (!table->memory)
        return MMB_FAIL_MEMORY(err);
    place_slots(table, FEWEST_SLOTS);
    return MMB_OK;
}

void mmb_table_free(mmb_table *table)
{
    mmb_pages_free(table->memory, table->memory_size);
    table->memory = NULL;
}

/* Partitions are much alike, so the next will need about as many slots as the last. */
void mmb_table_clear(mmb_table *table)
{
    size_t slot_count = table->slot_count;
    while (slot_count > FEWEST_SLOTS && slot_count > 8 * table->count)
        slot_count /= 2;
    table->used = table->count = 0;
    place_slots(table, slot_count);
}

static struct mmb_slot *free_slot_for(const mmb_table *table, uint32_t hash)
{
    const size_t mask = table->slot_count - 1;
    size_t at = hash & mask;
    while (table->slots[at].key_offset != 0)
        at = (at + 1) & mask;
    return &table->slots[at];
}

static void rebuild(mmb_table *table, size_t slot_count)
{
    place_slots(table, slot_count);
    for (const uint8_t *at = table->memory; at < table->memory + table->used;) {
        mmb_record record;
        at = mmb_read_record(at, &record);
        const size_t offset = (size_t)((const uint8_t *)record.key.data - table->memory);
        *free_slot_for(table, record.hash) = (struct mmb_slot){record.hash, (uint32_t)offset};
    }
}

static bool fits(const mmb_table *table, size_t record_size, size_t slot_count)
{
    return table->used + record_size + slot_count * sizeof(struct mmb_slot) <= table->memory_size;
}

/* Keeps the slots at most half full. A key that is refused stays refused, because neither the
 * records nor the slots of a table that holds any ever shrink. */
static bool make_room(mmb_table *table, size_t record_size)
{
    if (table->count == 0 && !fits(table, record_size, table->slot_count))
        place_slots(table, FEWEST_SLOTS);
    const size_t slot_count = table->slot_count << (2 * table->count >= table->slot_count);
    if (!fits(table, record_size, slot_count))
        return false;
    if (slot_count != table->slot_count)
        rebuild(table, slot_count);
    return true;
}

MMB_INLINE bool holds_key(const uint8_t *held, mmb_key key)
{
    if (mmb_load32(held - MMB_WEIGHTED_HEAD + 4) >> 2 != key.size)
        return false;
    if (key.size == MMB_VALUE_KEY_SIZE)
        return mmb_load64(held) == mmb_load64(key.data);
    return memcmp(held, key.data, key.size) == 0;
}

MMB_INLINE bool add(mmb_table *table, mmb_record record)
{
    const size_t mask = table->slot_count - 1;
    for (size_t at = record.hash & mask; table->slots[at].key_offset != 0; at = (at + 1) & mask) {
        uint8_t *held = table->memory + table->slots[at].key_offset;
        if (table->slots[at].hash == record.hash && holds_key(held, record.key)) {
            const uint64_t weight = mmb_load64(held - sizeof weight);
            mmb_store64(held - sizeof weight,
                        table->of_sides ? weight | record.weight : weight + record.weight);
            return true;
        }
    }
    if (!make_room(table, MMB_WEIGHTED_HEAD + record.key.size))
        return false;

    uint8_t *weight =
        mmb_write_record_head(table->memory + table->used, record.hash, record.key.size, 0);
    mmb_store64(weight, record.weight);
    memcpy(weight + sizeof record.weight, record.key.data, record.key.size);
    *free_slot_for(table, record.hash) =
        (struct mmb_slot){record.hash, (uint32_t)(table->used + MMB_WEIGHTED_HEAD)};
    table->used += MMB_WEIGHTED_HEAD + record.key.size;
    table->count++;
    return true;
}

const uint8_t *mmb_table_add(mmb_table *table, const uint8_t *records, const uint8_t *end)
{
    mmb_record record;
    const uint8_t *ahead = records;
    for (size_t lead = 0; records < end; lead--) {
        for (; lead < PREFETCH_AHEAD && ahead < end; lead++) {
            ahead = mmb_read_record(ahead, &record);
            __builtin_prefetch(&table->slots[record.hash & (table->slot_count - 1)]);
        }
        const uint8_t *next = mmb_read_record(records, &record);
        if (!add(table, record))
            break;
        records = next;
    }
    return records;
}
