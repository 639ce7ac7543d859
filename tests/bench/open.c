/* Opens a bitmap, asks for one value and closes it, many times over; or, with "read", loads the
 * whole file each time, as a program without a mapped format must. Prints the seconds that one
 * round takes, then how many of the values were found. */
#include "bench.h"

#include <fcntl.h>
#include <inttypes.h>
#include <mmbits/mmbits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool ask_mapped(const char *path, uint64_t value)
{
    mmb_set *set = NULL;
    mmb_error error;
    bool found = false;
    if (mmb_open(path, NULL, &set, &error) != MMB_OK ||
        mmb_has_int(set, (int64_t)value, &found, &error) != MMB_OK ||
        mmb_close(set, &error) != MMB_OK)
        errx(2, "%s", error.message);
    return found;
}

/* The file is in use to the end of its span, so its last span / 8 bytes are the bits. */
static bool ask_loaded(const char *path, uint64_t value, uint64_t span)
{
    struct stat status;
    int fd = open(path, O_RDONLY);
    if (fd < 0 || fstat(fd, &status) != 0)
        err(2, "%s", path);
    size_t size = (size_t)status.st_size;
    uint8_t *bytes = malloc(size);
    if (!bytes || read(fd, bytes, size) != status.st_size)
        err(2, "%s", path);
    bool found = bytes[size - span / 8 + value / 8] >> value % 8 & 1;
    free(bytes);
    close(fd);
    return found;
}

int main(int argc, char **argv)
{
    if (argc != 5)
        errx(2, "usage: bench_open map|read FILE SPAN ROUNDS");
    const bool load = strcmp(argv[1], "read") == 0;
    const uint64_t span = parse_number(argv[3]);
    const uint64_t rounds = parse_number(argv[4]);

    uint64_t found = 0;
    const double start = seconds_now();
    for (uint64_t round = 1; round <= rounds; round++) {
        uint64_t value = round * 2654435761u % span;
        found += load ? ask_loaded(argv[2], value, span) : ask_mapped(argv[2], value);
    }
    printf("%.9f %" PRIu64 "\n", (seconds_now() - start) / (double)rounds, found);
    return 0;
}
