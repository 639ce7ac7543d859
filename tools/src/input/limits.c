#include "input/limits.h"

#include "output/format.h"

#include <stdio.h>
#include <sys/param.h>

#define MEMORY_PER_KEY_BYTE 16
#define MEMORY_PER_WORKER ((uint64_t)8 << 20)
/* Beside a window, the smallest budget has room for only one. */
#define MEMORY_PER_WINDOWED_WORKER ((uint64_t)24 << 20)
#define MEMORY_PER_WINDOW_BYTE 4
/* Less than a line may have, since unquoting makes copies. */
#define MEMORY_PER_RECORD_BYTE 64
#define WINDOW_WITHOUT_BUDGET ((uint64_t)256 << 20)

struct limits limits_for(uint64_t memory, bool windowed)
{
    if (!memory)
        return (struct limits){.line = LINE_LIMIT, .workers = READER_MAX_WORKERS};

    size_t key = MIN(memory / MEMORY_PER_KEY_BYTE, MMB_MAX_KEY_SIZE);
    uint64_t per_worker = windowed ? MEMORY_PER_WINDOWED_WORKER : MEMORY_PER_WORKER;
    return (struct limits){
        .memory = memory,
        .key = key,
        .line = key * LINE_LIMIT / MMB_MAX_KEY_SIZE,
        .workers = MIN(memory / per_worker, READER_MAX_WORKERS),
    };
}

struct limits limits_for_records(struct limits limits)
{
    limits.line = RECORD_LIMIT;
    if (limits.memory) {
        limits.line = MIN(limits.memory / MEMORY_PER_RECORD_BYTE, RECORD_LIMIT);
        /* A worker may hold two copies of its block. */
        limits.workers = MIN(limits.workers, limits.line / BLOCK_SIZE);
    }
    return limits;
}

uint64_t window_limit(uint64_t memory)
{
    return memory ? memory / MEMORY_PER_WINDOW_BYTE : WINDOW_WITHOUT_BUDGET;
}

uint64_t mebibytes_for_window(uint64_t window)
{
    const uint64_t share = ((uint64_t)1 << 20) / MEMORY_PER_WINDOW_BYTE;
    return window / share + (window % share != 0);
}

void explain_excess(const struct limits *limits, const char *what, size_t size, size_t largest,
                    char *cause, size_t capacity)
{
    if (size > largest)
        snprintf(cause, capacity, "the %s is too long: a key may be %zu MiB, and a line %zu MiB",
                 what, MMB_MAX_KEY_SIZE >> 20, MAX(limits->line, LINE_LIMIT) >> 20);
    else
        snprintf(cause, capacity,
                 "the %s is too long for the memory budget: its %s bytes need --memory %zuM", what,
                 format_count(size).text,
                 howmany(MIN(size, MMB_MAX_KEY_SIZE) * MEMORY_PER_KEY_BYTE, (size_t)1 << 20));
}

void explain_record_limit(const struct limits *limits, const char *what, char *cause,
                          size_t capacity)
{
    char more[64] = "";

    if (limits->line < RECORD_LIMIT)
        snprintf(more, sizeof more, " (--memory %zuM allows %zu MiB)",
                 RECORD_LIMIT * MEMORY_PER_RECORD_BYTE >> 20, RECORD_LIMIT >> 20);
    snprintf(cause, capacity, "%s is longer than the limit of %s%s", what,
             format_size((double)limits->line).text, more);
}
