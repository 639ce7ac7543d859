#include "spill/partitions.h"

#include "core/error.h"
#include "core/system.h"

#include <stdlib.h>

enum {
    /* Half of each partition's last block is slack, so a full arena must hold several for each. */
    BLOCKS_PER_PARTITION = 4,
    VECTORS_PER_WRITE = 256,
    READ_SIZE = 128 * 1024,
    PREFETCH_SIZE = 512,
};

/* A block goes to the file from `size` onwards. */
struct block {
    struct block *previous;
    uint64_t size; /* Of the records. For the newest block of a chain, the cursor knows instead. */
    uint8_t records[];
};

/* What one spill wrote for one partition: the place of the extent before it, then blocks. Linking
 * them on disk keeps memory constant, however much is spilled. */
struct extent {
    uint64_t offset;
    uint64_t size; /* Zero: there is no such extent. */
};

struct mmb_chain {
    struct block *newest;
    struct extent spilled;
};

size_t mmb_partitions_for(size_t arena_size)
{
    const size_t most = arena_size / (BLOCKS_PER_PARTITION * MMB_BLOCK_SIZE);
    return mmb_min((size_t)1 << mmb_log2(most | 1), MMB_MAX_PARTITIONS);
}

mmb_status mmb_partitions_init(mmb_partitions *partitions, size_t count, size_t arena_size,
                               const char *temp_dir, mmb_error *err)
{
    *partitions = (mmb_partitions){.count = count,
                                   .cursors = calloc(count, sizeof(mmb_cursor)),
                                   .chains = calloc(count, sizeof(struct mmb_chain)),
                                   .arena = mmb_pages_new(arena_size, MMB_HUGE_PAGES),
                                   .arena_size = arena_size,
                                   .file.folder = temp_dir};
    if (!partitions->cursors || !partitions->chains || !partitions->arena)
        return MMB_FAIL_MEMORY(err);
    return MMB_OK;
}

void mmb_partitions_free(mmb_partitions *partitions)
{
    if (partitions->count == 0)
        return;
    mmb_scratch_close(&partitions->file);
    mmb_pages_free(partitions->arena, partitions->arena_size);
    free(partitions->chains);
    free(partitions->cursors);
    *partitions = (mmb_partitions){0};
}

static size_t newest_block_size(const mmb_partitions *partitions, size_t index)
{
    return (size_t)(partitions->cursors[index].next - partitions->chains[index].newest->records);
}

uint8_t *mmb_partitions_extend(mmb_partitions *partitions, size_t index, size_t size)
{
    const size_t block_size = mmb_round_up(sizeof(struct block) + size, MMB_BLOCK_SIZE);
    if (block_size > partitions->arena_size - partitions->arena_used)
        return NULL;

    struct mmb_chain *chain = &partitions->chains[index];
    struct block *fresh = (struct block *)(partitions->arena + partitions->arena_used);
    partitions->arena_used += block_size;
    partitions->arena_peak = mmb_max(partitions->arena_peak, partitions->arena_used);
    partitions->largest_block = mmb_max(partitions->largest_block, block_size);

    if (chain->newest)
        chain->newest->size = newest_block_size(partitions, index);
    fresh->previous = chain->newest;
    chain->newest = fresh;
    partitions->cursors[index] = (mmb_cursor){fresh->records + size, (uint8_t *)fresh + block_size};
    return fresh->records;
}

static size_t block_size_in(const mmb_partitions *partitions, size_t index,
                            const struct block *block)
{
    return block == partitions->chains[index].newest ? newest_block_size(partitions, index)
                                                     : block->size;
}

size_t mmb_partition_size(const mmb_partitions *partitions, size_t index)
{
    size_t size = 0;
    for (const struct block *at = partitions->chains[index].newest; at; at = at->previous)
        size += block_size_in(partitions, index, at);
    return size;
}

size_t mmb_partitions_memory_used(const mmb_partitions *partitions)
{
    return mmb_min(mmb_round_up(partitions->arena_peak, MMB_HUGE_PAGE), partitions->arena_size);
}

static void forget(mmb_partitions *partitions, size_t index)
{
    partitions->chains[index].newest = NULL;
    partitions->cursors[index] = (mmb_cursor){0};
}

void mmb_partitions_clear(mmb_partitions *partitions)
{
    for (size_t i = 0; i < partitions->count; i++)
        forget(partitions, i);
    partitions->arena_used = 0;
}

