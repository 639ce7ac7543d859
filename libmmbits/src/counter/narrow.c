#include "counter/narrow.h"

#include "core/system.h"
#include "core/threads.h"
#include "simd/cells.h"

enum {
    CELL_BITS = 2,
    CELLS_PER_WORD = 32,
    SLAB_WORDS = (1 << MMB_SLAB_SHIFT) / CELLS_PER_WORD,
    SLAB_SIZE = SLAB_WORDS * sizeof(uint64_t),
    MARK_WORDS = SLAB_WORDS / 64,
    FOUND_LIMIT = 1 << 18,
    PREFETCH_AHEAD = 32,
};

#define LAST_CELL ((uint64_t)1 << (64 - CELL_BITS))

mmb_status mmb_narrow_init(mmb_narrow *narrow, size_t first, size_t memory, bool of_sides,
                           mmb_error *err)
{
    *narrow = (mmb_narrow){.first = first,
                           .of_sides = of_sides,
                           .slab_limit = mmb_min(memory / SLAB_SIZE, MMB_NARROW_PARTITIONS)};
    for (size_t i = 0; i < MMB_NARROW_PARTITIONS; i++)
        pthread_mutex_init(&narrow->slabs[i].mutex, NULL);
    narrow->memory = mmb_pages_new(narrow->slab_limit * SLAB_SIZE, MMB_HUGE_PAGES);
    return narrow->memory ? MMB_OK : MMB_FAIL_MEMORY(err);
}

void mmb_narrow_free(mmb_narrow *narrow)
{
    mmb_pages_free(narrow->memory, narrow->slab_limit * SLAB_SIZE);
    for (size_t i = 0; i < MMB_NARROW_PARTITIONS; i++)
        pthread_mutex_destroy(&narrow->slabs[i].mutex);
}

size_t mmb_narrow_memory_used(const mmb_narrow *narrow)
{
    return mmb_min(mmb_round_up(narrow->slabs_asked * SLAB_SIZE, MMB_HUGE_PAGE),
                   narrow->slab_limit * SLAB_SIZE);
}

struct slab {
    uint64_t *words;
    uint64_t *marks; /* A bit for each word that may not be zero; NULL if nobody needs to know. */
    bool of_sides;
};

MMB_INLINE void apply(struct slab slab, bool of_sides, const uint8_t *records, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const size_t ahead = mmb_min(i + PREFETCH_AHEAD, count - 1);
        __builtin_prefetch(&slab.words[mmb_load32(records + 4 * ahead) / 4 / CELLS_PER_WORD], 1);

        const uint32_t record = mmb_load32(records + 4 * i);
        const size_t at = record / 4 / CELLS_PER_WORD;
        const unsigned shift = record / 4 % CELLS_PER_WORD * CELL_BITS;
        if (of_sides)
            slab.words[at] |= (uint64_t)(record & 3) << shift;
        else
            slab.words[at] += (uint64_t)((slab.words[at] >> shift & 3) != 3) << shift;
        if (slab.marks)
            slab.marks[at / 64] |= (uint64_t)1 << at % 64;
    }
}

static mmb_status apply_records(void *context, const uint8_t *records, size_t size, mmb_error *err)
{
    (void)err;
    const struct slab *slab = context;
    if (slab->of_sides)
        apply(*slab, true, records, size / sizeof(uint32_t));
    else
        apply(*slab, false, records, size / sizeof(uint32_t));
    return MMB_OK;
}

mmb_status mmb_narrow_absorb(mmb_narrow *narrow, mmb_partitions *partitions, mmb_error *err)
{
    const size_t mean = partitions->arena_used / MMB_NARROW_PARTITIONS;
    for (size_t index = 0; index < MMB_NARROW_PARTITIONS; index++) {
        const bool busy = mmb_partition_size(partitions, narrow->first + index) > mean / 4;
        pthread_mutex_lock(&narrow->slabs[index].mutex);
        uint8_t **cells = &narrow->slabs[index].cells;
        if (!*cells && busy && narrow->slabs_asked < narrow->slab_limit) {
            const size_t number = narrow->slabs_asked++;
            if (number < narrow->slab_limit)
                *cells = narrow->memory + number * SLAB_SIZE;
        }
        struct slab slab = {(uint64_t *)*cells, NULL, narrow->of_sides};
        const mmb_status status =
            slab.words
                ? mmb_partitions_take(partitions, narrow->first + index, apply_records, &slab, err)
                : MMB_OK;
        pthread_mutex_unlock(&narrow->slabs[index].mutex);
        MMB_TRY(status);
    }
    return MMB_OK;
}

/* One worker's partition. Scanning visits only marked words, and leaves them zero for the next, so
 * a partition of few values costs little. */
