/* CRoaring's two types of bitmap as one, and their portable files. */
#ifndef MMBITS_BENCH_EITHER_ROARING_H
#define MMBITS_BENCH_EITHER_ROARING_H

#include "../bench.h"

#include <fcntl.h>
#include <roaring/roaring.h>
#include <roaring/roaring64.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* One of them is NULL. */
struct bitmap {
    roaring_bitmap_t *narrow;
    roaring64_bitmap_t *wide;
};

static inline bool parse_is_wide(const char *bits)
{
    if (parse_number(bits) != 32 && parse_number(bits) != 64)
        errx(2, "Roaring has 32 or 64 bits, not %s", bits);
    return parse_number(bits) == 64;
}

static inline void free_bitmap(struct bitmap bitmap)
{
    if (bitmap.wide)
        roaring64_bitmap_free(bitmap.wide);
    else
        roaring_bitmap_free(bitmap.narrow);
}

static inline struct bitmap load_bitmap(const char *path, bool is_wide)
{
    struct stat file;
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0 || fstat(fd, &file) != 0)
        err(2, "%s", path);
    const size_t size = (size_t)file.st_size;
    char *bytes = mmap(NULL, size, PROT_READ, MAP_SHARED | MAP_POPULATE, fd, 0);
    if (bytes == MAP_FAILED)
        err(2, "%s", path);

    struct bitmap bitmap = {0};
    if (is_wide)
        bitmap.wide = roaring64_bitmap_portable_deserialize_safe(bytes, size);
    else
        bitmap.narrow = roaring_bitmap_portable_deserialize_safe(bytes, size);
    if (!bitmap.wide && !bitmap.narrow)
        errx(2, "%s: CRoaring cannot read it", path);
    munmap(bytes, size);
    close(fd);
    return bitmap;
}

/* With each container in its smallest form. The file is synced, as one that mmbits writes is. */
static inline void save_bitmap(struct bitmap bitmap, const char *path)
{
    if (bitmap.wide)
        roaring64_bitmap_run_optimize(bitmap.wide);
    else
        roaring_bitmap_run_optimize(bitmap.narrow);
    const size_t size = bitmap.wide ? roaring64_bitmap_portable_size_in_bytes(bitmap.wide)
                                    : roaring_bitmap_portable_size_in_bytes(bitmap.narrow);
    char *bytes = malloc(size);
    if (!bytes)
        err(2, "memory");
    if (bitmap.wide)
        roaring64_bitmap_portable_serialize(bitmap.wide, bytes);
    else
        roaring_bitmap_portable_serialize(bitmap.narrow, bytes);

    const int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (fd < 0 || write(fd, bytes, size) != (ssize_t)size || fsync(fd) != 0 || close(fd) != 0)
        err(2, "%s", path);
    free(bytes);
}

#endif
