#include "store/chunks.h"

#include "store/torn.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <unistd.h>

uint64_t mmb_count_cells(const mmb_header *header, const uint8_t *bytes, size_t size)
{
    return mmb_best_kernels()->count_cells(bytes, size, header->cell_bits);
}

uint64_t mmb_entry_of_bytes(const mmb_header *header, uint64_t chunk, const uint8_t *bytes)
{
    const size_t size = mmb_chunk_size(header, chunk);
    const uint64_t count = mmb_count_cells(header, bytes, size);
    if (count == 0)
        return mmb_empty_entry(header, chunk);
    return mmb_clean_entry(header, chunk, count, mmb_best_kernels()->checksum(bytes, size));
}

void mmb_raise_floor(const mmb_file *file, uint64_t chunk, uint64_t floor)
{
    const uint64_t raised = mmb_dirty_entry(&file->header, chunk, floor);
    uint64_t entry = atomic_load(&file->table[chunk]);
    while (mmb_is_dirty_entry(&file->header, chunk, entry) && mmb_entry_count(entry) < floor)
        if (atomic_compare_exchange_strong(&file->table[chunk], &entry, raised))
            return;
}

mmb_status mmb_load_chunk(const mmb_file *file, uint64_t chunk, mmb_error *err)
{
    const uint64_t offset = mmb_chunk_offset(&file->header, chunk);
    const size_t size = mmb_chunk_size(&file->header, chunk);

    const uint64_t skew = offset % (uint64_t)sysconf(_SC_PAGESIZE);
    uint8_t *pages = file->mapping.bytes + offset - skew;

    /* With readahead off, a cold chunk would come from the disk one page at a time. */
    if (!atomic_load_explicit(&file->bulk, memory_order_relaxed))
        (void)madvise(pages, size + skew, MADV_WILLNEED);

    /* EINVAL is a kernel older than 5.14, where the pages come in as they are read. */
    if (TEMP_FAILURE_RETRY(madvise(pages, size + skew, MADV_POPULATE_READ)) == 0 || errno == EINVAL)
        return MMB_OK;
    if (errno == EFAULT)
        return MMB_FAIL(err, MMB_ERR_SYSTEM,
                        "%s: cannot read at byte %" PRIu64 ": the file was cut short while open, "
                        "or its disk is failing or full",
                        file->path, offset);
    return MMB_FAIL_SYSTEM(err, errno, "%s: cannot read at byte %" PRIu64, file->path, offset);
}

static mmb_status look_at_bytes(const mmb_file *file, uint64_t chunk, uint64_t entry,
                                mmb_verdict *verdict, mmb_error *err)
{
    const mmb_header *header = &file->header;
    MMB_TRY(mmb_load_chunk(file, chunk, err));
    const uint64_t checksum =
        file->kernels->checksum(mmb_chunk_bytes(file, chunk), mmb_chunk_size(header, chunk));
    const bool matches = entry == mmb_clean_entry(header, chunk, mmb_entry_count(entry), checksum);
    *verdict = matches ? MMB_FOUND_SOUND : MMB_FOUND_BAD_BYTES;
    return MMB_OK;
}

mmb_status mmb_look_at_chunk(const mmb_file *file, uint64_t chunk, mmb_verdict *verdict,
                             mmb_error *err)
{
    mmb_file_state state;
    MMB_TRY(mmb_file_read_state(file, &state, err));
    *verdict = MMB_FOUND_EMPTY;
    if (chunk >= state.chunks)
        return MMB_OK;

    const uint64_t entry = atomic_load(&file->table[chunk]);
    if (mmb_entry_tag(entry) == MMB_TAG_CLEAN)
        return look_at_bytes(file, chunk, entry, verdict, err);
    if (entry == mmb_empty_entry(&file->header, chunk))
        return MMB_OK;
    *verdict = MMB_FOUND_BAD_ENTRY;
    if (mmb_is_sealed(state) || !mmb_is_dirty_entry(&file->header, chunk, entry))
        return MMB_OK;

    const uint64_t floor = mmb_entry_floor(entry, state);
    MMB_TRY(mmb_load_chunk(file, chunk, err));
    const bool missing = floor > 0 && mmb_count_chunk(file, chunk) < floor;
    *verdict = missing ? MMB_FOUND_CELLS_MISSING : MMB_FOUND_UNCHECKED;
    return MMB_OK;
}

