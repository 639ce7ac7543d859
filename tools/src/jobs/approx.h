/* Running an intersection on the sieve, in as many passes as its budget needs. */
#ifndef TOOLS_JOBS_APPROX_H
#define TOOLS_JOBS_APPROX_H

#include "jobs/job.h"

/* Prints the keys of side 1 that pass a filter of side 0. Returns the exit status. */
int intersect_approximately(struct job *job);

#endif
