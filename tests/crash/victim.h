/* Children that get SIGKILL at a random point in or after a chosen phase of their work. */
#ifndef CRASH_VICTIM_H
#define CRASH_VICTIM_H

#include "processes.h"

typedef enum phase {
    IDLE,
    OPENING,
    PREPARING, /* A writer's first batch, which is mostly spent on checking chunks. */
    ADDING,
    GROWING, /* From an add's change of length until it syncs that. */
    STAGING, /* While an add begins a stage. */
    CLOSING, /* Beside another writer. */
    SEALING,
    BUILDING,
    PUBLISHING, /* From a build's first sync. */
    PHASES,
} phase;

void victims_start(const char *seed);

/* For the victim to say what it is doing. GROWING, STAGING and PUBLISHING are noticed for it. */
void enter(phase next);

/* Returns whether the victim was killed before it could finish. */
bool run_victim(role *play, unsigned number, phase target);

/* How many have died in that phase, whatever their target was. */
unsigned kills_in(phase of);
unsigned kills_in_all(void);
void print_kills(void);

#endif
