#include "store/space.h"

#include "core/error.h"
#include "core/filesystem.h"
#include "core/system.h"
#include "store/verify.h"

#include <stdlib.h>

enum {
    ENTRIES_PER_WRITE = 1024
};

mmb_status mmb_space_init(mmb_space *space, const mmb_file *file, mmb_error *err)
{
    const uint64_t largest = mmb_open_file_length(&file->header, file->header.chunks);
    *space = (mmb_space){file, calloc(mmb_divide_up(largest, MMB_HUGE_PAGE), sizeof(bool))};
    return space->reserved ? MMB_OK : MMB_FAIL_MEMORY(err);
}

void mmb_space_free(mmb_space *space)
{
    free(space->reserved);
    space->reserved = NULL;
}

static mmb_status allocate(const mmb_file *file, uint64_t start, uint64_t end, mmb_error *err)
{
    const int error = mmb_allocate(file->fd, start, end);
    return error ? MMB_FAIL_SYSTEM(err, error, "%s: cannot reserve disk space", file->path)
                 : MMB_OK;
}

mmb_status mmb_reserve(mmb_space *space, uint64_t offset, size_t size, mmb_error *err)
{
    const mmb_file *file = space->file;
    for (size_t unit = offset / MMB_HUGE_PAGE; unit * MMB_HUGE_PAGE < offset + size; unit++) {
        if (space->reserved[unit])
            continue;
        struct stat status;
        MMB_TRY(mmb_file_status(file->fd, file->path, &status, err));
        const uint64_t length = (uint64_t)status.st_size;
        MMB_TRY(
            allocate(file, unit * MMB_HUGE_PAGE, mmb_min((unit + 1) * MMB_HUGE_PAGE, length), err));
        space->reserved[unit] = true;
    }
    return MMB_OK;
}

mmb_status mmb_reserve_again(mmb_space *space, uint64_t offset, size_t size, mmb_error *err)
{
    for (size_t unit = offset / MMB_HUGE_PAGE; unit * MMB_HUGE_PAGE < offset + size; unit++)
        space->reserved[unit] = false;
    return mmb_reserve(space, offset, size, err);
}

mmb_status mmb_store_entry(mmb_space *space, uint64_t chunk, uint64_t entry, mmb_error *err)
{
    MMB_TRY(mmb_reserve(space, mmb_entry_offset(&space->file->header, chunk), sizeof entry, err));
    atomic_store(mmb_entry_at(space->file, chunk), entry);
    return MMB_OK;
}

/* Writes the entries of chunks that are not in use, as empty or as zero. */
static int write_unused_entries(const mmb_file *file, uint64_t first, uint64_t end, bool empty)
{
    int error = 0;
    for (size_t count; first < end && !error; first += count) {
        uint64_t entries[ENTRIES_PER_WRITE];
        count =
            mmb_min(ENTRIES_PER_WRITE, mmb_min(end, mmb_group_end(&file->header, first)) - first);
        for (size_t i = 0; i < count; i++)
            entries[i] = empty ? mmb_empty_entry(&file->header, first + i) : 0;
        error = mmb_write_at(file->fd, entries, count * sizeof *entries,
                             mmb_entry_offset(&file->header, first));
    }
    return error;
}

mmb_status mmb_extend(mmb_space *space, uint64_t old_extent, uint64_t extent, mmb_error *err)
{
    /* Writers may have reserved the units at the old end, so those must gain no hole. */
    const mmb_file *file = space->file;
    const mmb_header *header = &file->header;
    const uint64_t length = mmb_open_file_length(header, extent);
    const uint64_t reserved_end =
        mmb_round_up(mmb_open_file_length(header, old_extent), MMB_HUGE_PAGE);
    MMB_TRY(mmb_file_cover(file, extent, err));
    MMB_TRY(
        allocate(file, mmb_file_length(header, old_extent), mmb_min(reserved_end, length), err));

    int error = mmb_set_length(file->fd, length);
    if (!error)
        error = write_unused_entries(file, old_extent, extent, true);
    if (error)
        return MMB_FAIL_SYSTEM(err, error, "%s: cannot extend", file->path);
    return mmb_reserve(space, mmb_file_length(header, extent), sizeof(mmb_trailer), err);
}

mmb_status mmb_cut_back(const mmb_file *file, mmb_error *err)
{
    const mmb_header *header = &file->header;
    mmb_file_state state;
    struct stat status;
    bool zero;
    MMB_TRY(mmb_file_read_state(file, &state, err));
    MMB_TRY(mmb_file_status(file->fd, file->path, &status, err));
    const uint64_t end = mmb_group_end(header, state.chunks);
    MMB_TRY(mmb_entries_are_zeroed(file, state.chunks, end - state.chunks, &zero, err));

    const uint64_t length = mmb_file_length(header, state.chunks);
    int error = zero ? 0 : write_unused_entries(file, state.chunks, end, false);
    if (!error && (uint64_t)status.st_size > length)
        error = mmb_set_length(file->fd, length);
    return error ? MMB_FAIL_SYSTEM(err, error, "%s: cannot write", file->path) : MMB_OK;
}
