#include "store/chunks.h"

#include "core/filesystem.h"
#include "core/system.h"
#include "simd/cells.h"
#include "store/torn.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/mman.h>

uint64_t mmb_count_run(const mmb_file *file, mmb_run run)
{
    const unsigned cell_bits = file->header.cell_bits;
    const uint64_t unit = MMB_CELL_MULTIPLE * cell_bits;
    const uint64_t end = (run.last + 1) * cell_bits;
    uint64_t count = 0;
    for (uint64_t bit = run.first * cell_bits, step; bit < end; bit += step) {
        if ((bit & (unit - 1)) == 0 && end - bit >= unit) {
            step = (end - bit) & ~(unit - 1);
            count += mmb_count_cells(&file->header, file->payload + bit / 8, step / 8);
        } else {
            step = mmb_min(64 - bit % 64, end - bit);
            const uint64_t word = mmb_load64(file->payload + bit / 64 * 8) >> bit % 64;
            count +=
                (uint64_t)__builtin_popcountll(mmb_nonzero_cells(word, cell_bits) << (64 - step));
        }
    }
    return count;
}

mmb_status mmb_count_positions(mmb_file *file, mmb_run run, uint64_t *count, mmb_error *err)
{
    const unsigned shift = file->header.chunk_shift;
    mmb_file_state state;
    MMB_TRY(mmb_file_read_state(file, &state, err));
    *count = 0;
    const uint64_t end = mmb_min(run.last + 1, state.chunks << shift);
    const unsigned cell_bits = file->header.cell_bits;
    for (uint64_t first = run.first, stop; first < end; first = stop) {
        bool has_bytes;
        uint64_t stretch_end;
        MMB_TRY(mmb_touch_stretch(file, first * cell_bits / 8, &has_bytes, &stretch_end, err));
        stop = mmb_min(end, stretch_end * 8 / cell_bits);
        if (has_bytes)
            *count += mmb_count_run(file, (mmb_run){first, stop - 1});
    }
    return MMB_OK;
}

void mmb_raise_floor(const mmb_file *file, uint64_t chunk, uint64_t floor)
{
    const uint64_t raised = mmb_dirty_entry(&file->header, chunk, floor);
    uint64_t entry = atomic_load(mmb_entry_at(file, chunk));
    while (mmb_is_dirty_entry(&file->header, chunk, entry) && mmb_entry_count(entry) < floor)
        if (atomic_compare_exchange_strong(mmb_entry_at(file, chunk), &entry, raised))
            return;
}

static mmb_status fail_to_read(const mmb_file *file, uint64_t offset, int error, mmb_error *err)
{
    if (error == EFAULT || error == ENODATA)
        return MMB_FAIL(err, MMB_ERR_SYSTEM,
                        "%s: cannot read at byte %" PRIu64 ": the file was cut short while open, "
                        "or its disk is failing or full",
                        file->path, offset);
    return MMB_FAIL_SYSTEM(err, error, "%s: cannot read at byte %" PRIu64, file->path, offset);
}

mmb_status mmb_load_chunk(const mmb_file *file, uint64_t chunk, mmb_error *err)
{
    const uint64_t offset = mmb_chunk_offset(&file->header, chunk);
    const size_t size = mmb_chunk_size(&file->header, chunk);
    uint8_t *bytes = mmb_chunk_bytes(file, chunk);

    /* With readahead off, a cold chunk would come from the disk one page at a time. */
    if (!atomic_load_explicit(&file->bulk, memory_order_relaxed))
        (void)mmb_mapping_advise(&file->mapping, bytes, size, MADV_WILLNEED);

    /* EINVAL is a kernel older than 5.14, where the pages come in as they are read. */
    const int error = mmb_mapping_advise(&file->mapping, bytes, size, MADV_POPULATE_READ);
    return error == 0 || error == EINVAL ? MMB_OK : fail_to_read(file, offset, error, err);
}

mmb_status mmb_stretch_is_zero(const mmb_file *file, uint64_t offset, uint64_t size, bool *zero,
                               mmb_error *err)
{
    if (file->is_embedded) {
        *zero = mmb_all_zero(file->mapping.bytes + offset, size);
        return MMB_OK;
    }
    uint64_t data = offset;
    int error = size > 0 ? mmb_find_data(file->fd, offset, &data) : 0;
    if (error)
        return MMB_FAIL_SYSTEM(err, error, "%s: cannot read", file->path);

    const uint64_t end = offset + size;
    *zero = true;
    for (uint64_t at = data; at < end && *zero;) {
        uint8_t bytes[16 * MMB_KIB];
        const size_t part = mmb_min(sizeof bytes, end - at);
        error = mmb_read_at(file->fd, bytes, part, at);
        if (error)
            return MMB_FAIL_SYSTEM(err, error, "%s: cannot read at byte %" PRIu64, file->path, at);
        *zero = mmb_all_zero(bytes, part);
        at += part;
    }
    return MMB_OK;
}

