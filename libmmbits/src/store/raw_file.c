#include "store/raw_file.h"

#include "core/filesystem.h"
#include "core/system.h"
#include "store/file.h"
#include "store/torn.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

enum {
    /* A writer marks a chunk before changing it, so it can spoil one look, but hardly three. */
    LOOKS = 3
};

static mmb_status read_exactly(const mmb_raw_file *raw, void *bytes, size_t size, uint64_t offset,
                               mmb_error *err)
{
    const int error = mmb_read_at(raw->fd, bytes, size, offset);
    return error
               ? MMB_FAIL_SYSTEM(err, error, "%s: cannot read at byte %" PRIu64, raw->path, offset)
               : MMB_OK;
}

static mmb_status measure(mmb_raw_file *raw, mmb_error *err)
{
    struct stat status;
    MMB_TRY(mmb_file_status(raw->fd, raw->path, &status, err));
    raw->size = (uint64_t)status.st_size;
    return MMB_OK;
}

static mmb_status read_front(mmb_raw_file *raw, mmb_error *err)
{
    mmb_front *front = &raw->front;
    MMB_TRY(measure(raw, err));
    front->size = mmb_min(raw->size, sizeof front->bytes);
    MMB_TRY(read_exactly(raw, front->bytes, front->size, 0, err));

    /* A writer extends a file before the state says so, so only a later length is sure to do. */
    MMB_TRY(measure(raw, err));
    mmb_header header;
    if (mmb_header_decode(front->bytes, front->size, raw->path, &header, &raw->header_error) !=
        MMB_ERR_FOREIGN)
        mmb_front_decode(front, raw->size);

    mmb_consistency consistency = {.count = MMB_COUNT_UNKNOWN};
    if (front->state_is_valid && !mmb_is_sealed(front->state) && front->size == sizeof front->bytes)
        MMB_TRY(mmb_check_consistency(raw->fd, &front->header, raw->path, &consistency, err));
    raw->torn = consistency.torn;
    raw->staleness = consistency.has_writers ? MMB_COUNT_UNKNOWN : consistency.count;
    front->state.falling |= consistency.torn && consistency.falling;
    return MMB_OK;
}

mmb_status mmb_raw_file_open(const char *path, mmb_raw_file **out, mmb_error *err)
{
    mmb_raw_file *raw = *out = mmb_pages_new(sizeof *raw, MMB_SMALL_PAGES);
    if (!raw)
        return MMB_FAIL_MEMORY(err);
    raw->path = path;

    const int error = mmb_open_to_read(AT_FDCWD, path, &raw->fd);
    return error ? MMB_FAIL_SYSTEM(err, error, "%s", path) : read_front(raw, err);
}

void mmb_raw_file_close(mmb_raw_file *raw)
{
    if (raw)
        mmb_close_fd(&raw->fd);
    mmb_pages_free(raw, sizeof *raw);
}

static bool holds(const mmb_view *view, uint64_t offset, size_t size)
{
    return offset >= view->offset && offset + size <= view->offset + view->size;
}

static mmb_status load(const mmb_raw_file *raw, mmb_view *view, uint64_t offset, mmb_error *err)
{
    view->offset = offset;
    view->size = mmb_min(sizeof view->bytes, raw->size - offset);
    return read_exactly(raw, view->bytes, view->size, offset, err);
}

static mmb_status read_through(const mmb_raw_file *raw, mmb_view *view, uint64_t offset,
                               size_t size, const uint8_t **bytes, mmb_error *err)
{
    if (!holds(view, offset, size))
        MMB_TRY(load(raw, view, offset, err));
    *bytes = view->bytes + (offset - view->offset);
    return MMB_OK;
}

mmb_status mmb_raw_file_read(mmb_raw_file *raw, uint64_t offset, size_t size, const uint8_t **bytes,
                             mmb_error *err)
{
    return read_through(raw, &raw->data, offset, size, bytes, err);
}

