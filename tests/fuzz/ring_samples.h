/* Sound rings for the ring targets to spoil, and what both require of the result. */
#ifndef TESTS_FUZZ_RING_SAMPLES_H
#define TESTS_FUZZ_RING_SAMPLES_H

#include "fuzz.h"

#include <lmdb.h>
#include <mmbits/ring.h>

#define MOST_VERSIONS 10

struct ring_sample {
    uint8_t *bytes;
    size_t size;
    uint64_t latest;
    uint64_t digests[MOST_VERSIONS + 1]; /* Of each version, from ring_digest. */
};

/* The one file that a target works on. It is in memory, and is removed when the process exits. */
const char *ring_path(void);

/* Writes a sample to ring_path(). Each is made once, and lasts as long as the process. Balanced
 * ones are far slower to replay, and their pages are like any others. */
const struct ring_sample *ring_sample_write(struct choices *choices, bool balanced_too);

/* Starts a transaction on ring_path() with liblmdb itself. ring_txn_end commits it. */
MDB_txn *ring_txn_begin(unsigned flags, MDB_dbi *table);
void ring_txn_end(MDB_txn *txn);

/* Whether a call succeeded. If not, it must have found fault with the file. */
bool ring_accepted(mmb_status status, const mmb_error *err);

/* Opens a version, or the latest for 0. NULL if the file is refused. */
mmb_ring *ring_open_version(uint64_t version);

/* Of the nodes, their zones and shares, and some keys' replicas, all of which must make sense. */
uint64_t ring_digest(const mmb_ring *ring);

/* The number of versions, or 0 if the history fails its check. */
uint64_t ring_verify(void);

#endif
