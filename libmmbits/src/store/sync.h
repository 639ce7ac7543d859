/* Putting a writer's changes on the disk. No stripe is held meanwhile, so changes go on. */
#ifndef MMB_STORE_SYNC_H
#define MMB_STORE_SYNC_H

#include "store/writer.h"

/* Once it has failed, it always does. */
mmb_status mmb_sync_file(mmb_writer *writer, mmb_error *err);

/* The same, and it raises the floors of the chunks that this writer has changed. */
mmb_status mmb_sync_changes(mmb_writer *writer, mmb_error *err);

/* Whoever named the file may not have made that durable, and a synced key is lost with its name. */
mmb_status mmb_sync_folder(const mmb_file *file, mmb_error *err);

#endif
