#include "options/resources.h"

#include "input/reader.h"
#include "options/numbers.h"
#include "output/message.h"

#include <mmbits/system.h>
#include <string.h>
#include <sys/param.h>

#define MIN_MEMORY ((uint64_t)32 << 20)
/* Code, shared libraries, the main stack and the output buffer. */
#define PROGRAM_MEMORY ((uint64_t)4 << 20)

#define MAX_THREADS 1024
#define LONGEST_WAIT_SECONDS 1e9
#define SILENT_WAIT_MILLISECONDS 1000

const char *read_memory(const char *text, void *target)
{
    uint64_t *bytes = target;
    const bool valid = parse_size(text, bytes);
    /* A script's percentage should work in a small container too. */
    if (valid && *bytes > 0 && strchr(text, '%'))
        *bytes = MAX(*bytes, MIN_MEMORY);
    if (!valid || *bytes < MIN_MEMORY)
        return "a size of at least 32M, such as 512M, 4G or 25% (a bare number is KiB)";
    return NULL;
}

const char *read_threads(const char *text, void *target)
{
    uint64_t *threads = target;
    if (!parse_positive(text, MAX_THREADS, threads))
        return "a number from 1 to 1024";
    return NULL;
}

const char *read_wait(const char *text, void *target)
{
    int64_t *milliseconds = target;
    double seconds;

    if (!parse_real(text, &seconds))
        return "a number of seconds, such as 0, 0.5 or 60";
    *milliseconds = seconds > LONGEST_WAIT_SECONDS ? MMB_WAIT_FOREVER : (int64_t)(seconds * 1000);
    if (*milliseconds == 0)
        *milliseconds = MMB_WAIT_NEVER;
    return NULL;
}

#define AT(member) offsetof(struct resources, member)

const struct option_group resource_options = {
    "Resources",
    (const struct option_spec[]){
        MEMORY_OPTION(AT(memory)),
        {"temp-dir", 0, "DIR", "put what does not fit here (default: beside FILE)", read_path,
         AT(temp_dir)},
        THREADS_OPTION(AT(threads)),
        {"wait", 0, "SECONDS", "wait this long for a lock on FILE (default: 10)", read_wait,
         AT(wait_milliseconds)},
        {0},
    },
};

uint64_t memory_budget(const struct resources *resources)
{
    /* The address space that is left shrinks as the job goes on, and its shares must agree. */
    static uint64_t budget;
    if (!budget)
        budget = mmb_memory_budget(resources->memory);
    return budget;
}

static uint64_t own_memory(uint64_t budget, bool windowed)
{
    return PROGRAM_MEMORY + reader_memory(budget, windowed);
}

uint64_t library_memory(const struct resources *resources, bool windowed)
{
    uint64_t budget = memory_budget(resources);
    return budget - own_memory(budget, windowed);
}

uint64_t mebibytes_to_leave(uint64_t bytes, bool windowed)
{
    const uint64_t mebibyte = (uint64_t)1 << 20;
    uint64_t budget = roundup(MAX(bytes, MIN_MEMORY), mebibyte);

    while (budget - own_memory(budget, windowed) < bytes)
        budget += mebibyte;
    return budget / mebibyte;
}

static bool announce_wait(void *context, const char *path, int64_t waited_milliseconds)
{
    bool *announced = context;
    if (!*announced && waited_milliseconds >= SILENT_WAIT_MILLISECONDS) {
        *announced = true;
        notify("%s: waiting for a lock: %s", path, mmb_wait_cause());
    }
    return true;
}

mmb_wait announced_wait(int64_t milliseconds)
{
    static bool announced;
    return (mmb_wait){milliseconds, announce_wait, &announced};
}
