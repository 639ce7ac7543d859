#include "ring/ledger.h"

#include "core/error.h"
#include "store/file.h"
#include "store/publish.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <lmdb.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    /* Far more than the largest record, so that a change never fills LMDB's map. */
    ROOM_TO_GROW = 64 << 20,
    /* More than one commit can need for its tree and its list of free pages. */
    SPARE_PAGES = 64,
    /* Long enough for earlier readers to leave, and short enough that changes starve no reader. */
    GIVE_WAY_MILLISECONDS = 20,
};

static const char head_name[] = "mmbits-ring";

static MDB_val head_key(void)
{
    return (MDB_val){sizeof head_name - 1, (void *)head_name};
}

/* Big-endian, so that LMDB keeps the versions in order. */
static MDB_val version_key(uint64_t version, uint8_t bytes[1 + sizeof version])
{
    bytes[0] = 'v';
    mmb_store64(bytes + 1, __builtin_bswap64(version));
    return (MDB_val){1 + sizeof version, bytes};
}

/* LMDB's own codes are negative. */
static mmb_status check(const mmb_ledger *ledger, int code, const char *doing, mmb_error *err)
{
    if (code > 0)
        return MMB_FAIL_SYSTEM(err, code, "%s: cannot %s", ledger->path, doing);
    if (code < 0)
        return MMB_FAIL(err, MMB_ERR_DAMAGED, "%s: damaged: %s", ledger->path, mdb_strerror(code));
    return MMB_OK;
}

/* Readers that overlap would hold the lock for ever, so a change says that it is waiting, and new
 * readers hang back. */
static mmb_status queue_for_lock(mmb_ledger *ledger, bool writable, mmb_waiter *waiter,
                                 mmb_error *err)
{
    if (writable) {
        MMB_TRY(mmb_lock_take(&ledger->locks, MMB_LOCK_WRITER, waiter, err));
        return mmb_lock_take(&ledger->locks, MMB_LOCK_EXCLUSIVE, waiter, err);
    }
    const int64_t allowed = waiter->wait.milliseconds;
    const mmb_wait briefly = {
        allowed < GIVE_WAY_MILLISECONDS ? MMB_WAIT_NEVER : GIVE_WAY_MILLISECONDS, NULL, NULL};
    mmb_waiter courtesy = mmb_waiter_for(briefly, 0, ledger->path);
    bool wanted;
    do
        MMB_TRY(mmb_lock_is_held(ledger->fd, MMB_LOCK_WRITER, ledger->path, &wanted, err));
    while (wanted && mmb_back_off(&courtesy, "a change is waiting", 0, NULL) == MMB_OK);
    return mmb_lock_take(&ledger->locks, MMB_LOCK_SHARED, waiter, err);
}

static mmb_status take_turn(mmb_ledger *ledger, bool writable, mmb_wait wait, mmb_error *err)
{
    const char *path = ledger->path;
    mmb_waiter waiter =
        mmb_waiter_for(wait, writable ? MMB_WAIT_FOREVER : MMB_OFFLINE_WAIT_MILLISECONDS, path);
    for (bool current = false; !current;) {
        mmb_locks_close(&ledger->locks);
        mmb_close_fd(&ledger->fd);
        mmb_close_fd(&ledger->folder);
        MMB_TRY(mmb_open_named(AT_FDCWD, path, writable, &ledger->fd, &ledger->folder,
                               &ledger->identity, err));
        MMB_TRY(mmb_locks_open(&ledger->locks, ledger->fd, writable, path, err));
        MMB_TRY(queue_for_lock(ledger, writable, &waiter, err));
        MMB_TRY(mmb_names_file(ledger->folder, path, &ledger->identity, &current, err));
    }
    /* The length may have changed during the wait. */
    return mmb_file_status(ledger->fd, path, &ledger->identity, err);
}

struct extent {
    uint64_t page_size;
    uint64_t used; /* In bytes. */
};