/* Leaves an offset that is not in a hole as it is. */
static mmb_status skip_hole(mmb_raw_file *raw, uint64_t *offset, mmb_error *err)
{
    if (*offset < raw->hole_start || *offset >= raw->hole_end) {
        uint64_t data;
        const int error = mmb_find_data(raw->fd, *offset, &data);
        if (error)
            return MMB_FAIL_SYSTEM(err, error, "%s: cannot read", raw->path);
        raw->hole_start = *offset;
        raw->hole_end = data == UINT64_MAX ? raw->size : data;
    }
    *offset = mmb_max(*offset, raw->hole_end);
    return MMB_OK;
}

mmb_status mmb_raw_file_skip_zeros(mmb_raw_file *raw, uint64_t offset, uint64_t end, uint64_t *next,
                                   mmb_error *err)
{
    mmb_view *view = &raw->data;
    while (offset < end) {
        if (!holds(view, offset, 1)) {
            MMB_TRY(skip_hole(raw, &offset, err));
            if (offset >= end)
                break;
            MMB_TRY(load(raw, view, offset, err));
        }
        const uint64_t stop = mmb_min(end, view->offset + view->size);
        if (!mmb_all_zero(view->bytes + (offset - view->offset), stop - offset)) {
            while (view->bytes[offset - view->offset] == 0)
                offset++;
            break;
        }
        offset = stop;
    }
    *next = mmb_min(offset, end);
    return MMB_OK;
}

mmb_status mmb_raw_file_directory(const mmb_raw_file *raw, mmb_stored_directory *stored,
                                  mmb_error *err)
{
    const size_t size = mmb_min(sizeof *stored, raw->size - MMB_DIRECTORY_OFFSET);
    *stored = (mmb_stored_directory){0};
    for (int looks = 0; looks < LOOKS; looks++) {
        MMB_TRY(read_exactly(raw, stored, size, MMB_DIRECTORY_OFFSET, err));
        if (!mmb_directory_decode(&raw->front.header, stored, &(mmb_directory){0}).text)
            break;
    }
    return MMB_OK;
}

static mmb_status has_writer_come(const mmb_raw_file *raw, bool *come, mmb_error *err)
{
    const mmb_front *front = &raw->front;
    uint8_t now[sizeof front->bytes];
    MMB_TRY(read_exactly(raw, now, front->size, 0, err));
    *come = memcmp(now, front->bytes, front->size) != 0;
    return MMB_OK;
}

mmb_status mmb_raw_file_is_sealed(mmb_raw_file *raw, bool *sealed, mmb_error *err)
{
    mmb_front *front = &raw->front;
    if (mmb_is_sealed(front->state)) {
        bool come;
        MMB_TRY(has_writer_come(raw, &come, err));
        /* Nothing is known of what a writer has done since, so no floor holds. */
        if (come)
            front->state = (mmb_file_state){MMB_STATE_OPEN, front->state.chunks, true};
    }
    *sealed = mmb_is_sealed(front->state);
    return MMB_OK;
}

static mmb_status read_entry(mmb_raw_file *raw, uint64_t chunk, uint64_t *entry, mmb_error *err)
{
    const uint8_t *bytes;
    MMB_TRY(read_through(raw, &raw->table, mmb_entry_offset(&raw->front.header, chunk),
                         sizeof *entry, &bytes, err));
    *entry = mmb_load64(bytes);
    return MMB_OK;
}

/* For a chunk that lies within the file. *bytes is NULL if they are all zero. */
static mmb_status read_chunk(mmb_raw_file *raw, uint64_t chunk, const uint8_t **bytes,
                             mmb_error *err)
{
    const uint64_t offset = mmb_chunk_offset(&raw->front.header, chunk);
    const size_t size = mmb_chunk_size(&raw->front.header, chunk);
    uint64_t first_set;
    MMB_TRY(mmb_raw_file_skip_zeros(raw, offset, offset + size, &first_set, err));
    *bytes = first_set < offset + size ? raw->data.bytes : NULL;

    /* The kernels want the chunk at the start of the buffer, where it is aligned. */
    const bool in_place = raw->data.offset == offset && raw->data.size >= size;
    return *bytes && !in_place ? load(raw, &raw->data, offset, err) : MMB_OK;
}

static uint64_t cells_of(const mmb_header *header, uint64_t chunk, const uint8_t *bytes)
{
    return bytes ? mmb_count_cells(header, bytes, mmb_chunk_size(header, chunk)) : 0;
}

