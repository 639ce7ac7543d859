#include "store/sink.h"

#include "core/error.h"
#include "format/words.h"

#include <fcntl.h>

/* The disk works while the CPU does, which leaves little for the final sync to wait for. */
#define FLUSH_EVERY (4 * MMB_MIB)

mmb_status mmb_sink_init(mmb_sink *sink, const mmb_header *header, int fd, const char *path,
                         mmb_error *err)
{
    *sink = (mmb_sink){.header = header, .path = path, .fd = fd};
    sink->piece = mmb_pages_new(MMB_HUGE_PAGE, MMB_SMALL_PAGES);
    return sink->piece ? MMB_OK : MMB_FAIL_MEMORY(err);
}

void mmb_sink_init_in_memory(mmb_sink *sink, const mmb_header *header, uint8_t *memory)
{
    *sink = (mmb_sink){.header = header, .fd = -1};
    sink->memory = memory;
}

void mmb_sink_free(mmb_sink *sink)
{
    mmb_pages_free(sink->piece, MMB_HUGE_PAGE);
    sink->piece = NULL;
}

static int write_at(const mmb_sink *sink, const void *bytes, size_t size, uint64_t offset)
{
    if (!sink->memory)
        return mmb_write_at(sink->fd, bytes, size, offset);
    memcpy(sink->memory + offset, bytes, size);
    return 0;
}

static int write_entries(mmb_sink *sink)
{
    const size_t count = sink->entry_count;
    sink->entry_count = 0;
    return write_at(sink, sink->entries, count * sizeof(uint64_t),
                    mmb_entry_offset(sink->header, sink->next_chunk - count));
}

static int add_entry(mmb_sink *sink, uint64_t entry)
{
    sink->entries[sink->entry_count++] = entry;
    sink->next_chunk++;
    const bool ends_group = sink->next_chunk == mmb_group_start(sink->header, sink->next_chunk);
    return ends_group || sink->entry_count == MMB_SINK_ENTRIES ? write_entries(sink) : 0;
}

static int add_empty_entries(mmb_sink *sink, uint64_t end)
{
    int error = 0;
    while (sink->next_chunk < end && !error)
        error = add_entry(sink, mmb_empty_entry(sink->header, sink->next_chunk));
    return error;
}

static bool has_table(const mmb_header *header, uint64_t piece_offset)
{
    if (piece_offset < header->payload_offset)
        return true;
    const uint64_t last_page = piece_offset + MMB_HUGE_PAGE - MMB_PAGE_SIZE;
    return header->has_directory &&
           (last_page - header->table_offset) % MMB_GROUP_SIZE < MMB_HUGE_PAGE;
}

/* The kernel maps a piece with a huge page only if it was written in one call. For a piece that is
 * nearly full, that is worth more than its few holes. */
static void fill_gaps_if_dense(mmb_sink *sink)
{
    size_t pages = 0;
    for (size_t page = 0; page < MMB_PIECE_PAGES; page++)
        pages += sink->page_has_bytes[page];
    if (pages < MMB_PIECE_PAGES * 3 / 4 || sink->piece_end < MMB_HUGE_PAGE ||
        has_table(sink->header, sink->piece_offset))
        return;

    for (size_t page = 0; page < MMB_PIECE_PAGES; page++) {
        if (!sink->page_has_bytes[page])
            memset(sink->piece + page * MMB_PAGE_SIZE, 0, MMB_PAGE_SIZE);
        sink->page_has_bytes[page] = true;
    }
}

static int write_piece(mmb_sink *sink)
{
    fill_gaps_if_dense(sink);
    for (size_t page = 0; page < MMB_PIECE_PAGES; page++) {
        const size_t start = page * MMB_PAGE_SIZE;
        while (page < MMB_PIECE_PAGES && sink->page_has_bytes[page])
            sink->page_has_bytes[page++] = false;
        const size_t end = mmb_min(page * MMB_PAGE_SIZE, sink->piece_end);
        const int error = end <= start ? 0
                                       : mmb_write_at(sink->fd, sink->piece + start, end - start,
                                                      sink->piece_offset + start);
        if (error)
            return error;
    }

    const uint64_t written = sink->piece_offset + sink->piece_end;
    if (written - sink->flushed >= FLUSH_EVERY) {
        (void)sync_file_range(sink->fd, (off_t)sink->flushed, (off_t)(written - sink->flushed),
                              SYNC_FILE_RANGE_WRITE);
        sink->flushed = written;
    }
    return 0;
}

static int add_page(mmb_sink *sink, uint64_t offset, const uint8_t *bytes, size_t size)
{
    if (sink->memory)
        return mmb_all_zero(bytes, size) ? 0 : write_at(sink, bytes, size, offset);
    if (offset - sink->piece_offset >= MMB_HUGE_PAGE) {
        const int error = write_piece(sink);
        if (error)
            return error;
        sink->piece_offset = offset - offset % MMB_HUGE_PAGE;
    }

    const size_t at = offset - sink->piece_offset;
    sink->piece_end = at + size;
    if (!mmb_all_zero(bytes, size)) {
        memcpy(sink->piece + at, bytes, size);
        sink->page_has_bytes[at / MMB_PAGE_SIZE] = true;
    }
    return 0;
}

static mmb_status write_status(const mmb_sink *sink, int error, mmb_error *err)
{
    return error ? MMB_FAIL_SYSTEM(err, error, "%s: cannot write", sink->path) : MMB_OK;
}

mmb_status mmb_sink_add(mmb_sink *sink, uint64_t chunk, const uint8_t *bytes, uint64_t entry,
                        mmb_error *err)
{
    sink->cells_set += mmb_entry_count(entry);
    int error = add_empty_entries(sink, chunk);
    if (!error)
        error = add_entry(sink, entry);

    const uint64_t offset = mmb_chunk_offset(sink->header, chunk);
    const size_t size = mmb_chunk_size(sink->header, chunk);
    for (size_t at = 0; at < size && !error; at += MMB_PAGE_SIZE)
        error = add_page(sink, offset + at, bytes + at, mmb_min(MMB_PAGE_SIZE, size - at));
    return write_status(sink, error, err);
}

static int write_front(const mmb_sink *sink)
{
    uint8_t front[MMB_TABLE_OFFSET];
    mmb_front_encode(sink->header, sink->next_chunk, sink->cells_set, front);
    return write_at(sink, front, sizeof front, 0);
}

mmb_status mmb_sink_finish(mmb_sink *sink, mmb_error *err)
{
    const mmb_header *header = sink->header;
    int error = add_empty_entries(sink, header->fewest_chunks);
    if (!error)
        error = write_entries(sink);
    if (!error && !sink->memory)
        error = write_piece(sink);
    if (!error)
        error = write_front(sink);
    if (!error && !sink->memory)
        error = mmb_set_length(sink->fd, mmb_file_length(header, sink->next_chunk));
    return write_status(sink, error, err);
}
