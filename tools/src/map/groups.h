/* Keys that are no numbers have no axis, so their map is a chart of their largest groups: domains
 * by their last label, and others by their first character. */
#ifndef TOOLS_MAP_GROUPS_H
#define TOOLS_MAP_GROUPS_H

#include <mmbits/set.h>

/* For a set that lists keys. False after reporting a failure. */
bool map_groups(mmb_set *set);

#endif
