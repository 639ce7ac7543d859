#include "store/embedded.h"

#include "core/buffer.h"
#include "core/system.h"
#include "format/schema.h"

#include <inttypes.h>

static mmb_status begin(mmb_file *file, const char *name, mmb_error *err)
{
    MMB_TRY(mmb_file_init(file, name, err));
    file->is_embedded = true;
    return MMB_OK;
}

/* The state and the table are read as atomic words. */
static bool is_aligned(uint64_t address)
{
    return address % sizeof(mmb_word) == 0;
}

static mmb_status read_header(mmb_file *file, const uint8_t *bytes, uint64_t size, mmb_error *err)
{
    MMB_TRY(
        mmb_header_decode(bytes, mmb_min(size, MMB_HEADER_SIZE), file->path, &file->header, err));
    return size < MMB_TABLE_OFFSET
               ? mmb_fail_truncated(file, size,
                                    mmb_file_length(&file->header, file->header.fewest_chunks), err)
               : MMB_OK;
}

static mmb_status open_in_place(mmb_file *file, const uint8_t *bytes, size_t size, mmb_error *err)
{
    MMB_TRY(read_header(file, bytes, size, err));
    mmb_mapping_borrow(&file->mapping, bytes, size, AT_CHECKSUM, file->path);
    return mmb_file_finish_opening(file, err);
}

mmb_status mmb_file_open_bytes(mmb_file *file, const void *bytes, size_t size, const char *name,
                               mmb_error *err)
{
    MMB_TRY(begin(file, name, err));
    if (is_aligned((uintptr_t)bytes))
        return open_in_place(file, bytes, size, err);
    MMB_TRY(read_header(file, bytes, size, err));
    MMB_TRY(mmb_buffer_new(&file->buffer, size, err));
    return open_in_place(file, memcpy(file->buffer.data, bytes, size), size, err);
}

mmb_status mmb_file_open_buffer(mmb_file *file, mmb_buffer *buffer, const char *name,
                                mmb_error *err)
{
    const mmb_status status = begin(file, name, err);
    file->buffer = *buffer;
    *buffer = (mmb_buffer){0};
    MMB_TRY(status);
    return open_in_place(file, file->buffer.data, file->buffer.size, err);
}

mmb_status mmb_file_open_transient(mmb_file *file, const mmb_header *header, mmb_buffer *buffer,
                                   const char *name, mmb_error *err)
{
    mmb_front_encode(header, header->chunks, 0, buffer->data);
    MMB_TRY(mmb_file_open_buffer(file, buffer, name, err));

    for (uint64_t chunk = 0; chunk < header->chunks; chunk++)
        atomic_init(&file->readable[chunk], true);
    file->readable_count = file->readable_end = header->chunks;
    return MMB_OK;
}

static mmb_status read_part(const mmb_file *file, int fd, void *bytes, size_t size, uint64_t offset,
                            mmb_error *err)
{
    const int error = mmb_read_at(fd, bytes, size, offset);
    return error ? MMB_FAIL_SYSTEM(err, error, "%s: cannot read", file->path) : MMB_OK;
}

mmb_status mmb_file_open_part(mmb_file *file, int fd, uint64_t offset, uint64_t size,
                              mmb_error *err)
{
    char name[64];
    MMB_PRINT(name, "descriptor %d at byte %" PRIu64, fd, offset);
    MMB_TRY(begin(file, name, err));

    struct stat status;
    MMB_TRY(mmb_file_status(fd, name, &status, err));
    const uint64_t length = (uint64_t)status.st_size;
    if (offset > length || size > length - offset)
        return MMB_FAIL(err, MMB_ERR_DAMAGED, "%s: truncated: the file ends at byte %" PRIu64, name,
                        length);
    size = size ? size : length - offset;
    const int error =
        mmb_audience_limit(&file->audience, mmb_path_of_fd(fd).text, MMB_HOLDS_ITS_KEYS);
    if (error)
        return MMB_FAIL_SYSTEM(err, error, "%s: cannot read its permissions", name);

    uint8_t header[MMB_HEADER_SIZE];
    MMB_TRY(read_part(file, fd, header, mmb_min(size, sizeof header), offset, err));
    MMB_TRY(read_header(file, header, size, err));
    if (is_aligned(offset)) {
        MMB_TRY(mmb_mapping_open(&file->mapping, fd, offset, size, false, AT_CHECKSUM, file->path,
                                 err));
        return mmb_file_finish_opening(file, err);
    }
    MMB_TRY(mmb_buffer_new(&file->buffer, size, err));
    MMB_TRY(read_part(file, fd, file->buffer.data, size, offset, err));
    return open_in_place(file, file->buffer.data, size, err);
}
