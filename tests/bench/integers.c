/* Writes COUNT ascending integers, as u64le, that lie in clusters.
 *
 * runs: a cluster starts every SPACING values, on average, and is WIDTH wide. Within it, runs of
 * RUN members take turns with gaps of GAP. The clusters come from SEED, and the runs from SAMPLE
 * too, so two samples overlap as two columns of one table do.
 *
 * nested: clusters within clusters, below LIMIT. A range is cut at random, each part gets half of
 * the values, and a part is either filled evenly or cut again. */
#include "generate.h"

#include <math.h>

struct chance {
    uint64_t seed;
    uint64_t draws;
};

/* Above 0, and at most 1. */
static double draw(struct chance *chance)
{
    const uint64_t bits = scatter64(scatter64(chance->draws++, chance->seed), 0);
    return (double)((bits >> 11) + 1) * 0x1p-53;
}

/* Geometric, from 1 upwards. With this law, runs and gaps can model independent members too. */
static uint64_t draw_length(struct chance *chance, double mean)
{
    return mean > 1 ? 1 + (uint64_t)(log(draw(chance)) / log1p(-1 / mean)) : 1;
}

static void put(uint64_t value)
{
    write_out((const char *)&value, (const char *)(&value + 1));
}

static void write_runs(uint64_t seed, struct chance *sample, uint64_t count, char **shape)
{
    const double spacing = strtod(shape[0], NULL);
    const double width = strtod(shape[1], NULL);
    const double run = strtod(shape[2], NULL);
    const double gap = strtod(shape[3], NULL);
    struct chance clusters = {seed, 0};
    for (uint64_t end = 0; count > 0;) {
        uint64_t value = end + draw_length(&clusters, spacing - width);
        end = value + draw_length(&clusters, width);
        for (; value < end && count > 0; value += draw_length(sample, gap))
            for (uint64_t left = draw_length(sample, run); left && value < end && count; left--) {
                put(value++);
                count--;
            }
    }
}

/* Each step draws the least of the values that remain. */
static void write_evenly(struct chance *chance, uint64_t count, uint64_t start, uint64_t end)
{
    for (; count > 0; count--) {
        const double spare = (double)(end - start - count);
        start += (uint64_t)(spare * -expm1(log(draw(chance)) / (double)count));
        put(start++);
    }
}

static void write_nested(struct chance *chance, uint64_t count, uint64_t start, uint64_t end)
{
    if (count <= 10) {
        write_evenly(chance, count, start, end);
        return;
    }
    const uint64_t half = count / 2;
    const uint64_t cut = start + half + (uint64_t)((double)(end - start - count) * draw(chance));
    const double choice = draw(chance);
    (choice < 0.25 ? write_evenly : write_nested)(chance, half, start, cut);
    (choice > 0.75 ? write_evenly : write_nested)(chance, count - half, cut, end);
}

int main(int argc, char **argv)
{
    const bool is_runs = argc == 9 && strcmp(argv[4], "runs") == 0;
    if (!is_runs && !(argc == 6 && strcmp(argv[4], "nested") == 0))
        errx(2, "usage: bench_integers SEED SAMPLE COUNT runs SPACING WIDTH RUN GAP\n"
                "       bench_integers SEED SAMPLE COUNT nested LIMIT");
    const uint64_t seed = parse_number(argv[1]);
    struct chance sample = {scatter64(parse_number(argv[2]) + 1, seed), 0};
    const uint64_t count = parse_number(argv[3]);
    if (is_runs)
        write_runs(seed, &sample, count, argv + 5);
    else
        write_nested(&sample, count, 0, parse_number(argv[5]));
    if (fflush(stdout) != 0)
        err(2, "standard output");
    return 0;
}