mmb_status mmb_raw_file_total(mmb_raw_file *raw, uint64_t *total, mmb_error *err)
{
    const mmb_header *header = &raw->front.header;
    *total = 0;
    for (uint64_t chunk = 0;
         chunk < raw->front.state.chunks && mmb_entries_end(header, chunk, chunk + 1) <= raw->size;
         chunk++) {
        uint64_t entry;
        const uint8_t *bytes = NULL;
        MMB_TRY(read_entry(raw, chunk, &entry, err));
        const bool dirty =
            mmb_judge_entry(header, raw->front.state, chunk, entry) == MMB_FOUND_UNCHECKED;
        if (dirty && mmb_chunk_end(header, chunk) <= raw->size)
            MMB_TRY(read_chunk(raw, chunk, &bytes, err));
        *total += dirty ? cells_of(header, chunk, bytes) : mmb_entry_count(entry);
    }
    return MMB_OK;
}

static mmb_status look(mmb_raw_file *raw, uint64_t chunk, bool with_bytes, mmb_diagnosis *diagnosis,
                       mmb_error *err)
{
    const mmb_header *header = &raw->front.header;
    uint64_t entry;
    bool sealed;
    MMB_TRY(read_entry(raw, chunk, &entry, err));
    const bool is_dirty = mmb_is_dirty_entry(header, chunk, entry);
    if (is_dirty)
        MMB_TRY(mmb_raw_file_is_sealed(raw, &sealed, err));
    const mmb_file_state state = raw->front.state;
    *diagnosis =
        (mmb_diagnosis){entry, .verdict = mmb_judge_entry(header, state, chunk, entry), is_dirty};
    if (!with_bytes && diagnosis->verdict != MMB_FOUND_SOUND)
        return MMB_OK;
    diagnosis->cut_off = mmb_chunk_end(header, chunk) > raw->size;
    if (diagnosis->cut_off)
        return MMB_OK;

    const uint8_t *bytes;
    MMB_TRY(read_chunk(raw, chunk, &bytes, err));
    diagnosis->zero = !bytes;
    if (diagnosis->verdict != MMB_FOUND_BAD_ENTRY)
        diagnosis->verdict = mmb_judge_bytes(header, state, chunk, entry, bytes, true);
    if (diagnosis->verdict == MMB_FOUND_BAD_BYTES && raw->torn &&
        mmb_could_have_changed_to(header, entry, state, cells_of(header, chunk, bytes)))
        diagnosis->verdict = MMB_FOUND_UNCHECKED;
    return MMB_OK;
}

mmb_status mmb_diagnose(mmb_raw_file *raw, uint64_t chunk, bool with_bytes,
                        mmb_diagnosis *diagnosis, mmb_error *err)
{
    for (int looks = 1;; looks++) {
        MMB_TRY(look(raw, chunk, with_bytes, diagnosis, err));
        if (diagnosis->verdict <= MMB_FOUND_BAD_ENTRY || looks == LOOKS)
            return MMB_OK;

        /* If a writer was the cause of bad bytes, it has changed the entry. */
        uint64_t entry;
        MMB_TRY(read_exactly(raw, &entry, sizeof entry, mmb_entry_offset(&raw->front.header, chunk),
                             err));
        if (entry == diagnosis->entry)
            return MMB_OK;
        raw->table.size = raw->data.size = 0;
        raw->hole_end = 0;
    }
}

mmb_status mmb_raw_file_is_miscounted(mmb_raw_file *raw, bool *miscounted, mmb_error *err)
{
    const mmb_front *front = &raw->front;
    mmb_state_sector sector;
    uint64_t expected;
    memcpy(&sector, front->bytes + MMB_STATE_OFFSET, sizeof sector);
    *miscounted = false;
    if (raw->staleness == MMB_COUNT_UNKNOWN ||
        !mmb_running_count(&front->header, &sector, &expected))
        return MMB_OK;

    uint64_t total;
    bool come;
    MMB_TRY(mmb_raw_file_total(raw, &total, err));
    MMB_TRY(has_writer_come(raw, &come, err));
    *miscounted = !come && mmb_is_miscount(raw->staleness, expected, total);
    return MMB_OK;
}
