/* Asking a file that is rebuilt while it is in use, as a server's blocklist is.
 *
 * A follower answers from the file at a path. When the path comes to name another, it verifies all
 * of that and then moves to it. It keeps the old file if the new one is missing, foreign or
 * damaged, or has another key rule. (From a DCSO filter it also moves to another, which
 * has no checksum to verify. It cannot follow Guava's.) Threads may share a follower, which closes
 * each old file once the last of them is done with it. So may forked children. No thread runs in
 * the background: a query that is due to look does the work, and those of other threads go on
 * meanwhile. */
#ifndef MMBITS_FOLLOW_H
#define MMBITS_FOLLOW_H

#include <mmbits/set.h>

typedef struct mmb_follower mmb_follower;

typedef struct mmb_follow_options {
    uint32_t struct_size;
    uint32_t flags;                 /* MMB_OPEN_BULK, or none. */
    uint32_t interval_milliseconds; /* Between looks at the path. Default: 250. */

    /* Told once of each file that is passed over, and why. It must not call the follower. */
    void (*report)(void *context, const mmb_error *why);
    void *report_context;
} mmb_follow_options;
#define MMB_FOLLOW_OPTIONS_INIT MMB_SIZED(mmb_follow_options)

/* Opens the first file as mmb_open does. On failure, *follower is NULL. */
MMB_API mmb_status mmb_follow(const char *path, const mmb_follow_options *options,
                              mmb_follower **follower, mmb_error *err);

/* Accepts NULL. No other call may still be using it. */
MMB_API void mmb_follower_close(mmb_follower *follower);

/* As mmb_has and its kin. A file that is overwritten in place leaves no old one to keep, so these
 * fail with MMB_ERR_REPLACED until the new one is whole. */
MMB_API mmb_status mmb_follower_has(mmb_follower *follower, mmb_key key, bool *found,
                                    mmb_error *err);
MMB_API mmb_status mmb_follower_has_many(mmb_follower *follower, const mmb_key *keys, size_t count,
                                         mmb_answer *answers, mmb_error *err);
MMB_API mmb_status mmb_follower_has_ints(mmb_follower *follower, const int64_t *values,
                                         size_t count, mmb_answer *answers, mmb_error *err);

/* Lends the current file for any other call, or for several that must see the same one. Give it
 * back with mmb_follower_release, not mmb_close. It may outlive the follower. */
MMB_API mmb_set *mmb_follower_acquire(mmb_follower *follower);
MMB_API void mmb_follower_release(mmb_set *set);

/* Looks at the path now, so that later queries see any good file that is there already. */
MMB_API void mmb_follower_update(mmb_follower *follower);

#endif
