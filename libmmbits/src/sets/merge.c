/* Merging sets, a chunk of every input at a time. */
#include "core/error.h"
#include "core/threads.h"
#include "kinds/bloom/overlap.h"
#include "kinds/bloom/sizing.h"
#include "sets/mismatch.h"
#include "store/chunks.h"
#include "store/output.h"

#include <mmbits/merge.h>

#include <stdlib.h>

struct merge {
    mmb_set_operation operation;
    mmb_build_options options;
    mmb_locked_file *inputs;
    size_t count; /* Of the inputs that need closing. */

    mmb_header header; /* Of the result. */
    uint64_t chunks;   /* The most that any input has in use. */
};

static mmb_status check_request(struct merge *merge, size_t count, mmb_set_operation operation,
                                const mmb_build_options *options, mmb_error *err)
{
    *merge = (struct merge){.operation = operation};
    if (count == 0)
        return MMB_FAIL(err, MMB_ERR_ARGUMENT, "a merge needs at least one input");
    if (operation < MMB_UNION || operation > MMB_XOR)
        return MMB_FAIL(err, MMB_ERR_ARGUMENT, "unknown set operation %d", (int)operation);
    return mmb_resolve_build_options(options, &merge->options, err);
}

static bool intersects_filters(const struct merge *merge)
{
    return merge->operation == MMB_INTERSECTION && merge->count > 1 &&
           merge->header.kind == MMB_BLOOM;
}

static mmb_status open_inputs(struct merge *merge, const char *const *paths, size_t count,
                              mmb_error *err)
{
    merge->inputs = calloc(count, sizeof *merge->inputs);
    if (!merge->inputs)
        return MMB_FAIL_MEMORY(err);
    for (size_t i = 0; i < count; i++) {
        merge->count++;
        MMB_TRY(mmb_locked_open(&merge->inputs[i], paths[i], merge->options.wait, err));
        merge->chunks = mmb_max(merge->chunks, merge->inputs[i].chunks);
    }
    MMB_TRY(mmb_check_mergeable(merge->inputs, count, merge->operation, err));

    /* The result leaves out any optional field that this release does not know. */
    merge->header = merge->inputs[0].file.header;
    merge->header.intersected = intersects_filters(merge);
    for (size_t i = 0; i < count; i++)
        merge->header.intersected |= merge->inputs[i].file.header.intersected;
    mmb_header_derive(&merge->header);
    return MMB_OK;
}

static mmb_status release_inputs(const struct merge *merge, mmb_status status, mmb_error *err)
{
    for (size_t i = 0; i < merge->count; i++)
        status = mmb_locked_release(&merge->inputs[i], status, err);
    return status;
}

static void close_inputs(struct merge *merge)
{
    for (size_t i = 0; i < merge->count; i++)
        mmb_locked_close(&merge->inputs[i]);
    free(merge->inputs);
}

/* Unless *has_bytes, the chunk is empty, whatever is in `out`. An input is not read where it cannot
 * matter. */
static mmb_status merge_chunk(const struct merge *merge, uint64_t chunk, uint8_t *out,
                              bool *has_bytes, mmb_error *err)
{
    const mmb_set_operation operation = merge->operation;
    const size_t size = mmb_chunk_size(&merge->header, chunk);
    *has_bytes = false;
    for (size_t i = 0; i < merge->count; i++) {
        const uint8_t *bytes;
        MMB_TRY(mmb_locked_chunk(&merge->inputs[i], chunk, &bytes, err));
        if (!bytes && (operation == MMB_INTERSECTION || (operation == MMB_DIFFERENCE && i == 0))) {
            if (*has_bytes)
                memset(out, 0, size);
            *has_bytes = false;
            break;
        }
        if (bytes && *has_bytes)
            mmb_best_kernels()->combine(out, bytes, size, operation, merge->header.cell_bits);
        else if (bytes)
            memcpy(out, bytes, size);
        *has_bytes |= bytes != NULL;
    }
    return MMB_OK;
}

static mmb_status fill_window(void *context, mmb_window *window, mmb_error *err)
{
    for (size_t i = 0; i < window->chunks; i++)
        MMB_TRY(merge_chunk(context, window->first_chunk + i, window->bytes + i * MMB_CHUNK_SIZE,
                            &window->touched[i], err));
    return MMB_OK;
}

