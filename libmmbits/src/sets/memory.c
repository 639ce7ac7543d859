/* Opening the sets of memory.h. */
#include "sets/set.h"
#include "store/embedded.h"

static mmb_status begin_opening(const mmb_open_options *given, mmb_set **set, mmb_error *err)
{
    mmb_open_options options;
    *set = NULL;
    MMB_TRY(mmb_resolve_open_options(given, &options, err));
    if (options.flags & MMB_WRITING_FLAGS)
        return MMB_FAIL(err, MMB_ERR_ARGUMENT,
                        "only a set that is a file of its own can be written");
    return mmb_set_new(&options, set, err);
}

mmb_status mmb_set_finish_opening(mmb_status status, mmb_set **set, mmb_error *err)
{
    if (status == MMB_OK)
        status = mmb_set_bind(*set, err);
    if (status != MMB_OK) {
        (void)mmb_close(*set, NULL);
        *set = NULL;
    }
    return status;
}

mmb_status mmb_open_buffer(const void *data, size_t size, const mmb_open_options *options,
                           mmb_set **set, mmb_error *err)
{
    MMB_TRY(begin_opening(options, set, err));
    return mmb_set_finish_opening(mmb_file_open_bytes(&(*set)->file, data, size, "the buffer", err),
                                  set, err);
}

mmb_status mmb_open_fd(int fd, uint64_t offset, uint64_t size, const mmb_open_options *options,
                       mmb_set **set, mmb_error *err)
{
    MMB_TRY(begin_opening(options, set, err));
    return mmb_set_finish_opening(mmb_file_open_part(&(*set)->file, fd, offset, size, err), set,
                                  err);
}

mmb_status mmb_open_output(mmb_output *output, mmb_set **set, mmb_error *err)
{
    MMB_TRY(begin_opening(NULL, set, err));
    const mmb_status status =
        mmb_file_open_buffer(&(*set)->file, &output->buffer, output->name, err);
    (*set)->file.audience = output->audience;
    return mmb_set_finish_opening(status, set, err);
}
