/* Running a job on the exact counter. */
#ifndef TOOLS_JOBS_EXACT_H
#define TOOLS_JOBS_EXACT_H

#include "jobs/job.h"

#include <mmbits/counter.h>

/* Prints the answer. `question` needs only the fields that say what is asked; the job has the rest.
 * Returns the exit status. */
int answer_exactly(struct job *job, mmb_counter_options question);

#endif
