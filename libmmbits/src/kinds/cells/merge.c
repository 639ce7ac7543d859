#include "kinds/cells/merge.h"

#include <stdlib.h>

/* Unless *has_bytes, the chunk is empty, whatever is in `out`. An input is not read where it cannot
 * matter. */
static mmb_status merge_chunk(const mmb_merging *merging, uint64_t chunk, uint8_t *out,
                              bool *has_bytes, mmb_error *err)
{
    const mmb_set_operation operation = merging->operation;
    const size_t size = mmb_chunk_size(&merging->header, chunk);
    *has_bytes = false;
    for (size_t i = 0; i < merging->count; i++) {
        mmb_chunk_view view;
        const mmb_status status = mmb_locked_chunk(&merging->inputs[i], chunk, &view, err);
        const bool is_empty = status != MMB_OK || !view.bytes;
        if (!is_empty && *has_bytes)
            mmb_best_kernels()->combine(out, out, view.bytes, size, operation,
                                        merging->header.cell_bits);
        else if (!is_empty)
            memcpy(out, view.bytes, size);
        mmb_view_free(&view);
        MMB_TRY(status);

        if (is_empty &&
            (operation == MMB_INTERSECTION || (operation == MMB_DIFFERENCE && i == 0))) {
            if (*has_bytes)
                memset(out, 0, size);
            *has_bytes = false;
            break;
        }
        *has_bytes |= !is_empty;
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

struct dry_run {
    const mmb_merging *merging;
    uint8_t *scratch; /* A chunk for each worker. */
    atomic_uint_fast64_t cells_set;
};

static mmb_status count_chunk(void *context, size_t chunk, unsigned worker, mmb_error *err)
{
    struct dry_run *run = context;
    const mmb_header *header = &run->merging->header;
    uint8_t *bytes = run->scratch + worker * MMB_CHUNK_SIZE;
    bool has_bytes;
    MMB_TRY(merge_chunk(run->merging, chunk, bytes, &has_bytes, err));
    if (has_bytes)
        run->cells_set += mmb_count_cells(header, bytes, mmb_chunk_size(header, chunk));
    return MMB_OK;
}

mmb_status mmb_merge_cells(mmb_merging *merging, mmb_output *output, uint64_t *cells_set,
                           mmb_error *err)
{
    const unsigned threads = (unsigned)merging->options.threads;
    uint64_t chunks = 0;
    for (size_t i = 0; i < merging->count; i++)
        chunks = mmb_max(chunks, merging->inputs[i].chunks);

    if (output) {
        const mmb_payload_source source = {fill_window, merging, chunks, MMB_STREAM_WINDOW_CHUNKS,
                                           threads};
        MMB_TRY(mmb_output_write(output, &merging->header, &source, err));
        *cells_set = output->cells_set;
        return MMB_OK;
    }

    struct dry_run run = {merging, malloc(threads * MMB_CHUNK_SIZE), 0};
    if (!run.scratch)
        return MMB_FAIL_MEMORY(err);
    const mmb_status status = mmb_run_tasks(chunks, threads, count_chunk, NULL, &run, err);
    free(run.scratch);
    *cells_set = run.cells_set;
    return status;
}
