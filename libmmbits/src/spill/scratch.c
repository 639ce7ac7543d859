#include "spill/scratch.h"

#include "core/error.h"
#include "core/system.h"

#include <errno.h>
#include <fcntl.h>
#include <mmbits/system.h>
#include <stdlib.h>
#include <unistd.h>

static mmb_status fail_to_write(const char *folder, int error, mmb_error *err)
{
    return MMB_FAIL_SYSTEM(err, error, "cannot write a temporary file in %s", folder);
}

const char *mmb_temp_dir(void)
{
    const char *named = secure_getenv("TMPDIR");
    return named && *named ? named : "/var/tmp";
}

mmb_status mmb_temp_file(const char *folder, int *fd, mmb_error *err)
{
    folder = folder ? folder : mmb_temp_dir();
    *fd = -1;

    int folder_fd;
    int error = mmb_open_at(AT_FDCWD, folder, O_PATH | O_DIRECTORY, 0, &folder_fd);
    if (!error)
        error = mmb_create_unnamed(folder_fd, 0600, fd);
    mmb_close_fd(&folder_fd);
    return error ? fail_to_write(folder, error, err) : MMB_OK;
}

mmb_status mmb_check_scratch_folder(const char *folder, mmb_error *err)
{
    if (access(folder, W_OK | X_OK) != 0)
        return MMB_FAIL_SYSTEM(err, errno, "cannot write temporary files in %s", folder);
    return MMB_OK;
}

mmb_status mmb_scratch_append(mmb_scratch *scratch, struct iovec *vectors, size_t count,
                              mmb_error *err)
{
    const uint64_t offset = scratch->size;
    for (size_t i = 0; i < count; i++)
        scratch->size += vectors[i].iov_len;

    if (!scratch->made)
        MMB_TRY(mmb_temp_file(scratch->folder, &scratch->fd, err));
    scratch->made = true;

    const int error = mmb_write_vectors_at(scratch->fd, vectors, count, offset);
    return error ? fail_to_write(scratch->folder, error, err) : MMB_OK;
}

mmb_status mmb_scratch_read(const mmb_scratch *scratch, void *bytes, size_t size, uint64_t offset,
                            mmb_error *err)
{
    const int error = mmb_read_at(scratch->fd, bytes, size, offset);
    if (error)
        return MMB_FAIL_SYSTEM(err, error, "cannot read a temporary file in %s", scratch->folder);
    return MMB_OK;
}

mmb_status mmb_scratch_corrupt(const mmb_scratch *scratch, mmb_error *err)
{
    return MMB_FAIL(err, MMB_ERR_SYSTEM, "a temporary file in %s came back corrupt",
                    scratch->folder);
}

void mmb_scratch_close(mmb_scratch *scratch)
{
    if (scratch->made)
        mmb_close_fd(&scratch->fd);
    scratch->made = false;
}
