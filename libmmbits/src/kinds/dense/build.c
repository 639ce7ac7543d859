/* Building a bitmap or tally. An update is a run: its first position, then its length less one. */
#include "kinds/cells/updates.h"
#include "kinds/dense/dense.h"
#include "kinds/dense/positions.h"
#include "simd/cells.h"

#include <stdlib.h>

enum {
    BLOCK = 256,
    LENGTH_BITS = 24,
};

struct build {
    mmb_builder base;
    /* A bitmap's chunks that runs cover whole. A range then costs a byte for each. */
    atomic_bool *solid;
    mmb_header header;
    /* Consecutive positions gather here, so that sorted input makes few updates. */
    struct {
        _Alignas(64) uint64_t first;
        uint64_t end;
    } pending[MMB_MAX_THREADS];
    mmb_updates updates;
};

MMB_INLINE void apply_to_cells(unsigned cell_bits, unsigned chunk_shift, mmb_window window,
                               const uint8_t *updates, size_t count)
{
    const uint64_t start = window.first_chunk << chunk_shift;
    const uint64_t size = (uint64_t)window.chunks << chunk_shift;

    for (size_t i = 0; i < count; i++) {
        const uint64_t update = mmb_load64(updates + i * sizeof update);
        const uint64_t first = (update >> LENGTH_BITS) - start;
        const uint64_t more = update & (((uint64_t)1 << LENGTH_BITS) - 1);
        if (first >= size)
            continue;
        window.touched[first >> chunk_shift] = true;
        if (cell_bits > 1)
            for (uint64_t position = first; position <= first + more; position++)
                mmb_raise_cell(window.bytes, position, cell_bits);
        else if (MMB_UNLIKELY(more > 0))
            mmb_fill_run(window.bytes, (mmb_run){first, first + more}, true);
        else
            window.bytes[first / 8] |= (uint8_t)(1U << first % 8);
    }
}

static void apply(const mmb_header *header, mmb_window window, const uint8_t *updates, size_t count)
{
    if (mmb_is_bitmap(header))
        apply_to_cells(1, header->chunk_shift, window, updates, count);
    else
        apply_to_cells(MMB_TALLY_BITS, header->chunk_shift, window, updates, count);
}

static mmb_status start(mmb_builder *builder, mmb_error *err)
{
    struct build *build = (struct build *)builder;
    MMB_TRY(mmb_header_of_params(&builder->params, &build->header, err));
    MMB_TRY(mmb_updates_init(&build->updates, builder, &build->header, apply, 0, err));
    if (!mmb_is_bitmap(&build->header))
        return MMB_OK;
    build->solid = calloc(build->header.chunks, sizeof *build->solid);
    return build->solid ? MMB_OK : MMB_FAIL_MEMORY(err);
}

static void free_build(mmb_builder *builder)
{
    struct build *build = (struct build *)builder;
    mmb_updates_free(&build->updates);
    free(build->solid);
}

/* For a run within one chunk. A failure goes to the workspace. */
MMB_INLINE mmb_status add_update(struct build *build, unsigned workspace, size_t region,
                                 mmb_run run)
{
    const uint64_t update = run.first << LENGTH_BITS | (run.last - run.first);
    while (!mmb_updates_append(&build->updates, workspace, region, update))
        MMB_TRY(mmb_updates_flush(&build->updates, workspace,
                                  mmb_workspace_failure(&build->base.workspaces, workspace)));
    return MMB_OK;
}

static mmb_status add_run(struct build *build, unsigned workspace, mmb_run run)
{
    const unsigned shift = build->header.chunk_shift;
    for (uint64_t chunk = run.first >> shift; chunk <= run.last >> shift; chunk++) {
        const mmb_run part = mmb_run_within_chunk(&build->header, run, chunk);
        if (build->solid && (part.last - part.first + 1) >> shift)
            atomic_store_explicit(&build->solid[chunk], true, memory_order_relaxed);
        else
            MMB_TRY(add_update(build, workspace, chunk >> build->updates.region_shift, part));
    }
    return MMB_OK;
}

static mmb_status add(mmb_builder *builder, unsigned workspace, mmb_batch batch, size_t *at,
                      mmb_error *err)
{
    struct build *build = (struct build *)builder;
    const mmb_header *header = &build->header;
    uint64_t positions[BLOCK];
    const size_t count =
        mmb_positions_to_store(header, mmb_batch_slice(batch, *at, BLOCK), positions);
    if (count == 0) {
        mmb_run run;
        MMB_TRY(mmb_run_of_key(header, batch, (*at)++, mmb_is_bitmap(header), &run, err));
        return add_run(build, workspace, run);
    }

    const unsigned shift = header->chunk_shift + build->updates.region_shift;
    uint64_t first = build->pending[workspace].first;
    uint64_t end = build->pending[workspace].end;
    for (size_t i = 0; i < count; i++, end++) {
        if (positions[i] == end)
            continue;
        if (end - first == 1)
            MMB_TRY(add_update(build, workspace, first >> shift, (mmb_run){first, first}));
        else if (end > first)
            MMB_TRY(add_run(build, workspace, (mmb_run){first, end - 1}));
        first = end = positions[i];
    }
    build->pending[workspace].first = first;
    build->pending[workspace].end = end;
    *at += count;
    return MMB_OK;
}

static mmb_status add_range(mmb_builder *builder, unsigned workspace, mmb_range range,
                            mmb_error *err)
{
    struct build *build = (struct build *)builder;
    mmb_run run;
    MMB_TRY(mmb_run_of_range(&build->header, range, &run, err));
    return add_run(build, workspace, run);
}

static mmb_status fill_window(void *context, mmb_window *window, mmb_error *err)
{
    const struct build *build = context;
    MMB_TRY(mmb_updates_fill(&build->updates, window, err));
    for (size_t i = 0; i < window->chunks && build->solid; i++) {
        if (atomic_load_explicit(&build->solid[window->first_chunk + i], memory_order_relaxed)) {
            memset(window->bytes + i * MMB_CHUNK_SIZE, 0xFF, MMB_CHUNK_SIZE);
            window->touched[i] = true;
        }
    }
    return MMB_OK;
}

static mmb_status write_file(mmb_builder *builder, mmb_error *err)
{
    struct build *build = (struct build *)builder;
    for (unsigned i = 0; i < builder->workspaces.count; i++)
        if (build->pending[i].end > build->pending[i].first)
            (void)add_run(build, i, (mmb_run){build->pending[i].first, build->pending[i].end - 1});
    MMB_TRY(mmb_workspaces_check(&builder->workspaces, err));
    const mmb_payload_source source = mmb_updates_source(&build->updates, builder, fill_window);
    return mmb_output_write(&builder->output, build->updates.header, &source, err);
}

const mmb_build_operations mmb_dense_build = {sizeof(struct build), start,     add, add_range,
                                              write_file,           free_build};