struct scanner {
    uint64_t words[SLAB_WORDS];
    uint64_t marks[MARK_WORDS];
    uint32_t found[FOUND_LIMIT]; /* As records, but with the whole cell as their weight. */
    size_t found_count;
    struct slab slab;
    size_t next_mark;
};

struct finishing {
    mmb_narrow *narrow;
    const mmb_partitions *partitions; /* Of each workspace. */
    unsigned workspace_count;
    mmb_emitter *emitter;
    uint64_t wanted[4]; /* For each cell value: all ones if it is part of the answer. */
    struct scanner *scanners[MMB_MAX_THREADS];
};

/* Goes on from where it last stopped, until `found` may have no room for another mark's worth. */
static void scan(const struct finishing *finishing, struct scanner *scanner)
{
    const uint64_t *wanted = finishing->wanted;
    uint64_t *words = scanner->slab.words;
    size_t count = 0;
    for (; scanner->next_mark < MARK_WORDS && count + 64 * CELLS_PER_WORD <= FOUND_LIMIT;
         scanner->next_mark++) {
        for (uint64_t marks = scanner->marks[scanner->next_mark]; marks; marks &= marks - 1) {
            const size_t at = scanner->next_mark * 64 + (size_t)__builtin_ctzll(marks);
            const uint64_t low = words[at];
            const uint64_t high = low >> 1;
            uint64_t cells =
                ((low & ~high & wanted[1]) | (~low & high & wanted[2]) | (low & high & wanted[3])) &
                mmb_cell_ones(CELL_BITS);
            /* Whether a word has a wanted cell is unpredictable, so the first round is no branch.
             */
            do {
                const unsigned shift = (unsigned)__builtin_ctzll(cells | LAST_CELL);
                scanner->found[count] =
                    (uint32_t)((at * CELLS_PER_WORD + shift / CELL_BITS) << 2 | (low >> shift & 3));
                count += cells != 0;
                cells &= cells - 1;
            } while (cells);
            words[at] = 0;
        }
        scanner->marks[scanner->next_mark] = 0;
    }
    scanner->found_count = count;
}

static mmb_status count_partition(void *context, size_t index, unsigned worker, mmb_error *err)
{
    struct finishing *finishing = context;
    const mmb_narrow *narrow = finishing->narrow;
    if (!finishing->scanners[worker])
        finishing->scanners[worker] = mmb_pages_new(sizeof(struct scanner), MMB_HUGE_PAGES);
    struct scanner *scanner = finishing->scanners[worker];
    if (!scanner)
        return MMB_FAIL_MEMORY(err);

    scanner->slab = (struct slab){scanner->words, scanner->marks, narrow->of_sides};
    if (narrow->slabs[index].cells) {
        scanner->slab =
            (struct slab){(uint64_t *)narrow->slabs[index].cells, NULL, narrow->of_sides};
        memset(scanner->marks, 0xFF, sizeof scanner->marks);
    }
    for (unsigned workspace = 0; workspace < finishing->workspace_count; workspace++)
        MMB_TRY(mmb_partitions_visit(&finishing->partitions[workspace], narrow->first + index,
                                     apply_records, &scanner->slab, err));
    scanner->next_mark = 0;
    scan(finishing, scanner);
    return MMB_OK;
}

static mmb_status emit_partition(void *context, size_t index, unsigned worker, mmb_error *err)
{
    const struct finishing *finishing = context;
    struct scanner *scanner = finishing->scanners[worker];
    const int64_t base = (int64_t)(index << MMB_SLAB_SHIFT);
    for (; scanner->found_count > 0; scan(finishing, scanner))
        for (size_t i = 0; i < scanner->found_count; i++)
            MMB_TRY(mmb_emit_value(finishing->emitter, base + scanner->found[i] / 4,
                                   scanner->found[i] & 3, err));
    return MMB_OK;
}

mmb_status mmb_narrow_finish(mmb_narrow *narrow, const mmb_partitions *partitions,
                             unsigned workspace_count, unsigned workers, mmb_emitter *emitter,
                             mmb_error *err)
{
    struct finishing finishing = {.narrow = narrow,
                                  .partitions = partitions,
                                  .workspace_count = workspace_count,
                                  .emitter = emitter};
    for (unsigned weight = 1; weight < MMB_LENGTH(finishing.wanted); weight++)
        finishing.wanted[weight] = mmb_is_wanted(emitter->options, weight) ? UINT64_MAX : 0;

    const mmb_status status = mmb_run_tasks(MMB_NARROW_PARTITIONS, workers, count_partition,
                                            emit_partition, &finishing, err);
    for (unsigned i = 0; i < workers; i++)
        mmb_pages_free(finishing.scanners[i], sizeof(struct scanner));
    return status;
}
