/* Follows the library's calls with a model of the disk. Whenever that changes, it draws files that
 * a power loss could leave, each with what the library had promised by then. */
#ifndef FAULTS_RECORDING_H
#define FAULTS_RECORDING_H

#include "disk.h"
#include "workload.h"

struct promise {
    bool exists;
    bool sealed;
    struct bounds keys; /* From those synced and not removed, to those present since the sync. */
};

/* A file keeps one of two promises, which differ while it is being replaced. */
struct crash {
    struct image image;
    ino_t inode;
    struct promise promise;
    struct promise former;
    unsigned quarter;
    key_mask expiring;
};

enum {
    MOST_CRASHES = 512
};

/* A hook runs under the library's mutexes, so its crashes wait here until the call returns. */
struct recording {
    struct disk *disk;
    struct promise promise;
    struct promise former;
    key_mask expiring; /* In the next quarter. */
    bool replacing;
    bool missed_sync;         /* The disk has ignored one. */
    const char *const *syncs; /* What each that the call may still make is for, ending with NULL. */
    struct crash crashes[MOST_CRASHES];
    size_t crash_count;
};

/* The one that the hook is keeping, if any. */
extern struct recording *current_recording;

/* For a control: the disk ignores syncs of this name. */
extern const char *dropped_sync;

#define SYNCS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* For a hook, at every call. Returns whether the file had changed. */
bool record_changes(struct recording *recording);

/* A sync that has no name fails the test, since it would have no control. */
void record_sync(struct recording *recording, int fd);

/* Draws one more crash, for the promise that a call has just made. */
void record_return(struct recording *recording);

#endif
