#include "kinds/runs/arrays.h"

#define SEARCHES 4

/* For each of SEARCHES runs: the first of `among` that does not end before it, or else the last. */
MMB_INLINE void find_places(mmb_run_array among, const mmb_run *const *wanted,
                            const mmb_run **places)
{
    for (size_t i = 0; i < SEARCHES; i++)
        places[i] = among.each;
    for (size_t left = among.count, half; (half = left / 2) > 0; left -= half)
        for (size_t i = 0; i < SEARCHES; i++)
            places[i] += half * (places[i][half - 1].last < wanted[i]->first);
}

/* Each step of a plain merge waits for the one before. Binary searches for the runs of the shorter
 * side take more steps, but go side by side, and pass over most of a side that is much longer. */
static mmb_run_array intersect(mmb_run_array a, mmb_run_array b, mmb_run *out)
{
    const mmb_run_array few = a.count <= b.count ? a : b;
    const mmb_run_array many = a.count <= b.count ? b : a;
    const mmb_run *end = many.each + many.count;
    size_t count = 0;
    for (size_t done = 0; done < few.count; done += SEARCHES) {
        const mmb_run *wanted[SEARCHES];
        const mmb_run *places[SEARCHES];
        for (size_t i = 0; i < SEARCHES; i++)
            wanted[i] = &few.each[mmb_min(done + i, few.count - 1)];
        find_places(many, wanted, places);

        for (size_t i = 0; i < mmb_min(SEARCHES, few.count - done); i++) {
            const mmb_run run = *wanted[i];
            for (const mmb_run *other = places[i]; other < end && other->first <= run.last;
                 other++) {
                if (other->last >= run.first)
                    out[count++] =
                        (mmb_run){mmb_max(run.first, other->first), mmb_min(run.last, other->last)};
            }
        }
    }
    return (mmb_run_array){out, count};
}

/* *open is the run that may yet grow, which is stored at `out`. */
MMB_INLINE mmb_run *append(mmb_run *out, mmb_run *open, mmb_run run)
{
    if (MMB_UNLIKELY(run.first <= open->last || run.first - 1 == open->last)) {
        open->last = mmb_max(open->last, run.last);
        return out;
    }
    *out = *open;
    *open = run;
    return out + 1;
}

/* Neither is empty. Which side goes on is a toss of a coin, so there is no branch for it. */
static mmb_run_array unite(mmb_run_array a, mmb_run_array b, mmb_run *out)
{
    mmb_run *end = out;
    mmb_run open = a.each->first <= b.each->first ? *a.each : *b.each;
    size_t i = 0;
    size_t j = 0;
    while (i < a.count && j < b.count) {
        const bool from_a = a.each[i].first <= b.each[j].first;
        end = append(end, &open,
                     (mmb_run){mmb_min(a.each[i].first, b.each[j].first),
                               mmb_choose(from_a, a.each[i].last, b.each[j].last)});
        i += from_a;
        j += !from_a;
    }
    for (; i < a.count; i++)
        end = append(end, &open, a.each[i]);
    for (; j < b.count; j++)
        end = append(end, &open, b.each[j]);
    *end++ = open;
    return (mmb_run_array){out, (size_t)(end - out)};
}

/* `out` may be the runs themselves, if it has room for one more. */
static mmb_run_array complement(mmb_run_array runs, mmb_run *out)
{
    size_t count = 0;
    uint64_t first = 0;
    for (size_t i = 0; i < runs.count; i++) {
        const mmb_run run = runs.each[i];
        out[count] = (mmb_run){first, run.first - 1};
        count += run.first > 0;
        first = run.last + 1;
    }
    out[count] = (mmb_run){first, UINT64_MAX};
    return (mmb_run_array){out, count + (first > 0 || runs.count == 0)};
}

size_t mmb_combine_runs(mmb_set_operation operation, mmb_run_array a, mmb_run_array b,
                        mmb_run_room *room)
{
    mmb_run *out = room->result;
    if (a.count == 0 || b.count == 0) {
        const mmb_run_array alone = a.count > 0 ? a : b;
        if (alone.count == 0 || !mmb_keeps_alone(operation, a.count == 0))
            return 0;
        memcpy(out, alone.each, alone.count * sizeof *out);
        return alone.count;
    }

    switch (operation) {
    case MMB_UNION:
        return unite(a, b, out).count;
    case MMB_INTERSECTION:
        return intersect(a, b, out).count;
    case MMB_DIFFERENCE:
        return intersect(a, complement(b, room->scratch[0]), out).count;
    default:
        return intersect(unite(a, b, room->scratch[0]),
                         complement(intersect(a, b, room->scratch[1]), room->scratch[1]), out)
            .count;
    }
}
