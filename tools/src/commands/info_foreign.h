/* What `info` says of another tool's filter. */
#ifndef TOOLS_COMMANDS_INFO_FOREIGN_H
#define TOOLS_COMMANDS_INFO_FOREIGN_H

#include "sets/any_set.h"

/* False after reporting a failure. */
bool print_foreign_info(const struct any_set *set, const char *path, bool json);

#endif
