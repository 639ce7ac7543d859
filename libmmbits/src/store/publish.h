/* Putting a new file in place, whole or not at all. */
#ifndef MMB_STORE_PUBLISH_H
#define MMB_STORE_PUBLISH_H

#include "core/system.h"
#include "store/access.h"
#include "store/lock.h"

#include <sys/stat.h>

/* A file being written, and the name that it will take. It must not move while in use. */
typedef struct mmb_draft {
    char *path;        /* As the caller gave it, for messages. */
    char *folder_path; /* With any symbolic link at the end of the path followed. */
    char *name;
    int folder;

    int fd;
    mmb_temp_name temp_name; /* Empty while the draft has no name. */
    mmb_locks locks;

    int old_fd; /* The file to be replaced, or -1. */
    struct stat old_status;
    mmb_locks old_locks;

    /* With no old file: an empty one, which shows what the umask and the folder give a new file. */
    int model_fd;
} mmb_draft;

/* Locks any file at `path` against writers and other replacers, and makes an empty draft. It waits
 * while the file has live writers, whose keys would vanish. If `wait` is NULL, a file at `path` is
 * refused instead. */
mmb_status mmb_draft_begin(mmb_draft *draft, const char *path, const mmb_wait *wait,
                           mmb_error *err);

/* Gives the draft the old file's access, or the model's. Syncs it, names it, and syncs the name. */
mmb_status mmb_draft_publish(mmb_draft *draft, mmb_error *err);

/* Always needed after mmb_draft_begin. An unpublished draft leaves nothing behind. */
void mmb_draft_end(mmb_draft *draft);

#endif