/* Reads only the two pages at the file's front. These calls fail only on NULL. */
static struct extent extent_of(MDB_env *env)
{
    MDB_envinfo info;
    MDB_stat stat;
    (void)mdb_env_info(env, &info);
    (void)mdb_env_stat(env, &stat);
    return (struct extent){stat.ms_psize, (info.me_last_pgno + 1) * stat.ms_psize};
}

static mmb_status open_environment(mmb_ledger *ledger, int fd, bool writable, mmb_error *err)
{
    const unsigned flags = MDB_NOSUBDIR | MDB_NOLOCK | (writable ? 0 : MDB_RDONLY);
    const size_t map_size = (size_t)ledger->identity.st_size + (writable ? ROOM_TO_GROW : 0);
    int theirs;
    int code = mdb_env_create(&ledger->env);
    if (!code)
        code = mdb_env_set_mapsize(ledger->env, map_size);
    if (!code)
        code = mdb_env_open(ledger->env, mmb_path_of_fd(fd).text, flags, 0);
    if (!code)
        code = mdb_env_get_fd(ledger->env, &theirs);
    if (!code && TEMP_FAILURE_RETRY(fcntl(theirs, F_SETFD, FD_CLOEXEC)) != 0)
        code = errno;
    return check(ledger, code, "open", err);
}

static mmb_status begin(mmb_ledger *ledger, bool writable, mmb_error *err)
{
    int code = mdb_txn_begin(ledger->env, NULL, writable ? 0 : MDB_RDONLY, &ledger->txn);
    if (!code)
        code = mdb_dbi_open(ledger->txn, NULL, 0, &ledger->table);
    return check(ledger, code, "read", err);
}

static int get(const mmb_ledger *ledger, MDB_val key, mmb_key *value)
{
    MDB_val found = {0};
    const int code = mdb_get(ledger->txn, ledger->table, &key, &found);
    *value = (mmb_key){found.mv_data, found.mv_size};
    return code;
}

static mmb_status read_head(mmb_ledger *ledger, mmb_error *err)
{
    mmb_key bytes;
    const int code = get(ledger, head_key(), &bytes);
    if (code == MDB_NOTFOUND)
        return mmb_other_lmdb_file(ledger->path, err);
    MMB_TRY(check(ledger, code, "read", err));
    MMB_TRY(mmb_ring_head_decode(bytes, &ledger->head, ledger->path, err));

    MDB_stat stat;
    MMB_TRY(check(ledger, mdb_stat(ledger->txn, ledger->table, &stat), "read", err));
    if (stat.ms_entries - 1 != ledger->head.latest ||
        ledger->head.latest > (uint64_t)ledger->identity.st_size)
        return MMB_FAIL(err, MMB_ERR_DAMAGED,
                        "%s: damaged: it has %zu records for %" PRIu64 " versions", ledger->path,
                        stat.ms_entries - 1, ledger->head.latest);
    return MMB_OK;
}

mmb_status mmb_ledger_open(mmb_ledger *ledger, const char *path, bool writable, mmb_wait wait,
                           mmb_error *err)
{
    *ledger = (mmb_ledger){.path = strdup(path), .folder = -1, .fd = -1};
    if (!ledger->path)
        return MMB_FAIL_MEMORY(err);
    MMB_TRY(take_turn(ledger, writable, wait, err));
    MMB_TRY(mmb_check_lmdb_pages(ledger->fd, (uint64_t)ledger->identity.st_size, &ledger->watch,
                                 path, err));
    MMB_TRY(open_environment(ledger, ledger->fd, writable, err));
    MMB_TRY(begin(ledger, writable, err));
    return read_head(ledger, err);
}

mmb_status mmb_ledger_get(const mmb_ledger *ledger, uint64_t version, mmb_key *record,
                          mmb_error *err)
{
    uint8_t key[1 + sizeof version];
    const int code = get(ledger, version_key(version, key), record);
    if (code < 0)
        return mmb_version_damaged(version, "is missing", ledger->path, err);
    return check(ledger, code, "read", err);
}

