#include "kinds/runs/reader.h"

#include "kinds/runs/offsets.h"
#include "kinds/runs/window.h"

static mmb_status refill(mmb_run_reader *reader, mmb_error *err)
{
    mmb_segment *segment = &reader->segment;
    if (reader->window) {
        segment->runs = reader->window_runs;
        segment->count = mmb_runs_of_window(reader->window, segment->base, &reader->next_bit,
                                            segment->runs, MMB_LENGTH(reader->window_runs));
        if (segment->count == 0)
            reader->window = NULL;
        return MMB_OK;
    }

    const uint64_t from = reader->bounds.first;
    MMB_TRY(mmb_next_segment(reader->cursor, from, segment, err));
    reader->ended = segment->bits ? segment->base > reader->bounds.last : segment->count == 0;
    reader->window = segment->bits;
    reader->next_bit = (uint32_t)mmb_min(from - mmb_min(from, segment->base), MMB_WINDOW_BITS);
    return MMB_OK;
}

mmb_status mmb_read_run(mmb_run_reader *reader, mmb_run *run, bool *found, mmb_error *err)
{
    mmb_segment *segment = &reader->segment;
    const mmb_run bounds = reader->bounds;
    for (*found = false; !reader->ended;) {
        if (segment->count == 0) {
            MMB_TRY(refill(reader, err));
            continue;
        }
        const mmb_run next = *segment->runs;
        if (next.first > bounds.last || (*found && next.first - 1 != run->last))
            break;
        segment->runs++;
        segment->count--;
        if (next.last < bounds.first)
            continue;
        *run = (mmb_run){*found ? run->first : mmb_max(next.first, bounds.first),
                         mmb_min(next.last, bounds.last)};
        *found = true;
    }
    return MMB_OK;
}

mmb_status mmb_read_numbers(mmb_run_reader *reader, uint64_t bias, uint64_t *numbers,
                            size_t capacity, size_t *count, mmb_error *err)
{
    mmb_segment *segment = &reader->segment;
    for (*count = 0; *count < capacity && !reader->ended;) {
        if (segment->count == 0) {
            MMB_TRY(refill(reader, err));
            continue;
        }
        mmb_run *run = segment->runs;
        numbers[(*count)++] = run->first ^ bias;
        if (run->first++ == run->last) {
            segment->runs++;
            segment->count--;
        }
    }
    return MMB_OK;
}
