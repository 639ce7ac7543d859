/* Asks an exact set and a 64-bit CRoaring bitmap about the u64le values on standard input. */
#include "either_roaring.h"
#include "lookups.h"

static struct bitmap bitmap;

static void ask_roaring(const struct lookups *lookups, mmb_answer *answers)
{
    const struct lookups own = *lookups;
    for (size_t i = 0; i < own.count; i++)
        answers[i] = roaring64_bitmap_contains(bitmap.wide, (uint64_t)own.values[i]);
}

int main(int argc, char **argv)
{
    if (argc != 5)
        errx(2, "usage: bench_value_lookups SET ROARING QUERIES ROUNDS");
    const size_t count = parse_number(argv[3]);
    int64_t *values = allocate(count * sizeof *values);
    if (fread(values, sizeof *values, count, stdin) != count)
        errx(2, "too few queries");
    bitmap = load_bitmap(argv[2], true);
    roaring64_bitmap_shrink_to_fit(bitmap.wide);

    const struct lookups lookups = {open_set(argv[1], MMB_OPEN_BULK), NULL, values, count};
    race(&lookups, "CRoaring", ask_roaring, parse_number(argv[4]));
    close_set(lookups.set);
    free_bitmap(bitmap);
    free(values);
    return 0;
}
