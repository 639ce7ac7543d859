/* The stages of a filter that grows, as info, map and dump show them. */
#ifndef TOOLS_SETS_STAGES_H
#define TOOLS_SETS_STAGES_H

#include <jansson.h>
#include <mmbits/stages.h>

struct stages {
    mmb_stage items[MMB_MAX_STAGES]; /* The oldest first. */
    size_t count;
    int64_t now; /* In milliseconds since 1970. */
};

/* False after reporting a failure. */
bool read_stages(mmb_set *set, struct stages *stages);

/* Such as "begun 3h ago, expires in 2d", with no newline. */
void print_stage_times(const struct stages *stages, const mmb_stage *stage);

/* Labelled lines, as in output/report.h. */
void print_stages(const struct stages *stages);

/* An array, or NULL if memory runs out. */
json_t *describe_stages(const struct stages *stages);

#endif
