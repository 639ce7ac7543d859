/* A set that follows its path from one file to the next, for any number of threads. */
#ifndef TOOLS_FOLLOWER_H
#define TOOLS_FOLLOWER_H

#include "any_set.h"

#include <pthread.h>
#include <sys/stat.h>

/* One of the files that the path has named. It is closed when its last user lets go. */
struct edition {
    struct any_set set;
    size_t users; /* The follower is one while the edition is current. */
};

enum verdict {
    NO_BAD_FILE,
    BAD_FILE_UNOPENED, /* Trying again is cheap, and the cause may pass. */
    BAD_FILE_EXAMINED, /* Not worth another look until it changes. */
};

struct follower {
    const char *path;
    mmb_params params; /* Of the first file. Every later one has its key rule. */

    pthread_mutex_t lock;
    struct edition *current;
    struct statx foreign_file; /* Where the current edition came from, if it is another tool's. */

    enum verdict verdict;
    struct statx bad_file; /* Zero if the path named nothing. */
};

/* As any_set_open. */
bool follower_start(struct follower *follower, const char *path, mmb_key_rule keys, uint32_t flags);

/* The file that the path names now or, if that is bad, the last good one. Says once of each bad
 * file why it is passed over. */
struct edition *follower_acquire(struct follower *follower);
void follower_release(struct follower *follower, struct edition *edition);

void follower_end(struct follower *follower);

#endif
