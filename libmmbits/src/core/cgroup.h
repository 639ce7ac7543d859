/* The limits of the process's control groups, of version 1 or 2, and of all the groups above. */
#ifndef MMB_CORE_CGROUP_H
#define MMB_CORE_CGROUP_H

#include <stdint.h>

/* Each is UINT64_MAX if there is no limit, or none can be read. */
typedef struct mmb_cgroup_limits {
    uint64_t memory; /* In bytes. */
    uint64_t cpus;   /* The quota, rounded up. */
} mmb_cgroup_limits;

/* Limits can change while a process runs, so what this gives is at most a second or two old. */
mmb_cgroup_limits mmb_limits_of_cgroup(void);

#endif
