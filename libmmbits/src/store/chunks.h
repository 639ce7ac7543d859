/* Checking a file's chunks against its table, without a lock and beside writers. */
#ifndef MMB_STORE_CHUNKS_H
#define MMB_STORE_CHUNKS_H

#include "core/error.h"
#include "store/file.h"

#include <stdlib.h>

/* A chunk's bytes. They are in the mapping, unless reading that would fill holes. */
typedef struct mmb_chunk_view {
    const uint8_t *bytes;
    uint8_t *copy;
} mmb_chunk_view;

/* Every call that gives a view needs this, whatever it returns. */
static inline void mmb_view_free(mmb_chunk_view *view)
{
    free(view->copy);
    *view = (mmb_chunk_view){0};
}

/* For a chunk that is in use. It checks nothing. */
mmb_status mmb_view_chunk(const mmb_file *file, uint64_t chunk, mmb_chunk_view *view,
                          mmb_error *err);
mmb_status mmb_count_in_chunk(const mmb_file *file, uint64_t chunk, uint64_t *count,
                              mmb_error *err);

/* As the two looks below, but it keeps the bytes that it judged: NULL for an empty chunk. */
mmb_status mmb_judge_chunk(const mmb_file *file, uint64_t chunk, bool closely, mmb_verdict *verdict,
                           mmb_chunk_view *view, mmb_error *err);

/* Compares a chunk with its entry. Of an empty chunk it checks only the entry. */
mmb_look mmb_look_at_chunk;

/* The same, closely, and also that an empty chunk is zero. */
mmb_look mmb_look_closely;

/* Whether some bytes of the file are all zero, found without mapping or reading its holes. */
mmb_status mmb_stretch_is_zero(const mmb_file *file, uint64_t offset, uint64_t size, bool *zero,
                               mmb_error *err);

/* Looks, and if that finds damage, makes sure that no writer was the cause. */
mmb_status mmb_examine(const mmb_file *file, mmb_look *look, uint64_t chunk, mmb_verdict *verdict,
                       mmb_error *err);

/* For a chunk of a torn file that was found to have bad bytes: makes the verdict "unchecked" if a
 * writer's changes could explain them. */
mmb_status mmb_excuse_torn_chunk(const mmb_file *file, uint64_t chunk, mmb_verdict *verdict,
                                 mmb_error *err);

/* Puts a verdict of damage into words. */
mmb_status mmb_chunk_error(const mmb_file *file, uint64_t chunk, mmb_verdict verdict,
                           mmb_error *err);

/* For a writer. It leaves alone an entry that is not dirty, or has a higher floor. */
void mmb_raise_floor(const mmb_file *file, uint64_t chunk, uint64_t floor);

/* Maps a chunk's pages, so that a failure is an error now and not SIGBUS later. */
mmb_status mmb_load_chunk(const mmb_file *file, uint64_t chunk, mmb_error *err);

/* The nonzero cells in a run of a chunk that has been loaded. */
uint64_t mmb_count_run(const mmb_file *file, mmb_run run);

/* The same for any run of the payload. It checks the chunks, and never reads an empty one. */
mmb_status mmb_count_positions(mmb_file *file, mmb_run run, uint64_t *count, mmb_error *err);

static inline uint8_t *mmb_chunk_bytes(const mmb_file *file, uint64_t chunk)
{
    return mmb_mapped_bytes(&file->mapping) + mmb_chunk_offset(&file->header, chunk);
}

/* For a chunk that has been loaded. */
static inline uint64_t mmb_count_chunk(const mmb_file *file, uint64_t chunk)
{
    return mmb_count_cells(&file->header, mmb_chunk_bytes(file, chunk),
                           mmb_chunk_size(&file->header, chunk));
}

static inline bool mmb_is_readable(const mmb_file *file, uint64_t chunk)
{
    return atomic_load_explicit(&file->readable[chunk], memory_order_relaxed);
}

static inline bool mmb_all_readable(const mmb_file *file)
{
    return atomic_load_explicit(&file->readable_count, memory_order_relaxed) == file->header.chunks;
}

/* A quick look for what a first touch would find. After false, the chunk may be empty or not. */
static inline bool mmb_is_plainly_empty(const mmb_file *file, uint64_t chunk)
{
    const uint64_t state = atomic_load(&file->state->state);
    return state == file->accepted_state &&
           (chunk >= mmb_chunks_of_state(state) ||
            atomic_load(mmb_entry_at(file, chunk)) == mmb_empty_entry(&file->header, chunk));
}

mmb_status mmb_first_touch(mmb_file *file, uint64_t chunk, bool *has_bytes, mmb_error *err);

/* Every read of the payload comes after this or one of the touches below. Unless *has_bytes, take
 * the chunk as all zero. This one fills the chunk's holes on tmpfs, so it is for writers. */
static inline mmb_status mmb_touch(mmb_file *file, uint64_t chunk, bool *has_bytes, mmb_error *err)
{
    *has_bytes = mmb_is_readable(file, chunk);
    return *has_bytes ? MMB_OK : mmb_first_touch(file, chunk, has_bytes, err);
}

mmb_status mmb_first_touch_pages(mmb_file *file, uint64_t chunk, mmb_page_mask *zero_pages,
                                 mmb_error *err);

/* The same for the one page that has this byte of the payload. */
static inline mmb_status mmb_touch_page(mmb_file *file, uint64_t byte, bool *has_bytes,
                                        mmb_error *err)
{
    *has_bytes = mmb_is_readable(file, byte / MMB_CHUNK_SIZE);
    if (*has_bytes)
        return MMB_OK;
    mmb_page_mask zero_pages;
    MMB_TRY(mmb_first_touch_pages(file, byte / MMB_CHUNK_SIZE, &zero_pages, err));
    *has_bytes = !(zero_pages >> byte % MMB_CHUNK_SIZE / MMB_PAGE_SIZE & 1);
    return MMB_OK;
}

/* The same from that byte up to *end, which is as far in its chunk as the answer holds. */
static inline mmb_status mmb_touch_stretch(mmb_file *file, uint64_t byte, bool *has_bytes,
                                           uint64_t *end, mmb_error *err)
{
    mmb_page_mask zero_pages = 0;
    if (!mmb_is_readable(file, byte / MMB_CHUNK_SIZE))
        MMB_TRY(mmb_first_touch_pages(file, byte / MMB_CHUNK_SIZE, &zero_pages, err));
    const unsigned page = byte % MMB_CHUNK_SIZE / MMB_PAGE_SIZE;
    *has_bytes = !(zero_pages >> page & 1);
    const unsigned unlike =
        (*has_bytes ? zero_pages : ~(unsigned)zero_pages) | (MMB_EVERY_PAGE + 1U);
    *end = (byte / MMB_PAGE_SIZE + (unsigned)__builtin_ctz(unlike >> page)) * MMB_PAGE_SIZE;
    return MMB_OK;
}

mmb_status mmb_first_touch_bytes(mmb_file *file, uint64_t offset, uint64_t size, mmb_error *err);

/* The same for one or more bytes of a payload that never changes. They can then be read as they
 * lie, even in an empty chunk. */
MMB_INLINE mmb_status mmb_touch_bytes(mmb_file *file, uint64_t offset, uint64_t size,
                                      mmb_error *err)
{
    if (MMB_UNLIKELY(size > MMB_CHUNK_SIZE || !mmb_is_readable(file, offset / MMB_CHUNK_SIZE) ||
                     !mmb_is_readable(file, (offset + size - 1) / MMB_CHUNK_SIZE)))
        return mmb_first_touch_bytes(file, offset, size, err);
    return MMB_OK;
}

#endif
