/* A mapped file: opening it, and reading its state. */
#ifndef MMB_STORE_FILE_H
#define MMB_STORE_FILE_H

#include "core/libc.h"
#include "simd/kernels.h"
#include "store/access.h"
#include "store/holes.h"
#include "store/judge.h"
#include "store/mapping.h"

#include <mmbits/memory.h>

/* It must not move while open. */
typedef struct mmb_file {
    char *path; /* As the caller gave it, for messages. */
    int folder; /* What a relative path starts from, whatever chdir does later; otherwise -1. */
    int fd;
    struct statx identity;
    const mmb_kernels *kernels;

    /* One that is not a file of its own has neither descriptors nor identity, and is sealed. */
    bool is_embedded;
    mmb_buffer buffer; /* Its bytes, if it owns them. */
    mmb_audience audience;

    /* The mapping covers the largest file that the header allows, or if there is a directory, all
     * the chunks that mmb_file_read_state has found in use. A reader that is short of address space
     * maps only what the file had when it was opened. */
    mmb_mapping mapping;
    mmb_state_sector *state;
    uint8_t *payload; /* NULL if there is a directory. */

    /* For each chunk, whether this process has found its bytes fit to read. A chunk may be empty
     * now and filled later, so emptiness is never remembered. */
    atomic_bool *readable;
    atomic_uint_fast64_t readable_count;
    atomic_uint_fast64_t readable_end; /* Past the last such chunk. */
    /* For each chunk, if the handle only reads and must keep out of holes; otherwise NULL. */
    mmb_hole_note *holes;
    /* A state word that mmb_file_read_state has accepted. Open leaves one there. */
    mmb_word accepted_state;
    atomic_bool bulk;
    bool is_being_filled;
    atomic_bool met_damage; /* A query has failed for it. */

    mmb_header header;
} mmb_file;

/* Checks the header, the state and the length, and nothing more. `folder` is as for openat. */
mmb_status mmb_file_open(mmb_file *file, int folder, const char *path, bool writable,
                         mmb_error *err);

/* The two halves of that. Only the second needs an mmbits file. `name` becomes file->path. */
mmb_status mmb_file_attach(mmb_file *file, int folder, const char *path, const char *name,
                           bool writable, mmb_error *err);
mmb_status mmb_file_map(mmb_file *file, bool writable, mmb_error *err);

/* The first and the last step of any open. For the last, the header and the mapping are there. */
mmb_status mmb_file_init(mmb_file *file, const char *name, mmb_error *err);
mmb_status mmb_file_finish_opening(mmb_file *file, mmb_error *err);

/* Allowed after a failed open. */
void mmb_file_close(mmb_file *file);

/* Says that much of the file will be read. */
void mmb_file_expect_bulk(mmb_file *file);

/* Says, at open, that its holes will be filled. It is in bulk for as long as huge pages suit it. */
void mmb_file_expect_filling(mmb_file *file);

/* Maps this many chunks, and a trailer after them. That changes nothing that a caller can see. An
 * embedded file has all that is in use mapped already. */
mmb_status mmb_file_cover(const mmb_file *file, uint64_t chunks, mmb_error *err);

static inline mmb_word *mmb_entry_at(const mmb_file *file, uint64_t chunk)
{
    return (mmb_word *)(mmb_mapped_bytes(&file->mapping) + mmb_entry_offset(&file->header, chunk));
}

mmb_status mmb_file_read_state(const mmb_file *file, mmb_file_state *state, mmb_error *err);

static inline void mmb_file_write_state(const mmb_file *file, mmb_file_state state)
{
    atomic_store(&file->state->state, mmb_state_encode(&file->header, state));
}

/* The guard cannot see a shorter file with the same header written over this one. But no writer
 * takes a chunk out of use, and where that chunk was there may now be a trailer. */
MMB_INLINE bool mmb_file_has_shrunk(const mmb_file *file)
{
    /* In this order: another thread may grow the file, and then touch the new chunk. */
    const uint64_t end = atomic_load_explicit(&file->readable_end, memory_order_acquire);
    const uint64_t state = atomic_load_explicit(&file->state->state, memory_order_relaxed);
    return mmb_chunks_of_state(state) < end;
}

/* Vouches for the reads that came before it. */
MMB_INLINE bool mmb_file_is_overwritten(const mmb_file *file)
{
    return !mmb_guard_holds(&file->mapping.guard) || MMB_UNLIKELY(mmb_file_has_shrunk(file));
}

/* That the file is as long as its state says. */
mmb_status mmb_file_check_length(const mmb_file *file, mmb_error *err);

mmb_status mmb_fail_truncated(const mmb_file *file, uint64_t length, uint64_t expected,
                              mmb_error *err);

/* Its length, and the space that it takes, as they are now. */
mmb_status mmb_file_sizes(const mmb_file *file, uint64_t *length, uint64_t *space, mmb_error *err);

/* Sealed, live or abandoned. */
mmb_status mmb_file_liveness(const mmb_file *file, mmb_state *liveness, mmb_error *err);

/* Reads and decodes the header of a file that is not mapped. */
mmb_status mmb_read_header(int fd, const char *path, mmb_header *header, mmb_error *err);

/* What `name` in `folder` is now; an empty name stands for `folder` itself. Zeros if nothing. */
mmb_status mmb_identify(int folder, const char *name, const char *path, struct statx *identity,
                        mmb_error *err);
bool mmb_same_file(const struct statx *a, const struct statx *b);

static inline bool mmb_same_time(struct statx_timestamp a, struct statx_timestamp b)
{
    return a.tv_sec == b.tv_sec && a.tv_nsec == b.tv_nsec;
}

/* Whether `name` in `folder` is, at this moment, the file of `identity`. */
mmb_status mmb_names_file(int folder, const char *name, const struct stat *identity, bool *same,
                          mmb_error *err);

/* Fails for anything but a regular file. */
mmb_status mmb_file_status(int fd, const char *path, struct stat *status, mmb_error *err);

/* Opens a regular file, and for a relative path also *start, the folder that it starts from, so
 * that mmb_names_file can look again later. The caller closes both, even on failure. `name` is for
 * messages. */
mmb_status mmb_open_named(int folder, const char *path, const char *name, bool writable, int *fd,
                          int *start, struct stat *identity, mmb_error *err);

/* One look at part of a file. It can take a writer's work in progress for damage. */
typedef mmb_status mmb_look(const mmb_file *file, uint64_t chunk, mmb_verdict *verdict,
                            mmb_error *err);

/* After a look has found damage: looks until that goes away, or no writer can have been the
 * cause. */
mmb_status mmb_confirm_damage(const mmb_file *file, mmb_look *look, uint64_t chunk,
                              mmb_verdict *verdict, mmb_error *err);

#endif
