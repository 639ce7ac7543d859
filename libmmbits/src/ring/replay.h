/* Arriving at a version by playing records forward from a full copy. */
#ifndef MMB_RING_REPLAY_H
#define MMB_RING_REPLAY_H

#include "ring/db.h"

typedef struct mmb_replay {
    const char *path; /* Borrowed, for messages. */
    bool balanced;

    /* Copies of the records from version `first` on. The roster's names point into them. */
    uint64_t first;
    mmb_key *records;
    size_t record_count;

    /* The ring after the records played so far. */
    uint64_t version;
    uint64_t base;
    mmb_roster roster;
    uint16_t owners[MMB_ARCS]; /* If balanced. */
    uint16_t renumbered[MMB_MAX_NODES];
} mmb_replay;

/* A ring before its first version. */
mmb_status mmb_replay_new(mmb_ring_scheme scheme, const char *path, mmb_replay **replay,
                          mmb_error *err);
/* Accepts NULL. */
void mmb_replay_free(mmb_replay *replay);

/* Copies records out, so that they outlive the database's lock. On failure, some may be there. */
mmb_status mmb_replay_fetch(mmb_replay *replay, const mmb_ring_db *db, uint64_t first,
                            uint64_t last, mmb_error *err);

/* Fetches the records that a version needs. MMB_ERR_ARGUMENT if there is no such version. */
mmb_status mmb_replay_fetch_for(mmb_replay *replay, const mmb_ring_db *db, uint64_t version,
                                mmb_error *err);

/* Decodes a record where it lies, so it lasts no longer than one from mmb_ring_db_get. Call
 * mmb_ring_record_free afterwards, even on failure. */
mmb_status mmb_replay_read_record(const mmb_ring_db *db, uint64_t version, mmb_ring_record *record,
                                  mmb_error *err);

/* Plays what was fetched. `visit` may be NULL. */
mmb_status mmb_replay_play(mmb_replay *replay, mmb_ring_event_callback *visit, void *context,
                           mmb_error *err);

/* Makes a replay that stands at a version. Call mmb_replay_free afterwards, even on failure. */
mmb_status mmb_replay_load(const mmb_ring_db *db, uint64_t version, mmb_replay **replay,
                           mmb_error *err);

#endif
