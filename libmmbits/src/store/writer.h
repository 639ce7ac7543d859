/* Changing a mapped file in place, beside other writers: format-spec/sharing.md is the protocol. */
#ifndef MMB_STORE_WRITER_H
#define MMB_STORE_WRITER_H

#include "store/lock.h"
#include "store/space.h"

#include <pthread.h>

/* It must not move while open. */
typedef struct mmb_writer {
    mmb_file *file;
    mmb_locks locks;
    mmb_wait wait;
    bool keeps_turn;

    pthread_mutex_t mutex; /* File locks do not separate threads. It guards the rest. */
    int sync_error;        /* Once set, the page cache may not be what is on the disk. */
    mmb_space space;

    /* Chunks known to be dirty. They stay so, since nobody seals while this writer lives. */
    bool *prepared;
    uint64_t prepared_count;

    uint64_t cells_set; /* During a turn, whoever changes cells keeps this exact. */
} mmb_writer;

/* Joins the writers of a file that is open for writing. MMB_ERR_REPLACED means that the path named
 * another file by the time it was this writer's turn. After a failure, nothing is left to close. */
mmb_status mmb_writer_open(mmb_writer *writer, mmb_file *file, const mmb_open_options *options,
                           mmb_error *err);
mmb_status mmb_writer_close(mmb_writer *writer, mmb_error *err);
mmb_status mmb_writer_sync(mmb_writer *writer, mmb_error *err);

mmb_status mmb_begin_turn(mmb_writer *writer, mmb_error *err);
/* Returns `status`, that of the work done in the turn, unless ending it is the first failure. */
mmb_status mmb_end_turn(mmb_writer *writer, mmb_status status, mmb_error *err);

/* The rest are for during a turn. */

/* Puts at least this many chunks in use. It costs a sync, so ask once for a whole batch. */
mmb_status mmb_grow(mmb_writer *writer, uint64_t chunks, mmb_error *err);

/* Every change to the payload comes after this. */
mmb_status mmb_prepare(mmb_writer *writer, uint64_t chunk, mmb_error *err);

#endif