mmb_status mmb_view_chunk(const mmb_file *file, uint64_t chunk, mmb_chunk_view *view,
                          mmb_error *err)
{
    *view = (mmb_chunk_view){.bytes = mmb_chunk_bytes(file, chunk)};
    if (!file->holes)
        return mmb_load_chunk(file, chunk, err);

    view->bytes = view->copy = aligned_alloc(MMB_PAGE_SIZE, MMB_CHUNK_SIZE);
    if (!view->copy)
        return MMB_FAIL_MEMORY(err);
    const uint64_t offset = mmb_chunk_offset(&file->header, chunk);
    const int error =
        mmb_read_at(file->fd, view->copy, mmb_chunk_size(&file->header, chunk), offset);
    return error ? fail_to_read(file, offset, error, err) : MMB_OK;
}

mmb_status mmb_count_in_chunk(const mmb_file *file, uint64_t chunk, uint64_t *count, mmb_error *err)
{
    mmb_chunk_view view;
    const mmb_status status = mmb_view_chunk(file, chunk, &view, err);
    if (status == MMB_OK)
        *count = mmb_count_cells(&file->header, view.bytes, mmb_chunk_size(&file->header, chunk));
    mmb_view_free(&view);
    return status;
}

mmb_status mmb_judge_chunk(const mmb_file *file, uint64_t chunk, bool closely, mmb_verdict *verdict,
                           mmb_chunk_view *view, mmb_error *err)
{
    *view = (mmb_chunk_view){0};
    mmb_file_state state;
    MMB_TRY(mmb_file_read_state(file, &state, err));
    *verdict = MMB_FOUND_EMPTY;
    if (chunk >= state.chunks)
        return MMB_OK;

    const uint64_t entry = atomic_load(mmb_entry_at(file, chunk));
    *verdict = mmb_judge_entry(&file->header, state, chunk, entry);
    if (*verdict == MMB_FOUND_EMPTY || *verdict == MMB_FOUND_BAD_ENTRY)
        return MMB_OK;
    MMB_TRY(mmb_view_chunk(file, chunk, view, err));
    *verdict = mmb_judge_bytes(&file->header, state, chunk, entry, view->bytes, closely);
    if (file->holes && *verdict == MMB_FOUND_SOUND)
        mmb_note_holes(&file->holes[chunk], entry, view->bytes,
                       mmb_chunk_size(&file->header, chunk));
    return MMB_OK;
}

static mmb_status judge_chunk(const mmb_file *file, uint64_t chunk, bool closely,
                              mmb_verdict *verdict, mmb_error *err)
{
    mmb_chunk_view view;
    const mmb_status status = mmb_judge_chunk(file, chunk, closely, verdict, &view, err);
    mmb_view_free(&view);
    return status;
}

mmb_status mmb_look_at_chunk(const mmb_file *file, uint64_t chunk, mmb_verdict *verdict,
                             mmb_error *err)
{
    return judge_chunk(file, chunk, false, verdict, err);
}

mmb_status mmb_look_closely(const mmb_file *file, uint64_t chunk, mmb_verdict *verdict,
                            mmb_error *err)
{
    MMB_TRY(judge_chunk(file, chunk, true, verdict, err));
    bool zero = true;
    if (*verdict == MMB_FOUND_EMPTY)
        MMB_TRY(mmb_stretch_is_zero(file, mmb_chunk_offset(&file->header, chunk),
                                    mmb_chunk_size(&file->header, chunk), &zero, err));
    if (!zero)
        *verdict = MMB_FOUND_BAD_BYTES;
    return MMB_OK;
}

mmb_status mmb_excuse_torn_chunk(const mmb_file *file, uint64_t chunk, mmb_verdict *verdict,
                                 mmb_error *err)
{
    mmb_file_state state;
    MMB_TRY(mmb_file_read_state(file, &state, err));
    uint64_t cells;
    MMB_TRY(mmb_count_in_chunk(file, chunk, &cells, err));
    if (mmb_could_have_changed_to(&file->header, atomic_load(mmb_entry_at(file, chunk)), state,
                                  cells))
        *verdict = MMB_FOUND_UNCHECKED;
    return MMB_OK;
}

