/* The options of a command that publishes a new file. */
#ifndef TOOLS_OPTIONS_DESTINATION_H
#define TOOLS_OPTIONS_DESTINATION_H

#include "options/resources.h"

#include <mmbits/build.h>

struct destination {
    const char *path;
    bool force;
};

/* Fills a struct destination. */
extern const struct option_group destination_options;

/* False after reporting that the path of a new set is missing, or is standard output. */
bool check_new_path(const char *path);

/* The same, and also if the set would replace another tool's file without --force. The library
 * refuses that too, but can say only that the file is not its own. */
bool check_destination(const struct destination *destination);

mmb_build_options build_options_for(const struct destination *destination,
                                    const struct resources *resources);

#endif
