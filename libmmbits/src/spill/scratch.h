/* A temporary file that is only appended to. It has no name, so even a kill leaves nothing. */
#ifndef MMB_SPILL_SCRATCH_H
#define MMB_SPILL_SCRATCH_H

#include <mmbits/base.h>

#include <sys/uio.h>

/* Zero but for the folder, it is empty. The file is made by the first append. */
typedef struct mmb_scratch {
    const char *folder; /* Borrowed. */
    bool made;
    int fd;
    uint64_t size;
} mmb_scratch;

/* So that a job can say at once, and not an hour into its input, that the folder will not do. */
mmb_status mmb_check_scratch_folder(const char *folder, mmb_error *err);

/* Changes the vectors as it goes. */
mmb_status mmb_scratch_append(mmb_scratch *scratch, struct iovec *vectors, size_t count,
                              mmb_error *err);
mmb_status mmb_scratch_read(const mmb_scratch *scratch, void *bytes, size_t size, uint64_t offset,
                            mmb_error *err);

/* For bytes that cannot be what was written. */
mmb_status mmb_scratch_corrupt(const mmb_scratch *scratch, mmb_error *err);

void mmb_scratch_close(mmb_scratch *scratch);

#endif
