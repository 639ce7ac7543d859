#include "core/resources.h"

#include "core/bytes.h"
#include "core/cgroup.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#define USUAL_BUDGET (1024 * MMB_MIB)
#define SMALLEST_BUDGET (32 * MMB_MIB)

static unsigned allowed_cpus(void)
{
    cpu_set_t cpus;
    if (sched_getaffinity(0, sizeof cpus, &cpus) == 0)
        return (unsigned)CPU_COUNT(&cpus);

    /* The kernel refuses a cpu_set_t if the machine may have more CPUs than one holds. */
    const long online = sysconf(_SC_NPROCESSORS_ONLN);
    return online > 0 ? (unsigned)online : 1;
}

unsigned mmb_cpu_count(void)
{
    return (unsigned)mmb_min(allowed_cpus(), mmb_limits_of_cgroup().cpus);
}

uint64_t mmb_memory_size(void)
{
    const uint64_t physical = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    return mmb_min(physical, mmb_limits_of_cgroup().memory);
}

/* The columns of /proc/self/statm. */
enum usage {
    ALL_MAPPINGS = 0,
    PRIVATE_MAPPINGS = 5,
};

/* With no /proc this is 0, and the budget's margin has to do. */
static uint64_t bytes_in_use(enum usage column)
{
    char line[128] = "";
    FILE *file = fopen("/proc/self/statm", "re");
    if (!file)
        return 0;
    char *next = fgets(line, sizeof line, file);
    (void)fclose(file);
    uint64_t pages = 0;
    for (unsigned i = 0; next && i <= column; i++)
        pages = strtoull(next, &next, 10);
    return pages * (uint64_t)sysconf(_SC_PAGESIZE);
}

static uint64_t left_under(struct rlimit limit, enum usage usage)
{
    if (limit.rlim_cur == RLIM_INFINITY)
        return UINT64_MAX;
    return limit.rlim_cur - mmb_min(limit.rlim_cur, bytes_in_use(usage));
}

uint64_t mmb_address_space_left(void)
{
    struct rlimit all = {RLIM_INFINITY, RLIM_INFINITY};
    struct rlimit data = all;
    (void)getrlimit(RLIMIT_AS, &all);
    (void)getrlimit(RLIMIT_DATA, &data);
    return mmb_min(left_under(all, ALL_MAPPINGS), left_under(data, PRIVATE_MAPPINGS));
}

static uint64_t share_of(uint64_t bytes, unsigned parts)
{
    return mmb_max(bytes / parts / MMB_MIB * MMB_MIB, SMALLEST_BUDGET);
}

/* A job maps its whole budget at once, used or not, and its threads and files need room too. A
 * cgroup also counts the files' pages. */
uint64_t mmb_memory_budget(uint64_t wanted)
{
    const uint64_t left = mmb_address_space_left();
    if (wanted > 0)
        return left == UINT64_MAX ? wanted : mmb_min(wanted, share_of(left, 2));
    return mmb_min(USUAL_BUDGET, mmb_min(share_of(mmb_memory_size(), 2), share_of(left, 4)));
}
