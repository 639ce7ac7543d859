/* What the benchmark's programs share. Any failure ends the program. */
#ifndef MMBITS_BENCH_H
#define MMBITS_BENCH_H

#include <err.h>
#include <errno.h>
#include <mmbits/mmbits.h>
#include <stdint.h>
#include <stdlib.h>
#include <time.h>

static inline uint64_t parse_number(const char *text)
{
    char *end = NULL;
    errno = 0;
    uint64_t number = strtoull(text, &end, 10);
    if (errno != 0 || end == text || *end != '\0')
        errx(2, "%s is not a number", text);
    return number;
}

static inline void check(mmb_status status, const mmb_error *error)
{
    if (status != MMB_OK)
        errx(2, "%s", error->message);
}

static inline mmb_set *open_set(const char *path, uint32_t flags)
{
    mmb_open_options options = MMB_OPEN_OPTIONS_INIT;
    options.flags = flags;
    mmb_set *set = NULL;
    mmb_error error;
    check(mmb_open(path, &options, &set, &error), &error);
    return set;
}

static inline void close_set(mmb_set *set)
{
    mmb_error error;
    check(mmb_close(set, &error), &error);
}

static inline double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

#endif
