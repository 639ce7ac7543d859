/* Writes keys number FIRST to FIRST + COUNT - 1 of a sequence in which no key repeats, for each
 * such range in turn. */
#include "generate.h"

#include <stdio.h>
#include <string.h>

enum {
    LONGEST_KEY = 128,
    BUFFER_SIZE = 1 << 17,
    TEXT_BATCH = BUFFER_SIZE / LONGEST_KEY,
    BINARY_BATCH = 1 << 14
};

typedef char *key_writer(char *out, uint64_t index, uint64_t seed);

static char *write_random(char *out, uint64_t index, uint64_t seed)
{
    return stpcpy(write_number(out, scatter64(index, seed), 16), "\n");
}

static char *write_sequential(char *out, uint64_t index, uint64_t seed)
{
    (void)seed;
    return stpcpy(write_number(stpcpy(out, "key-"), index, 10), "\n");
}

/* From 20 to 59 bytes, each length as likely as any other. */
static char *write_varied(char *out, uint64_t index, uint64_t seed)
{
    const size_t size = 20 + scatter64(index, ~seed) % 40;
    memset(out, '/', 64);
    write_number(out, scatter64(index, seed), 16);
    out[size] = '\n';
    return out + size + 1;
}

/* About 60 bytes, on 100,000 hosts. */
static char *write_url(char *out, uint64_t index, uint64_t seed)
{
    static const char *const folders[] = {"/", "/news/", "/products/item/", "/blog/archive/2020/"};
    uint64_t choice = scatter64(index, ~seed);
    out = write_number(stpcpy(out, "https://www.site"), (choice >> 2) % 100000, 10);
    out = stpcpy(stpcpy(out, ".example"), folders[choice & 3]);
    return stpcpy(write_number(out, scatter64(index, seed), 16), ".html\n");
}

/* A permutation of the 32-bit integers, so the index must be one too. */
static uint32_t scatter32(uint64_t index, uint64_t seed)
{
    uint32_t value = ((uint32_t)index + (uint32_t)seed) * 0x9e3779b1u;
    value = (value ^ value >> 16) * 0x85ebca6bu;
    return value ^ value >> 13;
}

static char *write_u32(char *out, uint64_t index, uint64_t seed)
{
    return stpcpy(write_number(out, scatter32(index, seed), 10), "\n");
}

static char *write_u32le(char *out, uint64_t index, uint64_t seed)
{
    uint32_t value = scatter32(index, seed);
    return mempcpy(out, &value, sizeof value);
}

static char *write_u64(char *out, uint64_t index, uint64_t seed)
{
    return stpcpy(write_number(out, scatter64(index, seed), 10), "\n");
}

static char *write_u64le(char *out, uint64_t index, uint64_t seed)
{
    uint64_t value = scatter64(index, seed);
    return mempcpy(out, &value, sizeof value);
}

/* Inlined so that the loop is compiled for one shape: a call for each key would cost more than a
 * binary key does. */
__attribute__((always_inline)) static inline void generate(key_writer *write_key, uint32_t batch,
                                                           uint64_t seed, char **ranges)
{
    static char buffer[BUFFER_SIZE];
    for (; *ranges; ranges += 2) {
        uint64_t index = parse_number(ranges[0]);
        uint64_t end = index + parse_number(ranges[1]);
        while (index < end) {
            uint32_t count = end - index < batch ? (uint32_t)(end - index) : batch;
            char *out = buffer;
            for (uint32_t i = 0; i < count; i++)
                out = write_key(out, index + i, seed);
            write_out(buffer, out);
            index += count;
        }
    }
}

int main(int argc, char **argv)
{
    static const char usage[] =
        "usage: bench_generate random|sequential|varied|urls|u32|u32le|u64|u64le SEED "
        "FIRST COUNT [FIRST COUNT]...";
    if (argc < 5 || argc % 2 == 0)
        errx(2, usage);
    const char *shape = argv[1];
    uint64_t seed = parse_number(argv[2]);
    char **ranges = argv + 3;
    setvbuf(stdout, NULL, _IONBF, 0);

    if (strcmp(shape, "random") == 0)
        generate(write_random, TEXT_BATCH, seed, ranges);
    else if (strcmp(shape, "sequential") == 0)
        generate(write_sequential, TEXT_BATCH, seed, ranges);
    else if (strcmp(shape, "varied") == 0)
        generate(write_varied, TEXT_BATCH, seed, ranges);
    else if (strcmp(shape, "urls") == 0)
        generate(write_url, TEXT_BATCH, seed, ranges);
    else if (strcmp(shape, "u32") == 0)
        generate(write_u32, TEXT_BATCH, seed, ranges);
    else if (strcmp(shape, "u32le") == 0)
        generate(write_u32le, BINARY_BATCH, seed, ranges);
    else if (strcmp(shape, "u64") == 0)
        generate(write_u64, TEXT_BATCH, seed, ranges);
    else if (strcmp(shape, "u64le") == 0)
        generate(write_u64le, BINARY_BATCH, seed, ranges);
    else
        errx(2, usage);
    return 0;
}
