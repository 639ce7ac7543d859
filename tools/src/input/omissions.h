/* What a reading has left out, and telling the user: invalid lines, and what valid ones had
 * beside their keys. */
#ifndef TOOLS_INPUT_OMISSIONS_H
#define TOOLS_INPUT_OMISSIONS_H

#include "input/reader.h"

#include <limits.h>

/* Set the first two, and zero the rest. */
struct omissions {
    const struct read_job *job;
    const struct blocks *blocks;

    uint64_t key_count; /* Less the invalid ones. */
    uint64_t lossy_lines;
    uint64_t invalid_count;
    char first_invalid[PATH_MAX + sizeof(struct reason)]; /* Its place, cause and fix. */
    bool may_skip; /* It has no fix, and other lines seem to be valid. */
};

/* Takes the blocks in order. `position` is the lines or values of its input before it. False
 * after reporting that the job ends here. */
bool omissions_add(struct omissions *omissions, const struct work *work, uint64_t position);

/* Gives the totals, also of a reading that has failed or been stopped. */
enum read_result omissions_report(const struct omissions *omissions, bool complete);

#endif
