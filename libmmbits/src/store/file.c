#include "store/file.h"

#include "core/error.h"
#include "core/filesystem.h"
#include "core/system.h"
#include "format/schema.h"
#include "store/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <mmbits/system.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    /* While no writer can seal, a chunk becomes dirty once and a file starts falling once. Each of
     * those can spoil one look. */
    LOOKS_WHILE_LOCKED = 3,

    /* A writer may keep the exclusive lock for good, so a reader cannot always lock it out. It
     * would have to seal, reopen and reseal during each of this many looks to fool them all. */
    MOST_LOOKS = 50,

    FIRST_MAPPED_CHUNKS = 128,
};

mmb_status mmb_names_file(int folder, const char *name, const struct stat *identity, bool *same,
                          mmb_error *err)
{
    struct stat now;
    const bool exists = fstatat(folder, name, &now, 0) == 0;
    if (!exists && errno != ENOENT && errno != ENOTDIR)
        return MMB_FAIL_SYSTEM(err, errno, "%s", name);
    *same = exists && now.st_dev == identity->st_dev && now.st_ino == identity->st_ino;
    return MMB_OK;
}

mmb_status mmb_identify(int folder, const char *name, const char *path, struct statx *identity,
                        mmb_error *err)
{
    if (statx(folder, name, AT_EMPTY_PATH, STATX_BASIC_STATS | STATX_BTIME, identity) == 0)
        return MMB_OK;
    *identity = (struct statx){0};
    return errno == ENOENT || errno == ENOTDIR ? MMB_OK : MMB_FAIL_SYSTEM(err, errno, "%s", path);
}

/* When an overlay copies a file up for a writer, mappings stay with the old one. The numbers of the
 * device and the inode do not change, but the time of birth does. */
bool mmb_same_file(const struct statx *a, const struct statx *b)
{
    return a->stx_ino == b->stx_ino && a->stx_dev_major == b->stx_dev_major &&
           a->stx_dev_minor == b->stx_dev_minor && mmb_same_time(a->stx_btime, b->stx_btime);
}

mmb_status mmb_file_status(int fd, const char *path, struct stat *status, mmb_error *err)
{
    if (fstat(fd, status) != 0)
        return MMB_FAIL_SYSTEM(err, errno, "%s", path);
    if (!S_ISREG(status->st_mode))
        return MMB_FAIL(err, MMB_ERR_FOREIGN, "%s: is %s, not an mmbits file", path,
                        S_ISDIR(status->st_mode) ? "a folder" : "a pipe or device");
    return MMB_OK;
}

mmb_status mmb_open_named(int folder, const char *path, const char *name, bool writable, int *fd,
                          int *start, struct stat *identity, mmb_error *err)
{
    /* O_NONBLOCK, or a FIFO would hang here before it could be refused. */
    int error = writable ? mmb_open_at(folder, path, O_RDWR | O_NONBLOCK, 0, fd)
                         : mmb_open_to_read(folder, path, fd);
    if (!error && path[0] != '/')
        error = mmb_open_at(folder, ".", O_PATH, 0, start);
    if (error)
        return MMB_FAIL_SYSTEM(err, error, "%s%s", name,
                               writable ? ": cannot open for writing" : "");
    return mmb_file_status(*fd, name, identity, err);
}

mmb_status mmb_read_header(int fd, const char *path, mmb_header *header, mmb_error *err)
{
    struct stat status;
    MMB_TRY(mmb_file_status(fd, path, &status, err));

    uint8_t bytes[MMB_HEADER_SIZE];
    const size_t size = mmb_min((uint64_t)status.st_size, sizeof bytes);
    const int error = mmb_read_at(fd, bytes, size, 0);
    if (error)
        return MMB_FAIL_SYSTEM(err, error, "%s: cannot read", path);
    return mmb_header_decode(bytes, size, path, header, err);
}

/* Huge pages that cannot all stay in memory would cost megabytes of reading for each probe, and for
 * a reader on tmpfs they would fill the holes. With larger small pages, they would be larger than
 * the units of space that a writer reserves. */
