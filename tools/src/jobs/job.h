/* What the jobs on big inputs share: their options, their inputs and how they end. */
#ifndef TOOLS_JOBS_JOB_H
#define TOOLS_JOBS_JOB_H

#include "options/params.h"
#include "options/resources.h"
#include "sets/feed.h"

#include <mmbits/counter.h>

struct job_settings {
    struct param_settings params;
    struct input input;
    struct resources resources;
    bool count; /* Print only the number of keys in the answer. */
    bool stats;
};

/* Fills job_settings.count. */
#define COUNT_OPTION(name, offset)                                                                 \
    {                                                                                              \
        name, 'c', NULL, "print only the number of keys", read_flag, offset                        \
    }

/* Each fills a struct job_settings. */
extern const struct option_group job_key_options;
extern const struct option_group job_resource_options;

struct job {
    const struct job_settings *settings;
    mmb_params params;
    struct input sides[2];
    unsigned side_count;
    bool windowed;            /* Some side is. */
    struct progress progress; /* Over all sides. */

    /* The outcome. */
    uint64_t found; /* Keys. */
    uint64_t spilled;
};

/* The first takes all the paths as one side, and the second each of two as a side of its own.
 * False after reporting a failure. */
bool job_start(struct job *job, const struct job_settings *settings, struct words paths);
bool job_start_pair(struct job *job, const struct job_settings *settings, struct words paths);

/* These run a job and return its exit status. The first prints the counter's answer: `question`
 * needs only the fields that say what is asked. The second prints the keys of side 1 that pass a
 * filter of side 0. */
int answer_exactly(struct job *job, mmb_counter_options question);
int intersect_approximately(struct job *job);

/* Readies a feed that gives one side to `target`. */
void job_init_feed(struct job *job, unsigned side, const struct action *action, void *target,
                   struct feed *feed);

/* Prints the count, if that was asked for. Returns the exit status. */
int job_end(struct job *job, bool succeeded);

#endif
