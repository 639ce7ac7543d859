/* A ring's LMDB file: its head, and a record for each version.
 *
 * liblmdb only writes it; pages.h says why it does not read it. LMDB's own locking is off, and a
 * file lock stands in for it: shared while records are read, and exclusive for a change. So there
 * is no lock file to need a writable folder, no table for killed readers to fill, and no lock that
 * a second open in the process would drop. */
#ifndef MMB_RING_DB_H
#define MMB_RING_DB_H

#include "ring/pages.h"
#include "ring/records.h"
#include "store/lock.h"

#include <sys/stat.h>

/* It must not move while open. */
typedef struct mmb_ring_db {
    char *path;
    int folder; /* What a relative path starts from, whatever chdir does later; otherwise -1. */
    int fd;
    struct stat identity;
    mmb_locks locks;
    struct mmb_ring_db_index *index; /* Where the values are, while the lock is held. */
    mmb_lmdb_summary summary;
    mmb_ring_head head;
} mmb_ring_db;

/* Takes the lock and reads the head. Call mmb_ring_db_close afterwards, even on failure. */
mmb_status mmb_ring_db_open(mmb_ring_db *db, const char *path, bool writable, mmb_wait wait,
                            mmb_error *err);

/* A version's record, valid until the next call, and while the lock is held. */
mmb_status mmb_ring_db_get(const mmb_ring_db *db, uint64_t version, mmb_key *record,
                           mmb_error *err);

/* Stores the version after the latest, durably. Only once for each open. */
mmb_status mmb_ring_db_append(mmb_ring_db *db, mmb_key record, mmb_error *err);

/* Drops the lock. Only mmb_ring_db_has_changed and mmb_ring_db_close may follow. */
void mmb_ring_db_release(mmb_ring_db *db);
mmb_status mmb_ring_db_has_changed(const mmb_ring_db *db, bool *changed, mmb_error *err);

void mmb_ring_db_close(mmb_ring_db *db);

/* Publishes a new file with this record as its version 1. */
mmb_status mmb_ring_db_create(const char *path, const mmb_ring_params *params, mmb_key record,
                              mmb_error *err);

#endif
