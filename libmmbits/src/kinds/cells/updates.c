#include "kinds/cells/updates.h"

#include "core/error.h"
#include "core/threads.h"
#include "kinds/bloom/probe.h"
#include "sets/strokes.h"
#include "spill/partitions.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

/* A region should fit the second-level cache. */
#define SMALLEST_REGION_SHIFT 2

/* A pass over the payload pays off once it makes several strokes for each cache line. Past this
 * size, more room would cost more in page faults than it saves. */
#define SMALLEST_ARENA MMB_MIB
#define LARGEST_ARENA (256 * MMB_MIB)

/* Fewer strokes than fill this fraction of a payload are not worth a copy of it. */
#define COPY_SIZE_PER_ARENA 16

enum home {
    IN_SPILL,
    IN_RESIDENT,
    IN_COPIES
};

struct workspace {
    _Alignas(64) mmb_partitions strokes;
    /* Consecutive positions gather here, so that sorted input makes few strokes. */
    uint64_t run_first;
    uint64_t run_end;

    uint8_t *copy; /* Of the payload, if every workspace can have one. */
    bool uses_copy;
};

struct mmb_canvas {
    struct workspace workspaces[MMB_MAX_THREADS];
    const mmb_header *header;
    unsigned workspace_count;

    unsigned region_shift; /* chunk >> region_shift is the chunk's region. */
    size_t regions;
    size_t window_chunks; /* A region that is larger than this is painted in several passes. */

    /* A bitmap's chunks that runs cover whole. A range then costs a byte for each. */
    atomic_bool *solid;

    /* The whole payload, if it fits. Its memory is first used when a workspace fills. */
    uint8_t *resident;
    bool *resident_touched;
    atomic_bool resident_used;
    pthread_mutex_t region_mutexes[MMB_MAX_PARTITIONS];
};

static size_t resident_size(const mmb_canvas *canvas)
{
    return canvas->header->chunks * MMB_CHUNK_SIZE;
}

/* Divides the budget, and returns the size of each workspace's arena. */
static size_t plan(mmb_canvas *canvas, uint64_t memory, enum home *home)
{
    const uint64_t payload = resident_size(canvas);
    const unsigned workspaces = canvas->workspace_count;
    size_t arena = memory / 2 / workspaces;
    *home = IN_SPILL;
    if (canvas->header->kind == MMB_BLOOM && canvas->header->lines <= UINT32_MAX &&
        workspaces * (payload + payload / COPY_SIZE_PER_ARENA + SMALLEST_ARENA) <= memory / 8 * 7) {
        *home = IN_COPIES;
        arena = mmb_max(payload / COPY_SIZE_PER_ARENA, SMALLEST_ARENA);
    } else if (payload <= memory / 4 * 3) {
        *home = IN_RESIDENT;
        const uint64_t wanted = mmb_min(mmb_max(payload, SMALLEST_ARENA), LARGEST_ARENA);
        arena = mmb_min((memory - payload) / workspaces, wanted);
    }

    const uint64_t chunks = canvas->header->chunks;
    canvas->region_shift = SMALLEST_REGION_SHIFT;
    while ((chunks - 1) >> canvas->region_shift >= mmb_partitions_for(arena))
        canvas->region_shift++;
    canvas->regions = ((chunks - 1) >> canvas->region_shift) + 1;

    canvas->window_chunks = (size_t)1 << canvas->region_shift;
    while (*home == IN_SPILL &&
           canvas->window_chunks * MMB_CHUNK_SIZE > memory / 8 * 3 / workspaces)
        canvas->window_chunks /= 2;
    return arena;
}

