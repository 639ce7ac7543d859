/* Making a set that takes its keys later, for create and for --create. A call that fails has
 * reported why. */
#ifndef TOOLS_SETS_CREATION_H
#define TOOLS_SETS_CREATION_H

#include "input/input.h"
#include "options/params.h"

#include <mmbits/set.h>

struct creation {
    struct param_settings params;
    const char *from;
    int64_t wait_milliseconds; /* As in mmb_wait. */
};

/* Fills `from`. */
#define FROM_OPTION(offset)                                                                        \
    {                                                                                              \
        "from", 0, "OLD", "start a growing filter with Bloom filter OLD's keys", read_path, offset \
    }

/* It is an error if `path` exists, unless that is the filter to start from. */
bool create_set(const char *path, const struct creation *creation);

/* Makes a set that suits `input`, unless `path` exists or another process is first. */
bool create_missing_set(const char *path, const struct creation *creation,
                        const struct input *input);

#endif