mmb_status mmb_excuse_torn_chunk(const mmb_file *file, uint64_t chunk, mmb_verdict *verdict,
                                 mmb_error *err)
{
    mmb_file_state state;
    MMB_TRY(mmb_file_read_state(file, &state, err));
    MMB_TRY(mmb_load_chunk(file, chunk, err));
    if (mmb_could_have_changed_to(&file->header, atomic_load(&file->table[chunk]), state,
                                  mmb_count_chunk(file, chunk)))
        *verdict = MMB_FOUND_UNCHECKED;
    return MMB_OK;
}

mmb_status mmb_examine(const mmb_file *file, mmb_look *look, uint64_t chunk, mmb_verdict *verdict,
                       mmb_error *err)
{
    MMB_TRY(look(file, chunk, verdict, err));
    if (!mmb_is_damage(*verdict))
        return MMB_OK;

    /* Ask before looking again: a recovery makes the chunk dirty before the file is whole. */
    mmb_consistency consistency = {0};
    if (*verdict != MMB_FOUND_BAD_ENTRY)
        MMB_TRY(mmb_check_consistency(file->fd, &file->header, file->path, &consistency, err));
    if (consistency.torn && consistency.falling) {
        if (mmb_entry_count(atomic_load(&file->table[chunk])) != MMB_CELLS_MISSING)
            *verdict = MMB_FOUND_UNCHECKED;
    } else if (consistency.torn && *verdict == MMB_FOUND_BAD_BYTES) {
        MMB_TRY(mmb_excuse_torn_chunk(file, chunk, verdict, err));
    }
    if (!mmb_is_damage(*verdict))
        return MMB_OK;
    return mmb_confirm_damage(file, look, chunk, verdict, err);
}

mmb_status mmb_chunk_error(const mmb_file *file, uint64_t chunk, mmb_verdict verdict,
                           mmb_error *err)
{
    static const char *const faults[] = {
        [MMB_FOUND_BAD_ENTRY] = "have an invalid entry in the chunk table",
        [MMB_FOUND_BAD_BYTES] = "do not match their checksum",
        [MMB_FOUND_CELLS_MISSING] = "may have lost keys",
    };
    const uint64_t first = mmb_chunk_offset(&file->header, chunk);
    return MMB_FAIL(err, MMB_ERR_DAMAGED, "%s: damaged: bytes %" PRIu64 " to %" PRIu64 " %s",
                    file->path, first, first + mmb_chunk_size(&file->header, chunk) - 1,
                    faults[verdict]);
}

mmb_status mmb_first_touch(mmb_file *file, uint64_t chunk, bool *has_bytes, mmb_error *err)
{
    mmb_verdict verdict;
    MMB_TRY(mmb_examine(file, mmb_look_at_chunk, chunk, &verdict, err));
    if (mmb_is_damage(verdict)) {
        atomic_store(&file->met_damage, true);
        return mmb_chunk_error(file, chunk, verdict, err);
    }

    *has_bytes = verdict != MMB_FOUND_EMPTY;
    if (!*has_bytes)
        return MMB_OK;
    uint_fast64_t end = 0;
    while (end <= chunk && !atomic_compare_exchange_weak(&file->readable_end, &end, chunk + 1))
        continue;
    if (!atomic_exchange(&file->readable[chunk], true))
        atomic_fetch_add(&file->readable_count, 1);
    return MMB_OK;
}
