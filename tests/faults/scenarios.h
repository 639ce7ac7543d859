/* Uses of the library, each of which must hold up whichever one of its calls fails. */
#ifndef FAULTS_SCENARIOS_H
#define FAULTS_SCENARIOS_H

#include "support.h"

#define PATH "set.mmb"
#define OTHER_PATH "other.mmb"

/* The old keys fit in one chunk of a dense kind, and the new ones are in all four. */
#define OLD_KEYS ((key_mask)0x0000000000000155)
#define NEW_KEYS ((key_mask)0x8421084210842a00)

struct trial {
    mmb_kind kind;
    mmb_ring_scheme scheme;  /* In place of the kind, if PATH is a ring. */
    const char *failed_call; /* NULL until the fault has struck. */
    int fault;
    unsigned reads;
    bool spares_reads; /* A large file has too many to fail each. */
    bool failed;       /* The library has returned an error. */

    /* PATH must end with `keys`, or after an error with `former`. */
    key_mask keys;
    key_mask former;
    bool may_be_absent;
    uint64_t version; /* That a ring must end with. */
};

struct scenario {
    const char *name;
    void (*prepare)(struct trial *trial); /* Free of faults. */
    void (*run)(struct trial *trial);
};

const struct scenario *scenario_named(const char *name);

/* Each ends with one that has no name. */
extern const struct scenario exact_scenarios[];
extern const struct scenario follower_scenarios[];
extern const struct scenario foreign_scenarios[];
extern const struct scenario ring_scenarios[];
extern const struct scenario static_scenarios[];
extern const struct scenario writer_scenarios[];

/* Ways to prepare. PATH gets OLD_KEYS, and then OTHER_PATH or a writer that dies gets NEW_KEYS. */
void sealed_file(struct trial *trial);
void two_files(struct trial *trial);
void rebooted_file(struct trial *trial);

/* Requires that no writer has a stripe of PATH, or a file lock that keeps others waiting. */
void require_nothing_held(void);

/* Requires that PATH is the ring that the trial should have left, and removes it. */
void check_ring(const struct trial *trial);

/* Notes a failure in the trial. Returns whether the call succeeded. */
bool attempt(struct trial *trial, mmb_status status);

/* Opens PATH as an attempt. */
bool attempt_open(struct trial *trial, uint32_t flags, mmb_set **set);

/* Whether this call has failed, in a way that a retry cannot mend. */
bool has_failed(const struct trial *trial, const char *call);

#endif
