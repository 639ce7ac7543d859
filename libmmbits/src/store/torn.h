/* What the table and the running count of an open file are still good for.
 *
 * Within one boot, every process sees every store to a shared mapping, so a kill leaves a file
 * consistent. Power loss, or a copy made while it changed, leaves pages of different ages. */
#ifndef MMB_STORE_TORN_H
#define MMB_STORE_TORN_H

#include "format/words.h"

typedef struct mmb_consistency {
    bool has_writers;
    bool torn;    /* A chunk may be newer than its entry. */
    bool falling; /* By the state or, in a copy that a removal or clearing overtook, the trailer. */
    /* It is torn, and writers may be at work through another mount, where locks need not reach. */
    bool open_elsewhere;
    mmb_staleness count;
} mmb_consistency;

/* It does not use a mapping, since a trailer can be cut off at any moment. */
mmb_status mmb_check_consistency(int fd, const mmb_header *header, const char *path,
                                 mmb_consistency *consistency, mmb_error *err);

/* The origin of a session whose pages are nowhere that anyone can vouch for. */
#define MMB_UNKNOWN_ORIGIN 1

/* The origin word that a writer in this state would give the file, here and in this boot. It is
 * even on a remote file system. */
mmb_status mmb_origin_of(int fd, mmb_state_tag tag, const char *path, uint64_t *origin,
                         mmb_error *err);

#endif
