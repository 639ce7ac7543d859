/* Counting a bitmap's runs of members, for the guard against a list that was cut short. */
#include "core/filesystem.h"
#include "kinds/dense/dense.h"

#include <errno.h>
#include <unistd.h>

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
    const int error = mmb_find_data(counter->file->fd, offset, &counter->data_start);
    counter->data_end = UINT64_MAX;
    if (error || counter->data_start == UINT64_MAX)
        return error;
    /* Not to know where it ends only costs reading some zeros. */
    const off_t end = lseek(counter->file->fd, (off_t)counter->data_start, SEEK_HOLE);
    if (end >= 0)
        counter->data_end = (uint64_t)end;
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

mmb_status mmb_bitmap_count_runs(const mmb_file *file, uint64_t enough, uint64_t *runs,
                                 mmb_error *err)
{
    mmb_file_state state;
    MMB_TRY(mmb_file_read_state(file, &state, err));

    struct run_counter counter = {.file = file};
    for (uint64_t chunk = 0; chunk < state.chunks && counter.runs < enough; chunk++) {
        const uint64_t entry = atomic_load(mmb_entry_at(file, chunk));
        const uint64_t offset = mmb_chunk_offset(&file->header, chunk);
        const uint64_t size = mmb_chunk_size(&file->header, chunk);
        if (mmb_entry_tag(entry) == MMB_TAG_CLEAN && mmb_entry_count(entry) == size * 8) {
            counter.runs += counter.open_end != offset;
            counter.open_end = offset + size;
        } else if (mmb_entry_tag(entry) != MMB_TAG_EMPTY) {
            const int error = count_in_chunk(&counter, offset, offset + size);
            if (error)
                return MMB_FAIL_SYSTEM(err, error, "%s: cannot read", file->path);
        }
    }
    *runs = counter.runs;
    return MMB_OK;
}