mmb_status mmb_canvas_new(const mmb_header *header, uint64_t memory, unsigned workspaces,
                          const char *temp_dir, mmb_canvas **out, mmb_error *err)
{
    mmb_canvas *canvas = *out = aligned_alloc(_Alignof(mmb_canvas), sizeof *canvas);
    if (!canvas)
        return MMB_FAIL_MEMORY(err);
    *canvas = (mmb_canvas){.workspace_count = workspaces, .header = header};

    enum home home;
    const size_t arena = plan(canvas, memory, &home);
    for (size_t i = 0; i < canvas->regions; i++)
        pthread_mutex_init(&canvas->region_mutexes[i], NULL);
    for (unsigned i = 0; i < workspaces; i++)
        MMB_TRY(mmb_partitions_init(&canvas->workspaces[i].strokes, canvas->regions, arena,
                                    temp_dir, err));

    if (header->kind == MMB_BITMAP) {
        canvas->solid = calloc(header->chunks, sizeof *canvas->solid);
        if (!canvas->solid)
            return MMB_FAIL_MEMORY(err);
    }
    for (unsigned i = 0; home == IN_COPIES && i < workspaces; i++) {
        canvas->workspaces[i].copy = mmb_pages_new(resident_size(canvas), MMB_HUGE_PAGES);
        if (!canvas->workspaces[i].copy)
            return MMB_FAIL_MEMORY(err);
    }
    if (home == IN_RESIDENT) {
        canvas->resident = mmb_pages_new(resident_size(canvas), MMB_HUGE_PAGES);
        canvas->resident_touched = calloc(header->chunks, sizeof *canvas->resident_touched);
        if (!canvas->resident || !canvas->resident_touched)
            return MMB_FAIL_MEMORY(err);
    }
    return MMB_OK;
}

void mmb_canvas_free(mmb_canvas *canvas)
{
    if (!canvas)
        return;
    for (unsigned i = 0; i < canvas->workspace_count; i++) {
        mmb_partitions_free(&canvas->workspaces[i].strokes);
        mmb_pages_free(canvas->workspaces[i].copy, resident_size(canvas));
    }
    for (size_t i = 0; i < canvas->regions; i++)
        pthread_mutex_destroy(&canvas->region_mutexes[i]);
    mmb_pages_free(canvas->resident, resident_size(canvas));
    free(canvas->resident_touched);
    free(canvas->solid);
    free(canvas);
}

struct painter {
    const mmb_header *header;
    const mmb_window *window;
};

static mmb_status paint_records(void *context, const uint8_t *records, size_t size, mmb_error *err)
{
    (void)err;
    const struct painter *painter = context;
    mmb_paint(painter->header, painter->window, records, size / sizeof(uint64_t));
    return MMB_OK;
}

static mmb_status paint_workspace(const mmb_canvas *canvas, const struct workspace *workspace,
                                  const mmb_window *window, mmb_error *err)
{
    struct painter painter = {canvas->header, window};
    return mmb_partitions_visit(&workspace->strokes, window->first_chunk >> canvas->region_shift,
                                paint_records, &painter, err);
}

static mmb_window resident_window(const mmb_canvas *canvas, size_t region)
{
    const uint64_t first = region << canvas->region_shift;
    return (mmb_window){first, mmb_min(canvas->window_chunks, canvas->header->chunks - first),
                        canvas->resident + first * MMB_CHUNK_SIZE,
                        canvas->resident_touched + first};
}

static mmb_status empty_workspace(mmb_canvas *canvas, struct workspace *workspace, mmb_error *err)
{
    if (!canvas->resident)
        return mmb_partitions_spill(&workspace->strokes, err);

    /* Workspaces start at different regions, so that they seldom wait for each other. */
    atomic_store(&canvas->resident_used, true);
    const size_t start =
        canvas->regions * (size_t)(workspace - canvas->workspaces) / canvas->workspace_count;
    for (size_t i = 0; i < canvas->regions; i++) {
        const size_t region = (start + i) % canvas->regions;
        const mmb_window window = resident_window(canvas, region);
        pthread_mutex_lock(&canvas->region_mutexes[region]);
        const mmb_status status = paint_workspace(canvas, workspace, &window, err);
        pthread_mutex_unlock(&canvas->region_mutexes[region]);
        MMB_TRY(status);
    }
    mmb_partitions_clear(&workspace->strokes);
    return MMB_OK;
}