static mmb_status check_room(const struct merge *merge, const char *name, uint64_t cells_set,
                             mmb_error *err)
{
    const mmb_header *header = &merge->header;
    if (!mmb_is_filter(header->kind))
        return MMB_OK;

    /* A filter that was stored past its limit can still be copied. */
    uint64_t limit = mmb_fill_limit(header);
    for (size_t i = 0; i < merge->count && !mmb_records_limit(header); i++)
        limit = mmb_max(limit, merge->inputs[i].cells_set);
    if (cells_set <= limit)
        return MMB_OK;
    return mmb_fail_full(header, name, cells_set,
                         mmb_advise_capacity(merge->inputs, merge->count).text, err);
}

static mmb_status write_result(struct merge *merge, mmb_output *output, mmb_error *err)
{
    const mmb_params params = mmb_params_of_header(&merge->header);
    const mmb_payload_source source = {fill_window, merge, merge->chunks, MMB_STREAM_WINDOW_CHUNKS,
                                       (unsigned)merge->options.threads};
    MMB_TRY(mmb_output_check_target(output, &params, &merge->options, err));
    for (size_t i = 0; i < merge->count; i++)
        MMB_TRY(mmb_draft_limit_to_set(&output->draft, &merge->inputs[i], err));
    /* Only a union is empty just for want of input, as after a failed download. */
    output->guards_members &= merge->operation == MMB_UNION;
    MMB_TRY(release_inputs(merge, mmb_output_write(output, &merge->header, &source, err), err));
    MMB_TRY(check_room(merge, output->draft.path, output->cells_set, err));
    return mmb_output_publish(output, err);
}

mmb_status mmb_merge(const char *path, const char *const *inputs, size_t input_count,
                     mmb_set_operation operation, const mmb_build_options *options, mmb_error *err)
{
    struct merge merge;
    MMB_TRY(check_request(&merge, input_count, operation, options, err));

    /* The target comes first: if it is an input too, nobody may replace it once it has been read.
     */
    mmb_output output;
    mmb_status status = mmb_output_begin(&output, path, &merge.options, err);
    if (status == MMB_OK)
        status = open_inputs(&merge, inputs, input_count, err);
    if (status == MMB_OK)
        status = write_result(&merge, &output, err);
    close_inputs(&merge);
    mmb_output_end(&output);
    return status;
}

struct dry_run {
    const struct merge *merge;
    uint8_t *scratch; /* A chunk for each worker. */
    atomic_uint_fast64_t cells_set;
};

static mmb_status count_chunk(void *context, size_t chunk, unsigned worker, mmb_error *err)
{
    struct dry_run *run = context;
    const mmb_header *header = &run->merge->header;
    uint8_t *bytes = run->scratch + worker * MMB_CHUNK_SIZE;
    bool has_bytes;
    MMB_TRY(merge_chunk(run->merge, chunk, bytes, &has_bytes, err));
    if (has_bytes)
        run->cells_set += mmb_count_cells(header, bytes, mmb_chunk_size(header, chunk));
    return MMB_OK;
}

static mmb_status count_result(const struct merge *merge, uint64_t *counts, mmb_error *err)
{
    for (size_t i = 0; i < merge->count; i++)
        counts[i] = mmb_count_members(&merge->inputs[i].file.header, merge->inputs[i].cells_set);

    const unsigned threads = (unsigned)merge->options.threads;
    if (intersects_filters(merge) && mmb_can_estimate_overlap(merge->inputs, merge->count))
        return release_inputs(
            merge,
            mmb_estimate_overlap(merge->inputs, merge->count, threads, &counts[merge->count], err),
            err);

    struct dry_run run = {merge, malloc(threads * MMB_CHUNK_SIZE), 0};
    if (!run.scratch)
        return MMB_FAIL_MEMORY(err);
    const mmb_status status = mmb_run_tasks(merge->chunks, threads, count_chunk, NULL, &run, err);
    free(run.scratch);
    MMB_TRY(release_inputs(merge, status, err));

    counts[merge->count] = mmb_count_members(&merge->header, run.cells_set);
    return check_room(merge, "the result", run.cells_set, err);
}

mmb_status mmb_merge_counts(const char *const *inputs, size_t input_count,
                            mmb_set_operation operation, const mmb_build_options *options,
                            uint64_t *counts, mmb_error *err)
{
    struct merge merge;
    MMB_TRY(check_request(&merge, input_count, operation, options, err));
    mmb_status status = open_inputs(&merge, inputs, input_count, err);
    if (status == MMB_OK)
        status = count_result(&merge, counts, err);
    close_inputs(&merge);
    return status;
}