mmb_status mmb_examine(const mmb_file *file, mmb_look *look, uint64_t chunk, mmb_verdict *verdict,
                       mmb_error *err)
{
    /* Without a descriptor it is locked or embedded, and has no writer that could spoil a look. */
    MMB_TRY(look(file, chunk, verdict, err));
    if (!mmb_is_damage(*verdict) || file->fd < 0)
        return MMB_OK;

    /* Ask before looking again: a recovery makes the chunk dirty before the file is whole. */
    mmb_consistency consistency = {0};
    if (*verdict == MMB_FOUND_BAD_BYTES || *verdict == MMB_FOUND_CELLS_MISSING)
        MMB_TRY(mmb_check_consistency(file->fd, &file->header, file->path, &consistency, err));
    if (consistency.torn && consistency.falling) {
        if (mmb_entry_count(atomic_load(mmb_entry_at(file, chunk))) != MMB_CELLS_MISSING)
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
        [MMB_FOUND_OVERRUN] = "have cells set past the end of the span",
        [MMB_FOUND_CELLS_MISSING] = "may have lost keys",
    };
    const uint64_t first = mmb_chunk_offset(&file->header, chunk);
    return MMB_FAIL(err, MMB_ERR_DAMAGED, "%s: damaged: bytes %" PRIu64 " to %" PRIu64 " %s",
                    file->path, first, first + mmb_chunk_size(&file->header, chunk) - 1,
                    faults[verdict]);
}

static void mark_fit(mmb_file *file, uint64_t chunk)
{
    uint_fast64_t end = 0;
    while (end <= chunk && !atomic_compare_exchange_weak(&file->readable_end, &end, chunk + 1))
        continue;
}

static void mark_readable(mmb_file *file, uint64_t chunk)
{
    mark_fit(file, chunk);
    if (!atomic_exchange(&file->readable[chunk], true))
        atomic_fetch_add(&file->readable_count, 1);
}

/* Only a chunk that is in use can have a note, so only then is its entry sure to be mapped. */
static mmb_page_mask noted_holes(const mmb_file *file, uint64_t chunk)
{
    return file->holes && file->holes[chunk].entry
               ? mmb_noted_holes(&file->holes[chunk], atomic_load(mmb_entry_at(file, chunk)))
               : 0;
}

mmb_status mmb_first_touch_pages(mmb_file *file, uint64_t chunk, mmb_page_mask *zero_pages,
                                 mmb_error *err)
{
    *zero_pages = MMB_EVERY_PAGE;
    if (mmb_is_plainly_empty(file, chunk))
        return MMB_OK;
    *zero_pages = noted_holes(file, chunk);
    if (*zero_pages && chunk < file->readable_end)
        return MMB_OK;

    mmb_verdict verdict;
    MMB_TRY(mmb_examine(file, mmb_look_at_chunk, chunk, &verdict, err));
    if (mmb_is_damage(verdict)) {
        atomic_store(&file->met_damage, true);
        return mmb_chunk_error(file, chunk, verdict, err);
    }
    *zero_pages = verdict == MMB_FOUND_EMPTY ? MMB_EVERY_PAGE : noted_holes(file, chunk);
    if (verdict == MMB_FOUND_EMPTY)
        return MMB_OK;
    if (*zero_pages) {
        mark_fit(file, chunk);
        return MMB_OK;
    }

    /* It was only a copy that was checked. */
    if (file->holes)
        MMB_TRY(mmb_load_chunk(file, chunk, err));
    mark_readable(file, chunk);
    return MMB_OK;
}

mmb_status mmb_first_touch(mmb_file *file, uint64_t chunk, bool *has_bytes, mmb_error *err)
{
    mmb_page_mask zero_pages;
    MMB_TRY(mmb_first_touch_pages(file, chunk, &zero_pages, err));
    *has_bytes = zero_pages != MMB_EVERY_PAGE;
    if (*has_bytes && zero_pages) {
        MMB_TRY(mmb_load_chunk(file, chunk, err));
        mark_readable(file, chunk);
    }
    return MMB_OK;
}

mmb_status mmb_first_touch_bytes(mmb_file *file, uint64_t offset, uint64_t size, mmb_error *err)
{
    for (uint64_t chunk = offset / MMB_CHUNK_SIZE; chunk * MMB_CHUNK_SIZE < offset + size;
         chunk++) {
        bool has_bytes;
        MMB_TRY(mmb_touch(file, chunk, &has_bytes, err));
        if (has_bytes)
            continue;
        MMB_TRY(mmb_load_chunk(file, chunk, err));
        if (!mmb_all_zero(mmb_chunk_bytes(file, chunk), mmb_chunk_size(&file->header, chunk)))
            return mmb_chunk_error(file, chunk, MMB_FOUND_BAD_BYTES, err);
        mark_readable(file, chunk);
    }
    return MMB_OK;
}