static bool suits_huge_pages(const mmb_file *file)
{
    return !file->holes && sysconf(_SC_PAGESIZE) == MMB_PAGE_SIZE &&
           file->mapping.widest->size <= mmb_memory_size() / 2;
}

static void advise(const mmb_file *file, bool bulk)
{
    /* Without MADV_RANDOM, one probe of a cold file would read megabytes around it. */
    const mmb_stretch *mapped = file->mapping.widest;
    (void)mmb_mapping_advise(&file->mapping, mapped->bytes, mapped->size,
                             bulk ? MADV_NORMAL : MADV_RANDOM);
    if (bulk && mapped->size >= MMB_HUGE_PAGE && suits_huge_pages(file))
        (void)mmb_mapping_advise(&file->mapping, mapped->bytes, mapped->size, MADV_HUGEPAGE);
}

mmb_status mmb_file_cover(const mmb_file *file, uint64_t chunks, mmb_error *err)
{
    const size_t size = mmb_open_file_length(&file->header, chunks);
    if (size <= file->mapping.widest->size || file->is_embedded)
        return MMB_OK;
    if (!file->header.has_directory)
        return MMB_FAIL_SYSTEM(
            err, ENOMEM, "%s: has outgrown the address space that there was for it", file->path);
    MMB_TRY(mmb_mapping_widen((mmb_mapping *)&file->mapping, file->fd, size, err));
    if (file->is_being_filled && !suits_huge_pages(file))
        ((mmb_file *)file)->bulk = false;
    advise(file, file->bulk);
    return MMB_OK;
}

mmb_status mmb_fail_truncated(const mmb_file *file, uint64_t length, uint64_t expected,
                              mmb_error *err)
{
    return MMB_FAIL(err, MMB_ERR_DAMAGED,
                    "%s: truncated: it has %" PRIu64 " bytes, and should have %" PRIu64, file->path,
                    length, expected);
}

/* Each reading of the state checks this, since no lock keeps a writer from the bytes. */
static mmb_status check_embedded(const mmb_file *file, mmb_file_state state, mmb_error *err)
{
    if (!mmb_is_sealed(state))
        return MMB_FAIL(err, MMB_ERR_ABANDONED,
                        "%s: is not sealed, as if copied from a file that had a writer; copy a "
                        "snapshot, or repair the file first",
                        file->path);
    const uint64_t expected = mmb_file_length(&file->header, state.chunks);
    return file->mapping.size < expected
               ? mmb_fail_truncated(file, file->mapping.size, expected, err)
               : MMB_OK;
}

mmb_status mmb_file_read_state(const mmb_file *file, mmb_file_state *state, mmb_error *err)
{
    const uint64_t word = atomic_load(&file->state->state);
    if (!mmb_state_decode(&file->header, word, state))
        return MMB_FAIL(err, MMB_ERR_DAMAGED, "%s: damaged: the state fails its check", file->path);
    MMB_TRY(file->is_embedded ? check_embedded(file, *state, err)
                              : mmb_file_cover(file, state->chunks, err));
    if (word != file->accepted_state)
        ((mmb_file *)file)->accepted_state = word;
    return MMB_OK;
}

static mmb_status look_under_lock(const mmb_file *file, mmb_locks *locks, mmb_look *look,
                                  uint64_t chunk, mmb_verdict *verdict, mmb_error *err)
{
    mmb_waiter waiter = mmb_waiter_for((mmb_wait){0}, MMB_WAIT_FOREVER, file->path);
    bool locked = false;
    for (int left = MOST_LOOKS; left > 0 && mmb_is_damage(*verdict); left--) {
        if (!locked) {
            MMB_TRY(mmb_lock_try(locks, MMB_LOCK_SHARED, &locked, err));
            if (locked)
                left = LOOKS_WHILE_LOCKED;
            else
                MMB_TRY(mmb_back_off(&waiter, "a writer has locked it", 0, err));
        }
        MMB_TRY(look(file, chunk, verdict, err));
    }
    return MMB_OK;
}

