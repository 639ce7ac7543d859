#include "sets/shrink.h"

#include "core/error.h"
#include "kinds/bloom/sizing.h"
#include "store/count.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <unistd.h>

/* A list that is shorter than this may well lose most of its entries. */
#define FEWEST_GUARDED 1000

/* The standard error of a filter's estimate of n keys is below the square root of n. */
#define STANDARD_ERRORS 4

struct run_counter {
    const mmb_file *file;
    uint64_t runs;

    /* Offsets in the file. */
    uint64_t open_end;   /* If the last bit seen is a member, the end of its byte. */
    uint64_t data_start; /* Of the extent that was found last. */
    uint64_t data_end;
};

/* A run starts at each set bit that follows a clear one. */
static void count_in_words(struct run_counter *counter, const uint8_t *bytes, size_t size,
                           uint64_t offset)
{
    uint64_t carry = counter->open_end == offset;
    for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
        const uint64_t word = mmb_load64(bytes + at);
        const uint64_t starts = word & ~(word << 1 | carry);
        if (starts)
            counter->runs += (uint64_t)__builtin_popcountll(starts);
        carry = word >> 63;
    }
    counter->open_end = carry ? offset + size : 0;
}

/* Finds the first extent that ends after `offset`, if it is not the one in hand. */
static int find_data(struct run_counter *counter, uint64_t offset)
{
    if (offset < counter->data_end)
        return 0;
    const off_t start = lseek(counter->file->fd, (off_t)offset, SEEK_DATA);
    const off_t end = start < 0 ? start : lseek(counter->file->fd, start, SEEK_HOLE);
    if (end < 0 && errno != ENXIO)
        return errno;
    counter->data_start = end < 0 ? UINT64_MAX : (uint64_t)start;
    counter->data_end = end < 0 ? UINT64_MAX : (uint64_t)end;
    return 0;
}

/* Most of a list's bitmap is holes. Reading those, or the mapping, would cost more than the build
 * did, and would allocate them on tmpfs. */
static int count_in_chunk(struct run_counter *counter, uint64_t offset, uint64_t end)
{
    for (; offset < end; offset += MMB_PAGE_SIZE) {
        int error = find_data(counter, offset);
        if (error || counter->data_start >= end)
            return error;
        offset = mmb_max(offset, counter->data_start - counter->data_start % MMB_PAGE_SIZE);

        uint8_t page[MMB_PAGE_SIZE];
        const size_t size = mmb_min(sizeof page, end - offset);
        error = mmb_read_at(counter->file->fd, page, size, offset);
        if (error)
            return error;
        count_in_words(counter, page, size, offset);
    }
    return 0;
}

/* A bitmap's maximal runs of members. It may stop once it has found `enough`. */
static mmb_status count_runs(const mmb_file *file, const char *path, uint64_t enough,
                             uint64_t *runs, mmb_error *err)
{
    mmb_file_state state;
    MMB_TRY(mmb_file_read_state(file, &state, err));

    struct run_counter counter = {.file = file};
    for (uint64_t chunk = 0; chunk < state.chunks && counter.runs < enough; chunk++) {
        const uint64_t entry = atomic_load(&file->table[chunk]);
        const uint64_t offset = mmb_chunk_offset(&file->header, chunk);
        const uint64_t size = mmb_chunk_size(&file->header, chunk);
        if (mmb_entry_tag(entry) == MMB_TAG_CLEAN && mmb_entry_count(entry) == size * 8) {
            counter.runs += counter.open_end != offset;
            counter.open_end = offset + size;
        } else if (mmb_entry_tag(entry) != MMB_TAG_EMPTY) {
            const int error = count_in_chunk(&counter, offset, offset + size);
            if (error)
                return MMB_FAIL_SYSTEM(err, error, "%s: cannot read", path);
        }
    }
    *runs = counter.runs;
    return MMB_OK;
}

static mmb_status open_counted(int fd, mmb_file *file, uint64_t *members, mmb_error *err)
{
    uint64_t cells_set;
    MMB_TRY(mmb_file_open(file, AT_FDCWD, mmb_path_of_fd(fd).text, false, err));
    MMB_TRY(mmb_cells_set(file, &cells_set, err));
    *members = mmb_count_members(&file->header, cells_set);
    return MMB_OK;
}

/* Opens *old and *fresh as far as it needs them. */
static mmb_status compare(const mmb_draft *draft, double max_change, mmb_file *old, mmb_file *fresh,
                          mmb_error *err)
{
    /* Building again is the cure for damage, so a count that is lost does not stand in its way. */
    uint64_t before;
    mmb_error why;
    const mmb_status status = open_counted(draft->old_fd, old, &before, &why);
    if (status != MMB_OK)
        return status == MMB_ERR_DAMAGED ? MMB_OK : mmb_pass_error(err, &why);
    if (before == MMB_NO_COUNT || before < FEWEST_GUARDED)
        return MMB_OK;

    uint64_t after;
    MMB_TRY(open_counted(draft->fd, fresh, &after, err));
    const bool estimated = mmb_is_filter(old->header.kind);
    const double margin = estimated ? STANDARD_ERRORS * sqrt((double)before) : 0;
    /* Integers lose runs as their gaps fill up. A list of addresses may instead have been cut short
     * in the middle of a block's length, and so have grown. */
    const bool of_blocks = old->header.kind == MMB_BITMAP && old->header.hasher.rule == MMB_KEYS_IP;
    if (!of_blocks && (double)after + margin >= (double)before)
        return MMB_OK;

    const char *entries = estimated ? "keys" : "values";
    if (old->header.kind == MMB_BITMAP) {
        /* The old file has no more runs than members, so this many settle it unread. */
        const uint64_t enough = (uint64_t)((double)before / max_change) + 1;
        MMB_TRY(count_runs(fresh, draft->path, enough, &after, err));
        if (after >= enough)
            return MMB_OK;
        MMB_TRY(count_runs(old, draft->path, UINT64_MAX, &before, err));
        entries = "ranges";
    }
    if (before < FEWEST_GUARDED || (double)after * max_change >= (double)before)
        return MMB_OK;

    const char *about = estimated ? "about " : "";
    return MMB_FAIL(err, MMB_ERR_EXISTS,
                    "%s: has %s%" PRIu64 " %s and the new set only %s%" PRIu64
                    ", over %g times fewer, as if its input were cut short; it was not replaced",
                    draft->path, about, before, entries, about, after, max_change);
}

mmb_status mmb_check_shrink(const mmb_output *output, double max_change, mmb_error *err)
{
    /* An empty set is refused when it is published, however small the old one is. */
    if (max_change == 0 || !output->guards_members || output->cells_set == 0)
        return MMB_OK;

    mmb_file old = {.folder = -1, .fd = -1};
    mmb_file fresh = {.folder = -1, .fd = -1};
    const mmb_status status = compare(&output->draft, max_change, &old, &fresh, err);
    mmb_file_close(&old);
    mmb_file_close(&fresh);
    return status;
}
