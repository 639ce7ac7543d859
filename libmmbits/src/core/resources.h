/* What the process may use of the machine. mmbits/system.h has the rest. */
#ifndef MMB_CORE_RESOURCES_H
#define MMB_CORE_RESOURCES_H

#include <mmbits/system.h>

/* The bytes that can still be mapped under `ulimit -v` and `ulimit -d`, or UINT64_MAX. */
uint64_t mmb_address_space_left(void);

#endif
