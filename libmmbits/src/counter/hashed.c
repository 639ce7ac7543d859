#include "counter/hashed.h"

#include "core/error.h"
#include "core/hash.h"
#include "core/threads.h"

/* The pieces in which a table is spilled. A reader's buffer must hold one. */
#define PIECE_SIZE (64 * MMB_KIB)
#define MOST_SPLITS 64

struct combiner {
    mmb_partitions *partitions;
    size_t index;
    mmb_table *table;
};

static mmb_status spill_table(const struct combiner *combiner, mmb_error *err)
{
    const uint8_t *end = combiner->table->memory + combiner->table->used;
    for (const uint8_t *at = combiner->table->memory; at < end;) {
        const uint8_t *start = at;
        mmb_record record;
        while (at < end && (size_t)(at - start) < PIECE_SIZE)
            at = mmb_read_record(at, &record);
        MMB_TRY(mmb_partitions_spill_records(combiner->partitions, combiner->index, start,
                                             (size_t)(at - start), err));
    }
    mmb_table_clear(combiner->table);
    return MMB_OK;
}

static mmb_status combine_records(void *context, const uint8_t *records, size_t size,
                                  mmb_error *err)
{
    const struct combiner *combiner = context;
    const uint8_t *end = records + size;
    while ((records = mmb_table_add(combiner->table, records, end)) < end)
        MMB_TRY(spill_table(combiner, err));
    return MMB_OK;
}

/* Ordinary partitions are alike, so once one has not shrunk the others are let be. One that is far
 * larger than the mean must hold a much-repeated key. */
mmb_status mmb_spill_combined(mmb_partitions *partitions, size_t count, mmb_table *table,
                              mmb_error *err)
{
    bool ordinary_ones_shrink = true;
    for (size_t index = 0; index < count; index++) {
        const size_t size = mmb_partition_size(partitions, index);
        const bool ordinary = size / 2 <= partitions->arena_used / count;
        if (size == 0 || (ordinary && !ordinary_ones_shrink))
            continue;

        struct combiner combiner = {partitions, index, table};
        const uint64_t before = partitions->file.size;
        MMB_TRY(mmb_partitions_take(partitions, index, combine_records, &combiner, err));
        MMB_TRY(spill_table(&combiner, err));
        if (ordinary)
            ordinary_ones_shrink = partitions->file.size - before < size / 4 * 3;
    }
    return MMB_OK;
}

/* Counting one partition. Once the table is full, the keys that it holds go on being counted there,
 * and the others are split again by another hash. So each level finishes some keys, however they
 * collide. */
struct level {
    mmb_hashed_job *job;
    mmb_table *table;
    uint64_t depth;
    mmb_partitions overflow;
};

static mmb_status count_records(void *context, const uint8_t *records, size_t size, mmb_error *err)
{
    struct level *level = context;
    mmb_partitions *overflow = &level->overflow;
    const uint8_t *end = records + size;
    while ((records = mmb_table_add(level->table, records, end)) < end) {
        if (overflow->count == 0) {
            const size_t arena = level->job->worker_memory / 4;
            MMB_TRY(mmb_partitions_init(overflow, mmb_min(mmb_partitions_for(arena), MOST_SPLITS),
                                        arena, level->job->temp_dir, err));
        }

        mmb_record record;
        const size_t length = (size_t)(mmb_read_record(records, &record) - records);
        const uint64_t hash = XXH3_64bits_withSeed(record.key.data, record.key.size, level->depth);
        uint8_t *copy;
        while (!(copy = mmb_partitions_append(overflow, mmb_reduce(hash, overflow->count), length)))
            MMB_TRY(mmb_partitions_spill(overflow, err));
        memcpy(copy, records, length);
        records += length;
    }
    return MMB_OK;
}

static mmb_status count_partition(mmb_hashed_job *job, mmb_table *table, uint64_t depth,
                                  const mmb_partitions *partitions, unsigned workspace_count,
                                  size_t index, mmb_error *err)
{
    struct level level = {job, table, depth, {0}};
    mmb_status status = MMB_OK;
    for (unsigned workspace = 0; workspace < workspace_count && status == MMB_OK; workspace++)
        status = mmb_partitions_visit(&partitions[workspace], index, count_records, &level, err);
    if (status == MMB_OK && table->used > 0)
        status = job->deliver(job->context, table->memory, table->used, err);
    mmb_table_clear(table);

    /* The next level needs this one's memory. */
    if (status == MMB_OK && level.overflow.count > 0)
        status = mmb_partitions_release(&level.overflow, err);
    for (size_t i = 0; i < level.overflow.count && status == MMB_OK; i++)
        status = count_partition(job, table, depth + 1, &level.overflow, 1, i, err);
    job->spilled += level.overflow.file.size;
    mmb_partitions_free(&level.overflow);
    return status;
}

struct workers {
    mmb_hashed_job *job;
    struct {
        _Alignas(64) mmb_table table;
    } each[MMB_MAX_THREADS];
};

static mmb_status count_top_partition(void *context, size_t index, unsigned worker, mmb_error *err)
{
    struct workers *workers = context;
    mmb_hashed_job *job = workers->job;
    mmb_table *table = &workers->each[worker].table;
    if (!table->memory)
        MMB_TRY(mmb_table_init(table, job->worker_memory / 2, job->of_sides, err));
    return count_partition(job, table, 1, job->partitions, job->workspace_count, index, err);
}

mmb_status mmb_count_hashed(mmb_hashed_job *job, mmb_error *err)
{
    struct workers workers = {.job = job};
    const mmb_status status =
        mmb_run_tasks(job->partition_count, job->workers, count_top_partition, NULL, &workers, err);
    for (unsigned i = 0; i < job->workers; i++)
        mmb_table_free(&workers.each[i].table);
    return status;
}