mmb_status mmb_confirm_damage(const mmb_file *file, mmb_look *look, uint64_t chunk,
                              mmb_verdict *verdict, mmb_error *err)
{
    /* Nearly always, a writer that came in during the first look has left a mark for this one. */
    MMB_TRY(look(file, chunk, verdict, err));
    if (!mmb_is_damage(*verdict) || file->is_embedded)
        return MMB_OK;

    mmb_locks locks = {0};
    MMB_TRY(mmb_locks_open(&locks, file->fd, file->folder, file->path, false, file->path, err));
    const mmb_status status = look_under_lock(file, &locks, look, chunk, verdict, err);
    mmb_locks_close(&locks);
    return status;
}

mmb_status mmb_file_sizes(const mmb_file *file, uint64_t *length, uint64_t *space, mmb_error *err)
{
    *length = *space = file->mapping.size;
    if (file->is_embedded)
        return MMB_OK;
    struct stat status = {.st_size = (off_t)file->identity.stx_size,
                          .st_blocks = (blkcnt_t)file->identity.stx_blocks};
    if (file->fd >= 0)
        MMB_TRY(mmb_file_status(file->fd, file->path, &status, err));
    *length = (uint64_t)status.st_size;
    *space = (uint64_t)status.st_blocks * S_BLKSIZE;
    return MMB_OK;
}

/* A writer extends a file before the state says so. Reading the state first means that the file can
 * only look too long, never too short. */
static mmb_status look_at_length(const mmb_file *file, uint64_t unused, mmb_verdict *verdict,
                                 mmb_error *err)
{
    (void)unused;
    mmb_file_state state;
    uint64_t length;
    MMB_TRY(mmb_file_read_state(file, &state, err));
    MMB_TRY(mmb_file_sizes(file, &length, &(uint64_t){0}, err));

    const uint64_t expected = mmb_file_length(&file->header, state.chunks);
    if (length < expected)
        return mmb_fail_truncated(file, length, expected, err);
    *verdict = length > expected && mmb_is_sealed(state) ? MMB_FOUND_BAD_BYTES : MMB_FOUND_SOUND;
    return MMB_OK;
}

mmb_status mmb_file_check_length(const mmb_file *file, mmb_error *err)
{
    mmb_verdict verdict = MMB_FOUND_SOUND;
    MMB_TRY(look_at_length(file, 0, &verdict, err));
    if (mmb_is_damage(verdict))
        MMB_TRY(mmb_confirm_damage(file, look_at_length, 0, &verdict, err));
    if (mmb_is_damage(verdict))
        return MMB_FAIL(err, MMB_ERR_DAMAGED, "%s: too long: it has bytes past the end of the set",
                        file->path);
    return MMB_OK;
}

mmb_status mmb_file_init(mmb_file *file, const char *name, mmb_error *err)
{
    *file = (mmb_file){.path = strdup(name), .folder = -1, .fd = -1, .kernels = mmb_best_kernels()};
    return file->path ? MMB_OK : MMB_FAIL_MEMORY(err);
}

mmb_status mmb_file_attach(mmb_file *file, int folder, const char *path, const char *name,
                           bool writable, mmb_error *err)
{
    MMB_TRY(mmb_file_init(file, name, err));
    struct stat status;
    MMB_TRY(mmb_open_named(folder, path, name, writable, &file->fd, &file->folder, &status, err));
    return mmb_identify(file->fd, "", name, &file->identity, err);
}

