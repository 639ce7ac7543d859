/* CRoaring as a command. `write` makes a portable file of the u64le values on standard input, and
 * `compare` fails unless two files are valid and have the same members. */
#include "either_roaring.h"

#include <stdio.h>
#include <string.h>

static void write_file(const char *path, bool is_wide)
{
    struct bitmap bitmap = {is_wide ? NULL : roaring_bitmap_create(),
                            is_wide ? roaring64_bitmap_create() : NULL};
    for (uint64_t value; fread(&value, sizeof value, 1, stdin) == 1;) {
        if (is_wide)
            roaring64_bitmap_add(bitmap.wide, value);
        else if (value <= UINT32_MAX)
            roaring_bitmap_add(bitmap.narrow, (uint32_t)value);
        else
            errx(2, "%s: a value has more than 32 bits", path);
    }
    if (ferror(stdin))
        err(2, "standard input");
    save_bitmap(bitmap, path);
    free_bitmap(bitmap);
}

static struct bitmap load_valid(const char *path, bool is_wide)
{
    const struct bitmap bitmap = load_bitmap(path, is_wide);
    const char *reason;
    if (is_wide ? !roaring64_bitmap_internal_validate(bitmap.wide, &reason)
                : !roaring_bitmap_internal_validate(bitmap.narrow, &reason))
        errx(2, "%s: %s", path, reason);
    return bitmap;
}

static void compare_files(char **paths, bool is_wide)
{
    const struct bitmap a = load_valid(paths[0], is_wide);
    const struct bitmap b = load_valid(paths[1], is_wide);
    if (is_wide ? !roaring64_bitmap_equals(a.wide, b.wide)
                : !roaring_bitmap_equals(a.narrow, b.narrow))
        errx(2, "%s and %s have different members", paths[0], paths[1]);
    free_bitmap(a);
    free_bitmap(b);
}

int main(int argc, char **argv)
{
    if (argc == 4 && strcmp(argv[1], "write") == 0)
        write_file(argv[3], parse_is_wide(argv[2]));
    else if (argc == 5 && strcmp(argv[1], "compare") == 0)
        compare_files(argv + 3, parse_is_wide(argv[2]));
    else
        errx(2, "usage: bench_roaring_file write 32|64 FILE\n"
                "       bench_roaring_file compare 32|64 FILE FILE");
    return 0;
}