static mmb_status commit_next(mmb_ledger *ledger, int fd, mmb_key record, mmb_error *err)
{
    uint8_t head[MMB_RING_HEAD_SIZE];
    uint8_t name[1 + sizeof(uint64_t)];
    ledger->head.latest++;
    mmb_ring_head_encode(&ledger->head, head);
    MDB_val keys[] = {head_key(), version_key(ledger->head.latest, name)};
    MDB_val values[] = {{sizeof head, head}, {record.size, (void *)record.data}};
    for (size_t i = 0; i < MMB_LENGTH(keys); i++)
        MMB_TRY(check(ledger, mdb_put(ledger->txn, ledger->table, &keys[i], &values[i], 0), "write",
                      err));

    /* A commit may count pages that it never writes, so the file is made long enough first. Only
     * then does a short file always mean a truncated one. And LMDB would call a full disk EIO. */
    const struct extent extent = extent_of(ledger->env);
    const uint64_t room = record.size + SPARE_PAGES * extent.page_size;
    int code = EINTR;
    while (code == EINTR)
        code = posix_fallocate(fd, (off_t)extent.used, (off_t)room);
    if (!code) {
        code = mdb_txn_commit(ledger->txn);
        ledger->txn = NULL;
    }
    /* The spare pages do no harm if they stay. After a failure, LMDB alone knows what it needs. */
    if (!code)
        (void)mmb_set_length(fd, extent_of(ledger->env).used);
    return check(ledger, code, "write", err);
}

mmb_status mmb_ledger_append(mmb_ledger *ledger, mmb_key record, mmb_error *err)
{
    return commit_next(ledger, ledger->fd, record, err);
}

void mmb_ledger_release(mmb_ledger *ledger)
{
    if (ledger->txn)
        mdb_txn_abort(ledger->txn);
    ledger->txn = NULL;
    if (ledger->env)
        mdb_env_close(ledger->env);
    ledger->env = NULL;
    mmb_locks_close(&ledger->locks);
}

/* The time tells of a copy made over the file, as by cp. It is too coarse to tell of every commit.
 */
mmb_status mmb_ledger_has_changed(const mmb_ledger *ledger, bool *changed, mmb_error *err)
{
    const struct stat *then = &ledger->identity;
    struct stat now;
    bool current;
    MMB_TRY(mmb_names_file(ledger->folder, ledger->path, then, &current, err));
    MMB_TRY(mmb_file_status(ledger->fd, ledger->path, &now, err));
    *changed = !current || now.st_size != then->st_size ||
               now.st_mtim.tv_sec != then->st_mtim.tv_sec ||
               now.st_mtim.tv_nsec != then->st_mtim.tv_nsec;
    if (*changed)
        return MMB_OK;

    uint64_t commit = 0;
    const int error = mmb_read_at(ledger->fd, &commit, sizeof commit, ledger->watch.offset);
    *changed = error == ENODATA || (!error && commit != ledger->watch.value);
    return *changed ? MMB_OK : check(ledger, error, "read", err);
}

void mmb_ledger_close(mmb_ledger *ledger)
{
    mmb_ledger_release(ledger);
    mmb_close_fd(&ledger->fd);
    mmb_close_fd(&ledger->folder);
    free(ledger->path);
    *ledger = (mmb_ledger){.folder = -1, .fd = -1};
}

static mmb_status fill_draft(mmb_ledger *ledger, const mmb_draft *draft, mmb_key record,
                             mmb_error *err)
{
    if (!ledger->path)
        return MMB_FAIL_MEMORY(err);
    MMB_TRY(open_environment(ledger, draft->fd, true, err));
    MMB_TRY(begin(ledger, true, err));
    return commit_next(ledger, draft->fd, record, err);
}

mmb_status mmb_ledger_create(const char *path, const mmb_ring_params *params, mmb_key record,
                             mmb_error *err)
{
    mmb_draft draft;
    mmb_ledger ledger = {.path = strdup(path), .folder = -1, .fd = -1, .head.params = *params};
    mmb_status status = mmb_draft_begin(&draft, path, NULL, err);
    if (status == MMB_OK)
        status = fill_draft(&ledger, &draft, record, err);
    mmb_ledger_close(&ledger);
    if (status == MMB_OK)
        status = mmb_draft_publish(&draft, err);
    mmb_draft_end(&draft);
    return status;
}
