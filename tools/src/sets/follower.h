/* A set that follows its path from one file to the next, for any number of threads. */
#ifndef TOOLS_SETS_FOLLOWER_H
#define TOOLS_SETS_FOLLOWER_H

#include <mmbits/follow.h>
#include <pthread.h>
#include <sys/stat.h>

struct follower {
    const char *path;
    mmb_key_rule keys; /* As given. */
    mmb_params params; /* Of the first file. Every later one has its key rule. */
    mmb_follower *own; /* NULL for another tool's filter, which may need unpacking here. */

    pthread_rwlock_t foreign_lock; /* Guards the rest. */
    mmb_set *foreign;
    struct statx foreign_file; /* The last that was tried, or zeros if there was none. */
    bool foreign_refused;
};

/* As open_any_set. */
bool follower_start(struct follower *follower, const char *path, mmb_key_rule keys, uint32_t flags);
void follower_end(struct follower *follower);

/* Moves to the file that the path names now, unless that is bad. Says once of each bad file why it
 * is passed over. */
void follower_update(struct follower *follower);

/* If the file is being overwritten in place, these wait for as long as that goes on. */
mmb_status follower_has_many(struct follower *follower, const mmb_key *keys, size_t count,
                             mmb_answer *answers, mmb_error *error);
mmb_status follower_has_ints(struct follower *follower, const int64_t *values, size_t count,
                             mmb_answer *answers, mmb_error *error);

#endif
