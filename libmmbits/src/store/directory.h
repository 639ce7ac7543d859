/* Reading and changing the directory of a mapped file. format-spec/sharing.md is the protocol. */
#ifndef MMB_STORE_DIRECTORY_H
#define MMB_STORE_DIRECTORY_H

#include "format/directory.h"
#include "store/hold.h"

static inline mmb_stored_directory *mmb_directory_of(const mmb_file *file)
{
    return (mmb_stored_directory *)(file->mapping.bytes + MMB_DIRECTORY_OFFSET);
}

static inline uint64_t mmb_epoch(const mmb_file *file)
{
    return atomic_load(&mmb_directory_of(file)->epoch);
}

/* Vouches for the reads of cells that came before it: no chunk has changed hands since `epoch`. */
static inline bool mmb_epoch_lasts(const mmb_file *file, uint64_t epoch)
{
    atomic_thread_fence(memory_order_acquire);
    return mmb_epoch(file) == epoch;
}

/* Gives records that were right for the whole of one epoch, or what is wrong with them. */
mmb_flaw mmb_look_at_directory(const mmb_file *file, mmb_directory *directory);
mmb_status mmb_read_directory(const mmb_file *file, mmb_directory *directory, mmb_error *err);

/* The rest are for a holder of every stripe. */

/* Makes the epoch odd, ahead of work that mmb_change_directory must follow even after a kill. */
void mmb_announce_change(const mmb_file *file);

/* Starts a new epoch, with these records if they are not NULL, and returns it. It ends a change
 * that a dead writer began. The file then has no limit, and the hold no room. */
uint64_t mmb_change_directory(const mmb_writer *writer, mmb_hold *hold, const mmb_record *records);

bool mmb_has_limit(const mmb_file *file);

/* Lets the writers set this many more cells in the present epoch. */
mmb_status mmb_set_limit(const mmb_writer *writer, mmb_hold *hold, uint64_t cells, mmb_error *err);

#endif