MMB_INLINE mmb_status add_stroke(mmb_canvas *canvas, struct workspace *workspace, size_t region,
                                 uint64_t stroke, mmb_error *err)
{
    uint8_t *record;
    while (
        MMB_UNLIKELY(!(record = mmb_partitions_append(&workspace->strokes, region, sizeof stroke))))
        MMB_TRY(empty_workspace(canvas, workspace, err));
    mmb_store64(record, stroke);
    return MMB_OK;
}

static mmb_bloom copy_of(const mmb_canvas *canvas, const struct workspace *workspace,
                         unsigned probe)
{
    const mmb_header *header = canvas->header;
    return (mmb_bloom){workspace->copy, header->lines, header->probe_seeds[probe],
                       .hasher = header->hasher};
}

static mmb_status add_probes(mmb_canvas *canvas, struct workspace *workspace, unsigned probe,
                             const uint64_t *hashes, size_t count, mmb_error *err)
{
    const mmb_header *header = canvas->header;
    const uint64_t lines = header->lines;
    const uint64_t seed = header->probe_seeds[probe];
    const unsigned shift =
        header->chunk_shift - mmb_log2(MMB_LINE_POSITIONS) + canvas->region_shift;
    size_t i = 0;
    while (i < count && !workspace->uses_copy) {
        const uint64_t word = mmb_probe_word(hashes[i], seed);
        uint8_t *record = mmb_partitions_append(&workspace->strokes,
                                                mmb_probe_line(word, lines) >> shift, sizeof word);
        if (record) {
            mmb_store64(record, word);
            i++;
        } else if (workspace->copy) {
            /* The strokes so far stay where they are, to be painted at the end. */
            workspace->uses_copy = true;
        } else {
            MMB_TRY(empty_workspace(canvas, workspace, err));
        }
    }
    const mmb_bloom bloom = copy_of(canvas, workspace, probe);
    mmb_best_kernels()->set_hashes(&bloom, hashes + i, count - i);
    return MMB_OK;
}

mmb_status mmb_canvas_add_hashes(mmb_canvas *canvas, unsigned workspace, const uint64_t *hashes,
                                 size_t count, mmb_error *err)
{
    for (unsigned probe = 0; probe < canvas->header->probes; probe++)
        MMB_TRY(add_probes(canvas, &canvas->workspaces[workspace], probe, hashes, count, err));
    return MMB_OK;
}

mmb_status mmb_canvas_add_keys(mmb_canvas *canvas, unsigned workspace_index, mmb_batch batch,
                               uint64_t *hashes, size_t *added, mmb_error *err)
{
    struct workspace *workspace = &canvas->workspaces[workspace_index];
    const mmb_bloom bloom = copy_of(canvas, workspace, 0);
    const bool at_once = workspace->uses_copy && mmb_hashes_directly(&bloom.hasher, batch);
    *added = at_once ? mmb_best_kernels()->set_keys(&bloom, batch, hashes)
                     : mmb_hash_batch(&bloom.hasher, batch, hashes);
    for (unsigned probe = at_once; probe < canvas->header->probes; probe++)
        MMB_TRY(add_probes(canvas, workspace, probe, hashes, *added, err));
    return MMB_OK;
}

static mmb_status add_run(mmb_canvas *canvas, struct workspace *workspace, mmb_run run,
                          mmb_error *err)
{
    const unsigned shift = canvas->header->chunk_shift;
    for (uint64_t chunk = run.first >> shift; chunk <= run.last >> shift; chunk++) {
        const mmb_run part = mmb_run_within_chunk(canvas->header, run, chunk);
        if (canvas->solid && (part.last - part.first + 1) >> shift)
            atomic_store_explicit(&canvas->solid[chunk], true, memory_order_relaxed);
        else
            MMB_TRY(add_stroke(canvas, workspace, chunk >> canvas->region_shift,
                               mmb_stroke_of_run(part), err));
    }
    return MMB_OK;
}

