#include "store/file.h"

#include "core/error.h"
#include "core/system.h"
#include "store/boot.h"
#include "store/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    /* A writer may keep the turn for good, so a reader cannot always look while holding it. It
     * would have to seal, reopen and reseal during each of this many looks to fool them all. */
    MOST_LOOKS = 50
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

mmb_status mmb_file_is_current(const mmb_file *file, bool *current, mmb_error *err)
{
    return mmb_names_file(file->folder, file->path, &file->identity, current, err);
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

mmb_status mmb_map_to_read(int fd, uint64_t length, const char *path, uint8_t **map, mmb_error *err)
{
    if (length == 0)
        return MMB_FAIL(err, MMB_ERR_FOREIGN, "%s: the file is empty", path);
    void *bytes = mmap(NULL, length, PROT_READ, MAP_SHARED, fd, 0);
    if (bytes == MAP_FAILED)
        return MMB_FAIL_SYSTEM(err, errno, "%s: cannot map", path);
    *map = bytes;
    return MMB_OK;
}

mmb_status mmb_open_named(int folder, const char *path, bool writable, int *fd, int *start,
                          struct stat *identity, mmb_error *err)
{
    /* O_NONBLOCK, or a FIFO would hang here before it could be refused. */
    int error = mmb_open_at(folder, path, (writable ? O_RDWR : O_RDONLY) | O_NONBLOCK, 0, fd);
    if (!error && path[0] != '/')
        error = mmb_open_at(folder, ".", O_PATH, 0, start);
    if (error)
        return MMB_FAIL_SYSTEM(err, error, "%s%s", path,
                               writable ? ": cannot open for writing" : "");
    return mmb_file_status(*fd, path, identity, err);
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

static size_t map_size(const mmb_file *file)
{
    return mmb_file_length(&file->header, file->header.chunks);
}

static mmb_status map_file(mmb_file *file, bool writable, mmb_error *err)
{
    const int access = writable ? PROT_READ | PROT_WRITE : PROT_READ;
    void *map = mmap(NULL, map_size(file), access, MAP_SHARED, file->fd, 0);
    if (map == MAP_FAILED)
        return MMB_FAIL_SYSTEM(err, errno, "%s: cannot map", file->path);
    /* Without this, one probe of a cold file would read megabytes around it. */
    (void)madvise(map, map_size(file), MADV_RANDOM);

    file->map = map;
    file->state = (mmb_state_sector *)(file->map + MMB_STATE_OFFSET);
    file->table = (mmb_word *)(file->map + MMB_TABLE_OFFSET);
    file->payload = file->map + file->header.payload_offset;
    return MMB_OK;
}

mmb_status mmb_file_read_state(const mmb_file *file, mmb_file_state *state, mmb_error *err)
{
    if (!mmb_state_decode(&file->header, atomic_load(&file->state->state), state))
        return MMB_FAIL(err, MMB_ERR_DAMAGED, "%s: damaged: the state fails its check", file->path);
    return MMB_OK;
}

static mmb_status look_while_still(const mmb_file *file, mmb_locks *locks, mmb_look *look,
                                   uint64_t chunk, mmb_verdict *verdict, mmb_error *err)
{
    mmb_waiter waiter = mmb_waiter_for((mmb_wait){0}, MMB_WAIT_FOREVER, file->path);
    for (int looks = 0; looks < MOST_LOOKS; looks++) {
        bool still;
        MMB_TRY(mmb_lock_try(locks, MMB_LOCK_STILL, &still, err));
        MMB_TRY(look(file, chunk, verdict, err));
        if (still || !mmb_is_damage(*verdict))
            break;
        MMB_TRY(mmb_pause(&waiter, "a writer has the turn", err));
    }
    return MMB_OK;
}

mmb_status mmb_confirm_damage(const mmb_file *file, mmb_look *look, uint64_t chunk,
                              mmb_verdict *verdict, mmb_error *err)
{
    /* Nearly always, a writer that came in during the first look has left a mark for this one. */
    MMB_TRY(look(file, chunk, verdict, err));
    if (!mmb_is_damage(*verdict))
        return MMB_OK;

    mmb_locks locks = {0};
    MMB_TRY(mmb_locks_open(&locks, file->fd, false, file->path, err));
    const mmb_status status = look_while_still(file, &locks, look, chunk, verdict, err);
    mmb_locks_close(&locks);
    return status;
}

/* A writer extends a file before the state says so. Reading the state first means that the file can
 * only look too long, never too short. */
static mmb_status look_at_length(const mmb_file *file, uint64_t unused, mmb_verdict *verdict,
                                 mmb_error *err)
{
    (void)unused;
    mmb_file_state state;
    struct stat status;
    MMB_TRY(mmb_file_read_state(file, &state, err));
    MMB_TRY(mmb_file_status(file->fd, file->path, &status, err));

    const uint64_t length = (uint64_t)status.st_size;
    const uint64_t expected = mmb_file_length(&file->header, state.chunks);
    if (length < expected)
        return MMB_FAIL(err, MMB_ERR_DAMAGED,
                        "%s: truncated: it has %" PRIu64 " bytes, and should have %" PRIu64,
                        file->path, length, expected);
    *verdict = length > expected && state.sealed ? MMB_FOUND_BAD_BYTES : MMB_FOUND_SOUND;
    return MMB_OK;
}

mmb_status mmb_file_check_length(const mmb_file *file, mmb_error *err)
{
    mmb_verdict verdict;
    MMB_TRY(look_at_length(file, 0, &verdict, err));
    if (mmb_is_damage(verdict))
        MMB_TRY(mmb_confirm_damage(file, look_at_length, 0, &verdict, err));
    if (mmb_is_damage(verdict))
        return MMB_FAIL(err, MMB_ERR_DAMAGED, "%s: too long: it has bytes past the end of the set",
                        file->path);
    return MMB_OK;
}

mmb_status mmb_file_open(mmb_file *file, int folder, const char *path, bool writable,
                         mmb_error *err)
{
    *file = (mmb_file){.path = strdup(path), .folder = -1, .fd = -1, .kernels = mmb_best_kernels()};
    if (!file->path)
        return MMB_FAIL_MEMORY(err);

    MMB_TRY(mmb_open_named(folder, path, writable, &file->fd, &file->folder, &file->identity, err));

    /* The state shares a page with the header, so it can be read before the length is known. */
    MMB_TRY(mmb_read_header(file->fd, path, &file->header, err));
    MMB_TRY(map_file(file, writable, err));
    MMB_TRY(mmb_file_check_length(file, err));

    /* The file really has a table of this many entries, so no header can make this large. */
    file->readable = calloc(file->header.chunks, sizeof *file->readable);
    return file->readable ? MMB_OK : MMB_FAIL_MEMORY(err);
}

void mmb_file_close(mmb_file *file)
{
    if (file->map)
        (void)munmap(file->map, map_size(file));
    mmb_close_fd(&file->fd);
    mmb_close_fd(&file->folder);
    free(file->readable);
    free(file->path);
    *file = (mmb_file){.folder = -1, .fd = -1};
}

void mmb_file_expect_bulk(mmb_file *file)
{
    /* Reading ahead in a sparse file would fill memory with the zeros of its holes. */
    const bool sparse = file->identity.st_blocks * S_BLKSIZE < file->identity.st_size / 4;
    if (sparse || atomic_exchange(&file->bulk, true))
        return;
    (void)madvise(file->map, map_size(file), MADV_NORMAL);

    /* Huge pages that cannot all stay in memory would cost megabytes of reading for each probe. */
    const uint64_t memory = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    if (map_size(file) <= memory / 2)
        (void)madvise(file->map, map_size(file), MADV_HUGEPAGE);
}

mmb_status mmb_file_liveness(const mmb_file *file, mmb_state *liveness, mmb_error *err)
{
    /* A writer holds the turn while it takes or drops its own lock. Each look at the writers is
     * therefore followed by one at the turn and the state, and two rounds cover both orders. */
    for (int round = 0;; round++) {
        mmb_file_state state;
        MMB_TRY(mmb_file_read_state(file, &state, err));
        *liveness = state.sealed ? MMB_SEALED : MMB_ABANDONED;
        if (state.sealed || round == 2)
            return MMB_OK;

        bool held;
        MMB_TRY(mmb_lock_is_held(file->fd, MMB_LOCK_WRITER, file->path, &held, err));
        if (!held)
            MMB_TRY(mmb_lock_is_held(file->fd, MMB_LOCK_TURN, file->path, &held, err));
        if (held) {
            *liveness = MMB_LIVE;
            return MMB_OK;
        }
    }
}

mmb_status mmb_file_outlived_boot(const mmb_file *file, bool *outlived, mmb_error *err)
{
    mmb_file_state state;
    MMB_TRY(mmb_file_read_state(file, &state, err));
    const uint64_t opened_in = atomic_load(&file->state->boot);
    uint64_t running = opened_in;
    if (!state.sealed && opened_in != 0)
        MMB_TRY(mmb_boot_id(&running, err));
    *outlived = running != opened_in;
    return MMB_OK;
}
