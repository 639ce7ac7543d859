/* A set that a command has open for writing. A call that fails has reported why. */
#ifndef TOOLS_SETS_WRITER_H
#define TOOLS_SETS_WRITER_H

#include "options/parser.h"

#include <mmbits/set.h>

struct writer {
    mmb_set *set;
    const char *path;
    mmb_wait wait;
    bool closing;
};

/* Fills the int64_t that writer_open takes. */
extern const struct option_group writer_options;

/* From here on, signals only ask the command to stop. The writer must not move until it is closed.
 */
bool writer_open(struct writer *writer, const char *path, int64_t wait_milliseconds, bool in_bulk);

/* True if the changes are on the disk. */
bool writer_close(struct writer *writer);

#endif
