/* Changing a mapped file in place, beside other writers: format-spec/sharing.md is the protocol.
 *
 * Threads share a writer as processes share the file, under the stripes of hold.h. */
#ifndef MMB_STORE_WRITER_H
#define MMB_STORE_WRITER_H

#include "store/lock.h"
#include "store/space.h"

#include <pthread.h>

/* What a writer knows of a chunk. A dirty one stays so: nobody seals while the writer lives. */
typedef enum mmb_chunk_use {
    MMB_CHUNK_UNPREPARED,
    MMB_CHUNK_DIRTY,
    MMB_CHUNK_CHANGING, /* Dirty, and this writer's next sync will raise its floor. */
} mmb_chunk_use;

/* It must not move while open. */
typedef struct mmb_writer {
    mmb_file *file;
    mmb_locks locks;
    mmb_wait wait;
    uint32_t slot;
    uint64_t session;
    _Atomic uint64_t last_join; /* As the file had it at the last check for a rollback. */
    _Atomic int64_t lease_end;  /* On the coarse clock. */

    /* Each of these ends the writer's work. */
    atomic_int sync_error;   /* The page cache may not be what is on the disk. */
    atomic_bool overwritten; /* The file's bytes are no longer those of its session. */

    /* These change only in a hold of every stripe. */
    uint64_t extent_word; /* As the file had it, or at first one that no file has. */
    uint64_t extent;
    mmb_trailer *_Atomic trailer;
    mmb_space space;

    _Atomic uint64_t durable_extent;
    atomic_bool may_lower_cells;
    _Atomic uint8_t *chunk_uses;
    _Atomic uint64_t prepared_end;    /* Past the last chunk that is not MMB_CHUNK_UNPREPARED. */
    _Atomic uint64_t changing_chunks; /* Never too high, even for a moment. */

    /* The kernel reports a failed sync to one caller only, so syncs go one at a time. */
    pthread_mutex_t sync_mutex;
    uint32_t *new_floors; /* For each chunk, during a sync. */

    /* The sequence that this writer last left in each stripe. */
    struct {
        _Alignas(64) _Atomic uint64_t sequence;
        atomic_bool expects_new_key; /* Only a guess, for speed. */
    } left[MMB_STRIPES];
} mmb_writer;

static inline mmb_status mmb_check_syncs(const mmb_writer *writer, mmb_error *err)
{
    if (writer->sync_error)
        return MMB_FAIL_SYSTEM(err, writer->sync_error, "%s: cannot sync, so changes may be lost",
                               writer->file->path);
    return MMB_OK;
}

/* Joins the writers of a file that is open for writing. MMB_ERR_REPLACED means that the path named
 * another file by the time it had the lock. After a failure, nothing is left to close. */
mmb_status mmb_writer_open(mmb_writer *writer, mmb_file *file, const mmb_open_options *options,
                           mmb_error *err);
mmb_status mmb_writer_close(mmb_writer *writer, mmb_error *err);

#endif
