/* The bits that filters share overstate their common keys, since different keys set the same bit.
 * But a union is a true filter of its keys, so inclusion and exclusion over the unions works. */
#include "kinds/bloom/overlap.h"

#include "core/error.h"
#include "core/threads.h"
#include "kinds/bloom/sizing.h"
#include "store/chunks.h"

#include <stdlib.h>

enum {
    MAX_INPUTS = 8, /* Each one doubles the work. */

    /* A union's size is read from its clear bits. This many keep the standard error of an overlap
     * within a few hundredths of the capacity. */
    MIN_CLEAR_BITS = 1024,
};

struct unions {
    const mmb_locked_file *inputs;
    size_t count;
    uint8_t *scratch; /* For each worker, a chunk of zeros and then one for each input. */
    atomic_uint_fast64_t bits_set[1 << MAX_INPUTS]; /* Bit i of the index: input i takes part. */
};

bool mmb_can_estimate_overlap(const mmb_locked_file *inputs, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (inputs[i].file.header.intersected)
            return false;
    return count <= MAX_INPUTS;
}

/* Counts each union that extends `subset`, whose bits are `united`, with inputs from `first` on. */
static void count_supersets(struct unions *unions, const uint8_t *const *chunks, size_t size,
                            unsigned subset, size_t first, uint8_t *united)
{
    uint8_t *extended = united + MMB_CHUNK_SIZE;
    for (size_t i = first; i < unions->count; i++) {
        memcpy(extended, united, size);
        if (chunks[i])
            mmb_best_kernels()->combine(extended, chunks[i], size, MMB_UNION, 1);
        unions->bits_set[subset | 1U << i] +=
            mmb_count_cells(&unions->inputs->file.header, extended, size);
        count_supersets(unions, chunks, size, subset | 1U << i, i + 1, extended);
    }
}

static mmb_status count_chunk(void *context, size_t chunk, unsigned worker, mmb_error *err)
{
    struct unions *unions = context;
    const uint8_t *chunks[MAX_INPUTS];
    for (size_t i = 0; i < unions->count; i++)
        MMB_TRY(mmb_locked_chunk(&unions->inputs[i], chunk, &chunks[i], err));
    count_supersets(unions, chunks, mmb_chunk_size(&unions->inputs->file.header, chunk), 0, 0,
                    unions->scratch + worker * (unions->count + 1) * MMB_CHUNK_SIZE);
    return MMB_OK;
}

mmb_status mmb_estimate_overlap(const mmb_locked_file *inputs, size_t count, unsigned threads,
                                uint64_t *keys, mmb_error *err)
{
    const mmb_header *header = &inputs->file.header;
    struct unions unions = {inputs, count, calloc(threads * (count + 1), MMB_CHUNK_SIZE), {0}};
    if (!unions.scratch)
        return MMB_FAIL_MEMORY(err);
    const mmb_status status =
        mmb_run_tasks(header->chunks, threads, count_chunk, NULL, &unions, err);
    free(unions.scratch);
    MMB_TRY(status);

    const unsigned all = (1U << count) - 1;
    int64_t common_keys = 0;
    int64_t common_bits = 0;
    for (unsigned subset = 1; subset <= all; subset++) {
        const int64_t sign = __builtin_parity(subset) ? 1 : -1;
        common_keys += sign * (int64_t)mmb_estimate_keys(header, unions.bits_set[subset]);
        common_bits += sign * (int64_t)unions.bits_set[subset];
    }

    /* Noise must not take the estimate below zero, or above what the common bits could hold. */
    if (common_bits > 0 && header->positions - unions.bits_set[all] < MIN_CLEAR_BITS)
        *keys = MMB_NO_COUNT;
    else if (common_keys < 0)
        *keys = 0;
    else
        *keys = mmb_min((uint64_t)common_keys, mmb_estimate_keys(header, (uint64_t)common_bits));
    return MMB_OK;
}
