#include "sets/strokes.h"

#include "kinds/bloom/probe.h"
#include "simd/cells.h"

enum {
    PROBES_AT_ONCE = 128
};

static void paint_filter(const mmb_header *header, mmb_window window, const uint8_t *strokes,
                         size_t count)
{
    const mmb_kernels *kernels = mmb_best_kernels();
    const uint64_t lines = header->lines;
    const size_t line_size = mmb_line_size(header);
    const uint64_t start = window.first_chunk * MMB_CHUNK_SIZE;
    const uint64_t size = window.chunks * MMB_CHUNK_SIZE;

    for (size_t i = 0; i < count;) {
        mmb_probe probes[PROBES_AT_ONCE];
        size_t found = 0;
        for (const size_t end = mmb_min(i + PROBES_AT_ONCE, count); i < end; i++) {
            const uint64_t word = mmb_load64(strokes + i * sizeof word);
            const uint64_t offset = mmb_probe_line(word, lines) * line_size - start;
            if (offset >= size)
                continue;
            window.touched[offset / MMB_CHUNK_SIZE] = true;
            __builtin_prefetch(window.bytes + offset, 1);
            probes[found++] = (mmb_probe){window.bytes + offset, mmb_probe_pattern(word)};
        }
        uint8_t fresh[PROBES_AT_ONCE];
        mmb_delta uncounted = 0;
        if (header->kind == MMB_BLOOM)
            kernels->set_probes(probes, found);
        else
            mmb_raise_counters(probes, found, fresh, &uncounted);
    }
}

MMB_INLINE void paint_cells(const mmb_header *header, unsigned cell_bits, mmb_window window,
                            const uint8_t *strokes, size_t count)
{
    const unsigned chunk_shift = header->chunk_shift;
    const uint64_t start = window.first_chunk << chunk_shift;
    const uint64_t size = (uint64_t)window.chunks << chunk_shift;

    for (size_t i = 0; i < count; i++) {
        const uint64_t stroke = mmb_load64(strokes + i * sizeof stroke);
        const uint64_t first = (stroke >> MMB_STROKE_LENGTH_BITS) - start;
        const uint64_t more = stroke & (((uint64_t)1 << MMB_STROKE_LENGTH_BITS) - 1);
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

void mmb_paint(const mmb_header *header, const mmb_window *window, const uint8_t *strokes,
               size_t count)
{
    if (mmb_is_filter(header->kind))
        paint_filter(header, *window, strokes, count);
    else if (header->kind == MMB_BITMAP)
        paint_cells(header, 1, *window, strokes, count);
    else
        paint_cells(header, 2, *window, strokes, count);
}
