#include "store/boot.h"

#include "core/error.h"
#include "core/hash.h"
#include "core/system.h"

#include <fcntl.h>

#define BOOT_ID_PATH "/proc/sys/kernel/random/boot_id"

enum {
    UUID_TEXT_SIZE = 36
};

/* It is read each time: a process can be checkpointed and restored in another boot. */
mmb_status mmb_boot_id(uint64_t *id, mmb_error *err)
{
    int fd;
    char uuid[UUID_TEXT_SIZE];
    int error = mmb_open_at(AT_FDCWD, BOOT_ID_PATH, O_RDONLY, 0, &fd);
    if (!error)
        error = mmb_read_at(fd, uuid, sizeof uuid, 0);
    mmb_close_fd(&fd);
    if (error)
        return MMB_FAIL_SYSTEM(err, error, "cannot read " BOOT_ID_PATH);
    *id = XXH3_64bits(uuid, sizeof uuid) | 1;
    return MMB_OK;
}
