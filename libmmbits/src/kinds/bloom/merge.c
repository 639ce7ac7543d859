/* Merging filters, and estimating how many keys they have in common. */
#include "kinds/cells/merge.h"
#include "kinds/bloom/bloom.h"
#include "kinds/bloom/sizing.h"

#include <inttypes.h>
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

/* Counts each union that extends `subset`, whose bits are `united`, with inputs from `first` on. */
static void count_supersets(struct unions *unions, const mmb_chunk_view *chunks, size_t size,
                            unsigned subset, size_t first, uint8_t *united)
{
    uint8_t *extended = united + MMB_CHUNK_SIZE;
    for (size_t i = first; i < unions->count; i++) {
        if (chunks[i].bytes)
            mmb_best_kernels()->combine(extended, united, chunks[i].bytes, size, MMB_UNION, 1);
        else
            memcpy(extended, united, size);
        unions->bits_set[subset | 1U << i] +=
            mmb_count_cells(&unions->inputs->file->header, extended, size);
        count_supersets(unions, chunks, size, subset | 1U << i, i + 1, extended);
    }
}

static mmb_status count_chunk(void *context, size_t chunk, unsigned worker, mmb_error *err)
{
    struct unions *unions = context;
    mmb_chunk_view chunks[MAX_INPUTS];
    mmb_status status = MMB_OK;
    size_t viewed = 0;
    for (; viewed < unions->count && status == MMB_OK; viewed++)
        status = mmb_locked_chunk(&unions->inputs[viewed], chunk, &chunks[viewed], err);
    if (status == MMB_OK)
        count_supersets(unions, chunks, mmb_chunk_size(&unions->inputs->file->header, chunk), 0, 0,
                        unions->scratch + worker * (unions->count + 1) * MMB_CHUNK_SIZE);
    while (viewed > 0)
        mmb_view_free(&chunks[--viewed]);
    return status;
}

/* The bits that filters share overstate their common keys, since different keys set the same bit.
 * But a union is a true filter of its keys, so inclusion and exclusion over the unions works. */
static mmb_status estimate_overlap(const mmb_locked_file *inputs, size_t count, unsigned threads,
                                   uint64_t *keys, mmb_error *err)
{
    const mmb_header *header = &inputs->file->header;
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

/* A capacity that would hold the keys of all the inputs, even if they share none. */
static mmb_excerpt advise_capacity(const mmb_merging *merging)
{
    uint64_t keys = 0;
    uint64_t largest = 0;
    for (size_t i = 0; i < merging->count; i++) {
        const mmb_locked_file *input = &merging->inputs[i];
        keys += mmb_estimate_keys(&input->file->header, input->cells_set);
        largest = mmb_max(largest, mmb_capacity(&input->file->header));
    }

    /* The margin is for the error of the estimates. */
    mmb_excerpt advice;
    MMB_PRINT(advice.text, "; one capacity of %" PRIu64 " covers all the parts",
              mmb_max(keys + mmb_divide_up(keys, 32), largest));
    return advice;
}

mmb_excerpt mmb_filter_advise_merge(const mmb_merging *merging, const mmb_field_spec *field)
{
    return field->offset == AT_CAPACITY ? advise_capacity(merging) : (mmb_excerpt){""};
}

mmb_status mmb_filter_merge(mmb_merging *merging, mmb_output *output, uint64_t *count,
                            mmb_error *err)
{
    mmb_header *header = &merging->header;
    const bool intersects = merging->operation == MMB_INTERSECTION && merging->count > 1;
    bool any_intersected = false;
    uint64_t limit = mmb_fill_limit(header);
    for (size_t i = 0; i < merging->count; i++) {
        any_intersected |= mmb_is_intersected(&merging->inputs[i].file->header);
        /* A filter that was stored past its limit can still be copied. */
        if (!mmb_records_limit(header))
            limit = mmb_max(limit, merging->inputs[i].cells_set);
    }
    if (intersects && !output && !any_intersected && merging->count <= MAX_INPUTS)
        return estimate_overlap(merging->inputs, merging->count, (unsigned)merging->options.threads,
                                count, err);
    if (intersects || any_intersected) {
        header->bytes[AT_OPTIONAL_FLAGS] = FLAG_INTERSECTED;
        mmb_header_finish(header);
    }

    uint64_t cells_set;
    MMB_TRY(mmb_merge_cells(merging, output, &cells_set, err));
    *count = mmb_estimate_members(header, cells_set);
    if (cells_set <= limit)
        return MMB_OK;
    return mmb_fail_full(header, output ? output->name : "the result", cells_set,
                         advise_capacity(merging).text, err);
}