mmb_status mmb_file_map(mmb_file *file, bool writable, mmb_error *err)
{
    const mmb_header *header = &file->header;
    MMB_TRY(mmb_read_header(file->fd, file->path, &file->header, err));
    const size_t size =
        mmb_open_file_length(header, header->has_directory ? FIRST_MAPPED_CHUNKS : header->chunks);
    mmb_error why;
    mmb_status status = mmb_mapping_open(&file->mapping, file->fd, 0, size, writable, AT_CHECKSUM,
                                         file->path, &why);

    /* Under `ulimit -v`, a bitmap's whole span may not fit where its members do. */
    const size_t present = file->identity.stx_size + sizeof(mmb_trailer);
    if (status != MMB_OK && why.system_error == ENOMEM && !writable && !header->has_directory &&
        present < size) {
        mmb_mapping_close(&file->mapping);
        status = mmb_mapping_open(&file->mapping, file->fd, 0, present, false, AT_CHECKSUM,
                                  file->path, &why);
    }
    if (status != MMB_OK)
        return mmb_pass_error(err, &why);
    MMB_TRY(mmb_file_finish_opening(file, err));

    const bool sparse = file->identity.stx_blocks * S_BLKSIZE < file->identity.stx_size;
    if (writable || !sparse || !mmb_reads_fill_holes(file->fd))
        return MMB_OK;
    file->holes = mmb_zeros_new(header->chunks * sizeof *file->holes);
    return file->holes ? MMB_OK : MMB_FAIL_MEMORY(err);
}

mmb_status mmb_file_finish_opening(mmb_file *file, mmb_error *err)
{
    const mmb_header *header = &file->header;
    const mmb_mapping *mapping = &file->mapping;
    advise(file, false);

    file->state = (mmb_state_sector *)(mapping->bytes + MMB_STATE_OFFSET);
    if (*mapping->guard.word != header->checksum)
        return mmb_fail_overwritten(file->path, err);

    /* The state shares a page with the header, so it can be read before the length is known. */
    MMB_TRY(mmb_file_check_length(file, err));

    file->payload = header->has_directory ? NULL : mapping->bytes + header->payload_offset;
    file->readable = mmb_zeros_new(header->chunks * sizeof *file->readable);
    return file->readable ? MMB_OK : MMB_FAIL_MEMORY(err);
}

mmb_status mmb_file_open(mmb_file *file, int folder, const char *path, bool writable,
                         mmb_error *err)
{
    MMB_TRY(mmb_file_attach(file, folder, path, path, writable, err));
    return mmb_file_map(file, writable, err);
}

void mmb_file_close(mmb_file *file)
{
    mmb_mapping_close(&file->mapping);
    mmb_buffer_free(&file->buffer);
    mmb_close_fd(&file->fd);
    mmb_close_fd(&file->folder);
    mmb_zeros_free(file->readable, file->header.chunks * sizeof *file->readable);
    mmb_zeros_free(file->holes, file->header.chunks * sizeof *file->holes);
    free(file->path);
    *file = (mmb_file){.folder = -1, .fd = -1};
}

void mmb_file_expect_bulk(mmb_file *file)
{
    /* Reading ahead in a sparse file would fill memory with the zeros of its holes. */
    const bool sparse = file->identity.stx_blocks * S_BLKSIZE < file->identity.stx_size / 4;
    if (!sparse && !atomic_exchange(&file->bulk, true))
        advise(file, true);
}

void mmb_file_expect_filling(mmb_file *file)
{
    file->is_being_filled = suits_huge_pages(file);
    if (file->is_being_filled && !atomic_exchange(&file->bulk, true))
        advise(file, true);
}

mmb_status mmb_file_liveness(const mmb_file *file, mmb_state *liveness, mmb_error *err)
{
    /* A writer holds the exclusive lock while it takes its own. Each look at the writers is
     * therefore followed by one at that and the state, and two rounds cover both orders. */
    for (int round = 0;; round++) {
        mmb_file_state state;
        MMB_TRY(mmb_file_read_state(file, &state, err));
        *liveness = mmb_is_sealed(state) ? MMB_SEALED : MMB_ABANDONED;
        if (mmb_is_sealed(state) || round == 2)
            return MMB_OK;

        bool held;
        MMB_TRY(mmb_lock_is_held(file->fd, MMB_LOCK_WRITER, file->path, &held, err));
        if (!held)
            MMB_TRY(mmb_lock_is_held(file->fd, MMB_LOCK_EXCLUSIVE, file->path, &held, err));
        if (held) {
            *liveness = MMB_LIVE;
            return MMB_OK;
        }
    }
}
