#include "ring/db.h"

#include "core/error.h"
#include "core/filesystem.h"
#include "store/file.h"
#include "store/publish.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <lmdb.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    /* Far more than any record's size. */
    MOST_RECORD_SIZE = 16 << 20,
    /* So that a change never fills LMDB's map. */
    ROOM_TO_GROW = 4 * MOST_RECORD_SIZE,
    /* More than one commit can need for its tree and its list of free pages. */
    SPARE_PAGES = 64,
    /* Long enough for earlier readers to leave, and short enough that changes starve no reader. */
    GIVE_WAY_MILLISECONDS = 20,
};

struct mmb_ring_db_index {
    mmb_extent head;     /* At offset 0 if there is none. */
    mmb_extent *records; /* Of the versions from 1, up to the first that is missing. */
    size_t count;
    size_t room;
    void *last_read;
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

/* The library that is loaded need not be the one that the build checked. `misread` says that it has
 * already shown another file format, whatever its version. */
static mmb_status check_library(const char *path, bool misread, mmb_error *err)
{
    int major;
    int minor;
    int patch;
    (void)mdb_version(&major, &minor, &patch);
    const bool is_0_9 = major == 0 && minor == 9;
    const bool is_master3 = is_0_9 && patch > MMB_LAST_LMDB_PATCH;
    if (is_0_9 && !is_master3 && !misread)
        return MMB_OK;
    return MMB_FAIL(err, MMB_ERR_VERSION,
                    "%s: rings need liblmdb 0.9, but this program runs with LMDB %d.%d.%d%s, "
                    "which has another file format",
                    path, major, minor, patch,
                    is_master3 ? " (mdb.master3, the forerunner of 1.0)" : "");
}

/* LMDB's own codes are negative. It sees only files whose format has been checked. */
static mmb_status check(const mmb_ring_db *db, int code, const char *doing, mmb_error *err)
{
    if (code > 0)
        return MMB_FAIL_SYSTEM(err, code, "%s: cannot %s", db->path, doing);
    if (code == MDB_INVALID || code == MDB_VERSION_MISMATCH)
        return check_library(db->path, true, err);
    if (code < 0)
        return MMB_FAIL(err, MMB_ERR_DAMAGED, "%s: damaged: %s", db->path, mdb_strerror(code));
    return MMB_OK;
}

/* Readers that overlap would hold the lock for ever, so a change says that it is waiting, and new
 * readers hang back. */
static mmb_status queue_for_lock(mmb_ring_db *db, bool writable, mmb_waiter *waiter, mmb_error *err)
{
    if (writable) {
        MMB_TRY(mmb_lock_take(&db->locks, MMB_LOCK_WRITER, waiter, err));
        return mmb_lock_take(&db->locks, MMB_LOCK_EXCLUSIVE, waiter, err);
    }
    const int64_t allowed = waiter->wait.milliseconds;
    const mmb_wait briefly = {
        allowed < GIVE_WAY_MILLISECONDS ? MMB_WAIT_NEVER : GIVE_WAY_MILLISECONDS, NULL, NULL};
    mmb_waiter yielding = mmb_waiter_for(briefly, 0, db->path);
    bool wanted;
    do
        MMB_TRY(mmb_lock_is_held(db->fd, MMB_LOCK_WRITER, db->path, &wanted, err));
    while (wanted && mmb_back_off(&yielding, "a change is waiting", 0, NULL) == MMB_OK);
    return mmb_lock_take(&db->locks, MMB_LOCK_SHARED, waiter, err);
}

static mmb_status open_and_lock(mmb_ring_db *db, bool writable, mmb_wait wait, mmb_error *err)
{
    const char *path = db->path;
    mmb_waiter waiter =
        mmb_waiter_for(wait, writable ? MMB_WAIT_FOREVER : MMB_OFFLINE_WAIT_MILLISECONDS, path);
    for (bool current = false; !current;) {
        mmb_locks_close(&db->locks);
        mmb_close_fd(&db->fd);
        mmb_close_fd(&db->folder);
        MMB_TRY(mmb_open_named(AT_FDCWD, path, path, writable, &db->fd, &db->folder, &db->identity,
                               err));
        mmb_error why;
        const mmb_status status =
            mmb_locks_open(&db->locks, db->fd, db->folder, path, writable, path, &why);
        if (status == MMB_ERR_REPLACED)
            continue;
        if (status != MMB_OK)
            return mmb_pass_error(err, &why);
        MMB_TRY(queue_for_lock(db, writable, &waiter, err));
        MMB_TRY(mmb_names_file(db->folder, path, &db->identity, &current, err));
    }
    /* The length may have changed during the wait. */
    return mmb_file_status(db->fd, path, &db->identity, err);
}

/* The time tells of a copy made over the file, as by cp. It is too coarse for every commit. */
static mmb_status was_written(const mmb_ring_db *db, bool *written, mmb_error *err)
{
    const struct stat *then = &db->identity;
    struct stat now;
    MMB_TRY(mmb_file_status(db->fd, db->path, &now, err));
    *written = now.st_size != then->st_size || now.st_mtim.tv_sec != then->st_mtim.tv_sec ||
               now.st_mtim.tv_nsec != then->st_mtim.tv_nsec;
    return MMB_OK;
}

/* Returns `status`, unless the file was written despite the lock: that voids what was read, and
 * explains any error. */
static mmb_status unless_overwritten(const mmb_ring_db *db, mmb_status status, mmb_error *err)
{
    bool written;
    MMB_TRY(was_written(db, &written, err));
    return written ? mmb_fail_overwritten(db->path, err) : status;
}

static bool is_key(mmb_key key, MDB_val wanted)
{
    return key.size == wanted.mv_size && memcmp(key.data, wanted.mv_data, key.size) == 0;
}

static bool index_entry(void *context, mmb_key key, mmb_extent value)
{
    struct mmb_ring_db_index *index = context;
    uint8_t name[1 + sizeof(uint64_t)];
    if (is_key(key, head_key()))
        index->head = value;
    if (!is_key(key, version_key(index->count + 1, name)))
        return true;

    if (index->count == index->room) {
        index->room = 2 * index->room + 16;
        mmb_extent *grown = realloc(index->records, index->room * sizeof *grown);
        if (!grown)
            return false;
        index->records = grown;
    }
    index->records[index->count++] = value;
    return true;
}

static mmb_status read_value(const mmb_ring_db *db, mmb_extent extent, mmb_key *value,
                             mmb_error *err)
{
    if (extent.size > MOST_RECORD_SIZE)
        return MMB_FAIL(err, MMB_ERR_DAMAGED, "%s: damaged: it has a record of %" PRIu32 " bytes",
                        db->path, extent.size);
    free(db->index->last_read);
    void *bytes = db->index->last_read = malloc(extent.size + 1);
    if (!bytes)
        return MMB_FAIL_MEMORY(err);
    *value = (mmb_key){bytes, extent.size};
    return check(db, mmb_read_at(db->fd, bytes, extent.size, extent.offset), "read", err);
}

static mmb_status read_head(mmb_ring_db *db, mmb_error *err)
{
    const char *path = db->path;
    MMB_TRY(mmb_read_lmdb_pages(db->fd, (uint64_t)db->identity.st_size, index_entry, db->index,
                                &db->summary, path, err));
    if (db->index->head.offset == 0)
        return mmb_other_lmdb_file(path, err);
    if (db->summary.out_of_order)
        return MMB_FAIL(err, MMB_ERR_DAMAGED, "%s: damaged: LMDB's keys are out of order", path);

    mmb_key bytes;
    MMB_TRY(read_value(db, db->index->head, &bytes, err));
    MMB_TRY(mmb_ring_head_decode(bytes, &db->head, path, err));
    const uint64_t records = db->summary.entries - 1;
    if (records != db->head.latest)
        return MMB_FAIL(err, MMB_ERR_DAMAGED,
                        "%s: damaged: it has %" PRIu64 " records for %" PRIu64 " versions", path,
                        records, db->head.latest);
    return MMB_OK;
}

mmb_status mmb_ring_db_open(mmb_ring_db *db, const char *path, bool writable, mmb_wait wait,
                            mmb_error *err)
{
    *db = (mmb_ring_db){.path = strdup(path), .folder = -1, .fd = -1};
    db->index = calloc(1, sizeof *db->index);
    if (!db->path || !db->index)
        return MMB_FAIL_MEMORY(err);
    MMB_TRY(check_library(path, false, err));
    MMB_TRY(open_and_lock(db, writable, wait, err));
    return unless_overwritten(db, read_head(db, err), err);
}

mmb_status mmb_ring_db_get(const mmb_ring_db *db, uint64_t version, mmb_key *record, mmb_error *err)
{
    const struct mmb_ring_db_index *index = db->index;
    if (version == 0 || version > index->count)
        return mmb_version_damaged(version, "is missing", db->path, err);
    return unless_overwritten(db, read_value(db, index->records[version - 1], record, err), err);
}

struct usage {
    uint64_t page_size;
    uint64_t bytes;
};

/* Reads only the two pages at the file's front. These calls fail only on NULL. */
static struct usage usage_of(MDB_env *env)
{
    MDB_envinfo info;
    MDB_stat stat;
    (void)mdb_env_info(env, &info);
    (void)mdb_env_stat(env, &stat);
    return (struct usage){stat.ms_psize, (info.me_last_pgno + 1) * stat.ms_psize};
}

/* Returns one of LMDB's codes. */
static int commit(MDB_env *env, int fd, const mmb_ring_head *head, mmb_key record)
{
    uint8_t encoded[MMB_RING_HEAD_SIZE];
    uint8_t name[1 + sizeof(uint64_t)];
    mmb_ring_head_encode(head, encoded);
    MDB_val keys[] = {head_key(), version_key(head->latest, name)};
    MDB_val values[] = {{sizeof encoded, encoded}, {record.size, (void *)record.data}};
    MDB_txn *txn;
    MDB_dbi table;
    int code = mdb_txn_begin(env, NULL, 0, &txn);
    if (code)
        return code;
    code = mdb_dbi_open(txn, NULL, 0, &table);
    for (size_t i = 0; !code && i < MMB_LENGTH(keys); i++)
        code = mdb_put(txn, table, &keys[i], &values[i], 0);

    /* A commit may count pages that it never writes, so the file is made long enough first. Only
     * then does a short file always mean a truncated one. And LMDB would call a full disk EIO. */
    if (!code) {
        const struct usage usage = usage_of(env);
        const uint64_t room = record.size + SPARE_PAGES * usage.page_size;
        code = mmb_allocate(fd, usage.bytes, usage.bytes + room);
    }
    if (code)
        mdb_txn_abort(txn);
    else
        code = mdb_txn_commit(txn);
    /* The spare pages do no harm if they stay. After a failure, LMDB alone knows what it needs. */
    if (!code)
        (void)mmb_set_length(fd, usage_of(env).bytes);
    return code;
}

static mmb_status check_name(const mmb_ring_db *db, int fd, const char *name, mmb_error *err)
{
    struct stat status;
    bool same;
    MMB_TRY(mmb_file_status(fd, db->path, &status, err));
    MMB_TRY(mmb_names_file(AT_FDCWD, name, &status, &same, err));
    return same ? MMB_OK
                : MMB_FAIL(err, MMB_ERR_REPLACED, "%s: was replaced or moved during the change",
                           db->path);
}

/* LMDB opens only by name. With no /proc that has to be `name`, which must lead to the file that
 * was locked and checked, both before LMDB opens it and after. */
static mmb_status store_next(mmb_ring_db *db, int fd, const char *name, mmb_key record,
                             mmb_error *err)
{
    const mmb_fd_path fd_path = mmb_path_of_fd(fd);
    const bool by_name = !mmb_fd_has_path(fd);
    if (by_name)
        MMB_TRY(check_name(db, fd, name, err));

    MDB_env *env;
    MMB_TRY(check(db, mdb_env_create(&env), "open", err));
    db->head.latest++;

    int theirs;
    int code = mdb_env_set_mapsize(env, (uint64_t)db->identity.st_size + ROOM_TO_GROW);
    if (!code)
        code = mdb_env_open(env, by_name ? name : fd_path.text, MDB_NOSUBDIR | MDB_NOLOCK, 0);
    if (!code)
        code = mdb_env_get_fd(env, &theirs);
    if (!code && TEMP_FAILURE_RETRY(fcntl(theirs, F_SETFD, FD_CLOEXEC)) != 0)
        code = errno;
    mmb_status status = check(db, code, "open", err);
    if (status == MMB_OK && by_name)
        status = check_name(db, fd, name, err);
    if (status == MMB_OK)
        status = check(db, commit(env, fd, &db->head, record), "write", err);
    mdb_env_close(env);
    return status;
}

mmb_status mmb_ring_db_append(mmb_ring_db *db, mmb_key record, mmb_error *err)
{
    /* LMDB would number the next commit 0, and then never look at it. */
    if (db->summary.commit == UINT64_MAX)
        return MMB_FAIL(err, MMB_ERR_DAMAGED, "%s: damaged: LMDB has no commit number left",
                        db->path);
    /* LMDB must see only the pages that were checked. */
    MMB_TRY(unless_overwritten(db, MMB_OK, err));
    return store_next(db, db->fd, db->path, record, err);
}

void mmb_ring_db_release(mmb_ring_db *db)
{
    if (db->index) {
        free(db->index->records);
        free(db->index->last_read);
    }
    free(db->index);
    db->index = NULL;
    mmb_locks_close(&db->locks);
}

mmb_status mmb_ring_db_has_changed(const mmb_ring_db *db, bool *changed, mmb_error *err)
{
    bool current;
    MMB_TRY(mmb_names_file(db->folder, db->path, &db->identity, &current, err));
    MMB_TRY(was_written(db, changed, err));
    *changed |= !current;
    if (*changed)
        return MMB_OK;

    uint64_t number = 0;
    const int error = mmb_read_at(db->fd, &number, sizeof number, db->summary.next_commit_at);
    *changed = error == ENODATA || (!error && number != db->summary.commit - 1);
    return *changed ? MMB_OK : check(db, error, "read", err);
}

void mmb_ring_db_close(mmb_ring_db *db)
{
    mmb_ring_db_release(db);
    mmb_close_fd(&db->fd);
    mmb_close_fd(&db->folder);
    free(db->path);
    *db = (mmb_ring_db){.folder = -1, .fd = -1};
}

static mmb_status fill_draft(mmb_ring_db *db, const mmb_draft *draft, mmb_key record,
                             mmb_error *err)
{
    if (!db->path)
        return MMB_FAIL_MEMORY(err);
    char name[PATH_MAX + sizeof draft->temp_name];
    (void)snprintf(name, sizeof name, "%s/%s", draft->folder_path, draft->temp_name.text);
    MMB_TRY(store_next(db, draft->fd, name, record, err));

    /* A fork or a development build of LMDB can have another format under a 0.9 number. */
    MMB_TRY(mmb_file_status(draft->fd, db->path, &db->identity, err));
    const mmb_status status = mmb_read_lmdb_pages(draft->fd, (uint64_t)db->identity.st_size, NULL,
                                                  NULL, &db->summary, db->path, err);
    return status == MMB_ERR_FOREIGN ? check_library(db->path, true, err) : status;
}

mmb_status mmb_ring_db_create(const char *path, const mmb_ring_params *params, mmb_key record,
                              mmb_error *err)
{
    MMB_TRY(check_library(path, false, err));
    mmb_draft draft;
    mmb_ring_db db = {.path = strdup(path), .folder = -1, .fd = -1, .head.params = *params};
    mmb_status status = mmb_draft_begin(&draft, path, NULL, err);
    if (status == MMB_OK)
        status = fill_draft(&db, &draft, record, err);
    mmb_ring_db_close(&db);
    if (status == MMB_OK)
        status = mmb_draft_publish(&draft, err);
    mmb_draft_end(&draft);
    return status;
}
