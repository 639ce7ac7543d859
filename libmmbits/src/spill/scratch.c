#include "spill/scratch.h"

#include "core/error.h"
#include "core/system.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

mmb_status mmb_check_scratch_folder(const char *folder, mmb_error *err)
{
    if (access(folder, W_OK | X_OK) != 0)
        return MMB_FAIL_SYSTEM(err, errno, "cannot write temporary files in %s", folder);
    return MMB_OK;
}

static int make_file(mmb_scratch *scratch)
{
    int folder;
    int error = mmb_open_at(AT_FDCWD, scratch->folder, O_PATH | O_DIRECTORY, 0, &folder);
    if (!error)
        error = mmb_create_unnamed(folder, 0600, &scratch->fd);
    mmb_close_fd(&folder);
    scratch->made = !error;
    return error;
}

mmb_status mmb_scratch_append(mmb_scratch *scratch, struct iovec *vectors, size_t count,
                              mmb_error *err)
{
    const uint64_t offset = scratch->size;
    for (size_t i = 0; i < count; i++)
        scratch->size += vectors[i].iov_len;

    int error = scratch->made ? 0 : make_file(scratch);
    if (!error)
        error = mmb_write_vectors_at(scratch->fd, vectors, count, offset);
    if (error)
        return MMB_FAIL_SYSTEM(err, error, "cannot write a temporary file in %s", scratch->folder);
    return MMB_OK;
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