mmb_status mmb_canvas_add_run(mmb_canvas *canvas, unsigned workspace, mmb_run run, mmb_error *err)
{
    return add_run(canvas, &canvas->workspaces[workspace], run, err);
}

mmb_status mmb_canvas_add_positions(mmb_canvas *canvas, unsigned workspace_index,
                                    const uint64_t *positions, size_t count, mmb_error *err)
{
    struct workspace *workspace = &canvas->workspaces[workspace_index];
    const unsigned shift = canvas->header->chunk_shift + canvas->region_shift;
    uint64_t first = workspace->run_first;
    uint64_t end = workspace->run_end;
    for (size_t i = 0; i < count; i++, end++) {
        if (positions[i] == end)
            continue;
        if (end - first == 1)
            MMB_TRY(add_stroke(canvas, workspace, first >> shift,
                               mmb_stroke_of_run((mmb_run){first, first}), err));
        else if (end > first)
            MMB_TRY(add_run(canvas, workspace, (mmb_run){first, end - 1}, err));
        first = end = positions[i];
    }
    workspace->run_first = first;
    workspace->run_end = end;
    return MMB_OK;
}

/* The first copy in use becomes the window, and the others are merged into it. */
static void gather_copies(const mmb_canvas *canvas, mmb_window *window)
{
    bool first = true;
    for (const struct workspace *workspace = canvas->workspaces;
         workspace < canvas->workspaces + canvas->workspace_count; workspace++) {
        if (!workspace->uses_copy)
            continue;
        uint8_t *bytes = workspace->copy + window->first_chunk * MMB_CHUNK_SIZE;
        if (first)
            window->bytes = bytes;
        else
            mmb_best_kernels()->combine(window->bytes, bytes, window->chunks * MMB_CHUNK_SIZE,
                                        MMB_UNION, 1);
        memset(window->touched, true, window->chunks * sizeof *window->touched);
        first = false;
    }
}

static mmb_status fill_window(void *context, mmb_window *window, mmb_error *err)
{
    const mmb_canvas *canvas = context;
    gather_copies(canvas, window);
    if (atomic_load(&canvas->resident_used)) {
        const mmb_window resident =
            resident_window(canvas, window->first_chunk >> canvas->region_shift);
        window->bytes = resident.bytes;
        memcpy(window->touched, resident.touched, window->chunks * sizeof *window->touched);
    }
    for (unsigned i = 0; i < canvas->workspace_count; i++)
        MMB_TRY(paint_workspace(canvas, &canvas->workspaces[i], window, err));

    for (size_t i = 0; i < window->chunks && canvas->solid; i++) {
        if (atomic_load_explicit(&canvas->solid[window->first_chunk + i], memory_order_relaxed)) {
            memset(window->bytes + i * MMB_CHUNK_SIZE, 0xFF, MMB_CHUNK_SIZE);
            window->touched[i] = true;
        }
    }
    return MMB_OK;
}

mmb_status mmb_canvas_write(mmb_canvas *canvas, mmb_output *output, mmb_error *err)
{
    for (struct workspace *workspace = canvas->workspaces;
         workspace < canvas->workspaces + canvas->workspace_count; workspace++)
        if (workspace->run_end > workspace->run_first)
            MMB_TRY(add_run(canvas, workspace,
                            (mmb_run){workspace->run_first, workspace->run_end - 1}, err));

    const mmb_payload_source source = {fill_window, canvas, canvas->header->chunks,
                                       canvas->window_chunks, canvas->workspace_count};
    return mmb_output_write(output, canvas->header, &source, err);
}