mmb_status mmb_partitions_spill(mmb_partitions *partitions, mmb_error *err)
{
    for (size_t index = 0; index < partitions->count; index++) {
        struct mmb_chain *chain = &partitions->chains[index];
        if (!chain->newest)
            continue;
        chain->newest->size = newest_block_size(partitions, index);

        const uint64_t start = partitions->file.size;
        struct iovec vectors[VECTORS_PER_WRITE] = {{&chain->spilled, sizeof chain->spilled}};
        size_t count = 1;
        for (struct block *at = chain->newest; at; at = at->previous) {
            vectors[count++] = (struct iovec){&at->size, sizeof at->size + at->size};
            if (count == VECTORS_PER_WRITE || !at->previous) {
                MMB_TRY(mmb_scratch_append(&partitions->file, vectors, count, err));
                count = 0;
            }
        }
        chain->spilled = (struct extent){start, partitions->file.size - start};
    }
    mmb_partitions_clear(partitions);
    return MMB_OK;
}

mmb_status mmb_partitions_release(mmb_partitions *partitions, mmb_error *err)
{
    MMB_TRY(mmb_partitions_spill(partitions, err));
    mmb_pages_free(partitions->arena, partitions->arena_size);
    partitions->arena = NULL;
    partitions->arena_size = 0;
    return MMB_OK;
}

mmb_status mmb_partitions_spill_records(mmb_partitions *partitions, size_t index,
                                        const uint8_t *records, size_t size, mmb_error *err)
{
    struct extent *spilled = &partitions->chains[index].spilled;
    const uint64_t start = partitions->file.size;
    uint64_t block_size = size;
    struct iovec vectors[] = {
        {spilled, sizeof *spilled}, {&block_size, sizeof block_size}, {(void *)records, size}};
    MMB_TRY(mmb_scratch_append(&partitions->file, vectors, MMB_LENGTH(vectors), err));
    *spilled = (struct extent){start, partitions->file.size - start};
    partitions->largest_block = mmb_max(partitions->largest_block, size);
    return MMB_OK;
}

struct reader {
    const mmb_partitions *partitions;
    uint8_t *buffer; /* Large enough for an extent's link and any block. */
    size_t buffer_size;
    mmb_record_visitor *visit;
    void *context;
};

/* Visits the blocks of *where, then makes that the extent before it. */
static mmb_status visit_extent(const struct reader *reader, struct extent *where, mmb_error *err)
{
    const struct extent whole = *where;
    for (uint64_t done = 0; done < whole.size;) {
        const size_t size = mmb_min(reader->buffer_size, whole.size - done);
        MMB_TRY(mmb_scratch_read(&reader->partitions->file, reader->buffer, size,
                                 whole.offset + done, err));

        size_t at = 0;
        if (done == 0) {
            memcpy(where, reader->buffer, sizeof *where);
            at = sizeof *where;
        }
        /* A block that the buffer cuts short is read again, from its start. */
        while (size - at >= sizeof(uint64_t)) {
            const uint64_t records = mmb_load64(reader->buffer + at);
            if (records > size - at - sizeof records)
                break;
            at += sizeof records;
            MMB_TRY(reader->visit(reader->context, reader->buffer + at, records, err));
            at += records;
        }
        if (at == 0)
            return mmb_scratch_corrupt(&reader->partitions->file, err);
        done += at;
    }
    return MMB_OK;
}

static mmb_status visit_memory(const mmb_partitions *partitions, size_t index,
                               mmb_record_visitor *visit, void *context, mmb_error *err)
{
    for (const struct block *at = partitions->chains[index].newest; at; at = at->previous) {
        /* The hardware would not see the next block coming. */
        for (size_t line = 0; line < PREFETCH_SIZE && at->previous; line += 64)
            __builtin_prefetch((const uint8_t *)at->previous + line);
        MMB_TRY(visit(context, at->records, block_size_in(partitions, index, at), err));
    }
    return MMB_OK;
}

mmb_status mmb_partitions_visit(const mmb_partitions *partitions, size_t index,
                                mmb_record_visitor *visit, void *context, mmb_error *err)
{
    struct extent where = partitions->chains[index].spilled;
    MMB_TRY(visit_memory(partitions, index, visit, context, err));
    if (where.size == 0)
        return MMB_OK;

    const size_t size = READ_SIZE + partitions->largest_block;
    const struct reader reader = {partitions, malloc(size), size, visit, context};
    mmb_status status = reader.buffer ? MMB_OK : MMB_FAIL_MEMORY(err);
    while (status == MMB_OK && where.size > 0)
        status = visit_extent(&reader, &where, err);
    free(reader.buffer);
    return status;
}

mmb_status mmb_partitions_take(mmb_partitions *partitions, size_t index, mmb_record_visitor *visit,
                               void *context, mmb_error *err)
{
    MMB_TRY(visit_memory(partitions, index, visit, context, err));
    forget(partitions, index);
    return MMB_OK;
}
