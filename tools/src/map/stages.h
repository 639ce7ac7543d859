/* The map of a filter that grows: a bar for each stage, which shows how full it is. */
#ifndef TOOLS_MAP_STAGES_H
#define TOOLS_MAP_STAGES_H

#include <mmbits/set.h>

/* False after reporting a failure. */
bool map_stages(mmb_set *set);

#endif
