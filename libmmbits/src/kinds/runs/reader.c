#include "kinds/runs/reader.h"

#include "kinds/runs/offsets.h"
#include "kinds/runs/window.h"
#include "simd/kernels.h"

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
    MMB_TRY(reader->cursor->next(reader->cursor, from, segment, err));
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
        mmb_turn_to_runs(segment);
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

/* These three store some of the numbers in hand, at most `room`, and return how many. Adding the
 * bias is the same as XORing it. */

static size_t take_from_window(mmb_run_reader *reader, uint64_t bias, uint64_t *numbers,
                               size_t room)
{
    const uint32_t bit = reader->next_bit;
    const uint8_t *bytes = reader->window + bit / 64 * sizeof(uint64_t);
    const uint64_t first = reader->segment.base + bias + bit;
    const size_t words = mmb_min(room, MMB_WINDOW_BITS - bit) / 64;
    if (bit % 64 == 0 && words > 0) {
        reader->next_bit += (uint32_t)words * 64;
        return mmb_best_kernels()->list_bits(bytes, words, first, numbers);
    }
    const uint64_t rest = mmb_load64(bytes) >> bit % 64;
    if (!rest) {
        reader->next_bit = (bit | 63) + 1;
        return 0;
    }
    *numbers = first + (uint64_t)__builtin_ctzll(rest);
    reader->next_bit += (uint32_t)__builtin_ctzll(rest) + 1;
    return 1;
}

static size_t take_offsets(mmb_segment *segment, uint64_t bias, uint64_t *restrict numbers,
                           size_t room)
{
    const size_t count = mmb_min(segment->count, room);
    const uint64_t base = segment->base + bias;
    for (size_t i = 0; i < count; i++)
        numbers[i] = base + segment->offsets[i];
    segment->offsets += count;
    segment->count -= count;
    return count;
}

static size_t take_runs(mmb_segment *segment, uint64_t bias, uint64_t *restrict numbers,
                        size_t room)
{
    size_t count = 0;
    size_t done = 0;
    for (; done < segment->count && count < room; done++) {
        mmb_run *run = &segment->runs[done];
        const uint64_t more = mmb_min(run->last - run->first, room - count - 1);
        numbers[count++] = run->first + bias;
        for (uint64_t i = 1; MMB_UNLIKELY(i <= more); i++)
            numbers[count++] = run->first + bias + i;
        if (MMB_UNLIKELY(run->first + more != run->last)) {
            run->first += more + 1;
            break;
        }
    }
    segment->runs += done;
    segment->count -= done;
    return count;
}

mmb_status mmb_read_numbers(mmb_run_reader *reader, uint64_t bias, uint64_t *numbers,
                            size_t capacity, size_t *count, mmb_error *err)
{
    mmb_segment *segment = &reader->segment;
    for (*count = 0; *count < capacity && !reader->ended;) {
        if (segment->count > 0)
            *count += (segment->offsets ? take_offsets : take_runs)(segment, bias, numbers + *count,
                                                                    capacity - *count);
        else if (reader->window && reader->next_bit < MMB_WINDOW_BITS)
            *count += take_from_window(reader, bias, numbers + *count, capacity - *count);
        else
            MMB_TRY(refill(reader, err));
    }
    return MMB_OK;
}
