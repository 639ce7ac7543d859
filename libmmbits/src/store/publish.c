#include "store/publish.h"

#include "core/error.h"
#include "store/file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST_LINKS = 40,
};

/* Not realpath, which fails on a link to a file that is yet to be built. */
static int follow_links(const char *path, char followed[PATH_MAX])
{
    if (snprintf(followed, PATH_MAX, "%s", path) >= PATH_MAX)
        return ENAMETOOLONG;
    for (int links = 0; links < MOST_LINKS; links++) {
        char target[PATH_MAX];
        const ssize_t size = readlink(followed, target, sizeof target);
        if (size < 0)
            return errno == EINVAL || errno == ENOENT ? 0 : errno;

        const char *slash = strrchr(followed, '/');
        const size_t kept = slash && target[0] != '/' ? (size_t)(slash + 1 - followed) : 0;
        if (kept + (size_t)size >= PATH_MAX)
            return ENAMETOOLONG;
        memcpy(followed + kept, target, (size_t)size);
        followed[kept + (size_t)size] = '\0';
    }
    return ELOOP;
}

static mmb_status open_folder(mmb_draft *draft, mmb_error *err)
{
    char followed[PATH_MAX];
    int error = follow_links(draft->path, followed);
    if (error)
        return MMB_FAIL_SYSTEM(err, error, "%s", draft->path);

    const char *slash = strrchr(followed, '/');
    draft->name = strdup(slash ? slash + 1 : followed);
    draft->folder_path =
        slash ? strndup(followed, slash == followed ? 1 : (size_t)(slash - followed)) : strdup(".");
    if (!draft->name || !draft->folder_path)
        return MMB_FAIL_MEMORY(err);
    if (draft->name[0] == '\0')
        return MMB_FAIL(err, MMB_ERR_ARGUMENT, "'%s' is not a file name", draft->path);

    error = mmb_open_at(AT_FDCWD, draft->folder_path, O_RDONLY | O_DIRECTORY, 0, &draft->folder);
    if (error)
        return MMB_FAIL_SYSTEM(err, error, "%s: cannot open the folder %s", draft->path,
                               draft->folder_path);
    return MMB_OK;
}

static void forget_target(mmb_draft *draft)
{
    mmb_locks_close(&draft->old_locks);
    mmb_close_fd(&draft->old_fd);
    mmb_close_fd(&draft->folder);
    free(draft->name);
    free(draft->folder_path);
    draft->name = draft->folder_path = NULL;
}

static mmb_status open_old_file(mmb_draft *draft, mmb_error *err)
{
    const int error =
        mmb_open_at(draft->folder, draft->name, O_RDONLY | O_NONBLOCK, 0, &draft->old_fd);
    if (error == ENOENT)
        return MMB_OK;
    if (error || fstat(draft->old_fd, &draft->old_status) != 0)
        return MMB_FAIL_SYSTEM(err, error ? error : errno, "%s", draft->path);
    if (!S_ISREG(draft->old_status.st_mode))
        return MMB_FAIL(err, MMB_ERR_ARGUMENT, "%s: is %s, and a set needs a regular file",
                        draft->path,
                        S_ISDIR(draft->old_status.st_mode) ? "a folder" : "a pipe or device");
    return MMB_OK;
}

static mmb_status lock_old_file(mmb_draft *draft, mmb_waiter *waiter, mmb_error *err)
{
    mmb_locks *locks = &draft->old_locks;
    MMB_TRY(mmb_locks_open(locks, draft->old_fd, false, draft->path, err));
    MMB_TRY(mmb_lock_take(locks, MMB_LOCK_REPLACE, waiter, err));
    for (;;) {
        bool has_writers;
        MMB_TRY(mmb_lock_take(locks, MMB_LOCK_SHARED, waiter, err));
        MMB_TRY(mmb_lock_is_held(locks->fd, MMB_LOCK_WRITER, draft->path, &has_writers, err));
        if (!has_writers)
            return MMB_OK;
        /* They need the exclusive lock to leave. */
        pid_t writer;
        MMB_TRY(mmb_lock_drop(locks, MMB_LOCK_SHARED, err));
        MMB_TRY(mmb_lock_holder(locks->fd, MMB_LOCK_WRITER, draft->path, &writer, err));
        MMB_TRY(mmb_back_off(waiter, "it has live writers, whose keys would be lost", writer, err));
    }
}

static mmb_status claim_target(mmb_draft *draft, bool may_replace, mmb_waiter *waiter,
                               mmb_error *err)
{
    for (;; forget_target(draft)) {
        MMB_TRY(open_folder(draft, err));
        if (!may_replace && fstatat(draft->folder, draft->name, &draft->old_status, 0) == 0)
            return MMB_FAIL(err, MMB_ERR_EXISTS, "%s: already exists", draft->path);
        if (may_replace)
            MMB_TRY(open_old_file(draft, err));
        if (draft->old_fd < 0)
            return MMB_OK;

        /* Whoever had the lock before us may have replaced the file. */
        bool current;
        MMB_TRY(lock_old_file(draft, waiter, err));
        MMB_TRY(mmb_names_file(draft->folder, draft->name, &draft->old_status, &current, err));
        if (current)
            return MMB_OK;
    }
}

mmb_status mmb_draft_begin(mmb_draft *draft, const char *path, const mmb_wait *wait, mmb_error *err)
{
    *draft = (mmb_draft){.path = strdup(path), .folder = -1, .fd = -1, .old_fd = -1};
    if (!draft->path)
        return MMB_FAIL_MEMORY(err);
    mmb_waiter waiter =
        mmb_waiter_for(wait ? *wait : (mmb_wait){0}, MMB_OFFLINE_WAIT_MILLISECONDS, draft->path);
    MMB_TRY(claim_target(draft, wait != NULL, &waiter, err));

    /* A replacement stays private until it has the old file's owner and mode. */
    const mode_t mode = draft->old_fd < 0 ? 0666 : 0600;
    const int error = mmb_create_temporary(draft->folder, mode, &draft->fd, &draft->temp_name);
    if (error)
        return MMB_FAIL_SYSTEM(err, error, "%s: cannot make a file in %s", path,
                               draft->folder_path);

    /* Until the name is durable, no writer may acknowledge a key that lives under it. */
    MMB_TRY(mmb_locks_open(&draft->locks, draft->fd, false, draft->path, err));
    return mmb_lock_take(&draft->locks, MMB_LOCK_SHARED, &waiter, err);
}

static int inherit_access(const mmb_draft *draft)
{
    struct stat old;
    if (fstat(draft->old_fd, &old) != 0)
        return errno;
    /* Only root may give a file away, but others may still keep its group. */
    if (fchown(draft->fd, old.st_uid, old.st_gid) != 0 &&
        fchown(draft->fd, (uid_t)-1, old.st_gid) != 0 && errno != EPERM && errno != EINVAL)
        return errno;
    return fchmod(draft->fd, old.st_mode & ALLPERMS) != 0 ? errno : 0;
}

static int link_draft(const mmb_draft *draft, const char *name)
{
    const mmb_fd_path source = mmb_path_of_fd(draft->fd);
    return linkat(AT_FDCWD, source.text, draft->folder, name, AT_SYMLINK_FOLLOW) != 0 ? errno : 0;
}

/* A link cannot replace a file, so the draft passes through a name of its own. That comes from the
 * old file's inode: the lock on it makes the name ours, and if a kill leaves the name behind, the
 * next replacer clears it. */
static int name_for_rename(mmb_draft *draft)
{
    mmb_temp_name name;
    (void)snprintf(name.text, sizeof name.text, ".mmbits-%" PRIu64 ".new",
                   (uint64_t)draft->old_status.st_ino);
    (void)unlinkat(draft->folder, name.text, 0);
    const int error = link_draft(draft, name.text);
    if (!error)
        draft->temp_name = name;
    return error;
}

static int take_name(mmb_draft *draft, bool replace)
{
    if (draft->temp_name.text[0] == '\0') {
        const int error = replace ? name_for_rename(draft) : link_draft(draft, draft->name);
        if (error || !replace)
            return error;
    }
    if (renameat2(draft->folder, draft->temp_name.text, draft->folder, draft->name,
                  replace ? 0 : RENAME_NOREPLACE) != 0)
        return errno;
    draft->temp_name.text[0] = '\0';
    return 0;
}

mmb_status mmb_draft_publish(mmb_draft *draft, mmb_error *err)
{
    if (!draft->locks.open)
        return MMB_FAIL(err, MMB_ERR_ARGUMENT, "%s: a forked child cannot finish its parent's file",
                        draft->path);

    /* Sync before naming, or a crash could publish a half-written file. */
    int error = draft->old_fd >= 0 ? inherit_access(draft) : 0;
    if (!error)
        error = mmb_sync_fd(draft->fd);
    if (error)
        return MMB_FAIL_SYSTEM(err, error, "%s: cannot write", draft->path);

    /* Only the file that we locked may be replaced: another could have writers. */
    bool replace = false;
    if (draft->old_fd >= 0)
        MMB_TRY(mmb_names_file(draft->folder, draft->name, &draft->old_status, &replace, err));
    error = take_name(draft, replace);
    if (error == EEXIST)
        return MMB_FAIL(err, MMB_ERR_EXISTS,
                        "%s: another process put a file there meanwhile, which was kept",
                        draft->path);
    if (error)
        return MMB_FAIL_SYSTEM(err, error, "%s: cannot put the file in place", draft->path);

    error = mmb_sync_fd(draft->folder);
    if (error)
        return MMB_FAIL_SYSTEM(err, error, "%s: in place, but its folder cannot be synced",
                               draft->path);
    return MMB_OK;
}

void mmb_draft_end(mmb_draft *draft)
{
    if (draft->temp_name.text[0] != '\0')
        (void)unlinkat(draft->folder, draft->temp_name.text, 0);
    mmb_locks_close(&draft->locks);
    mmb_close_fd(&draft->fd);
    forget_target(draft);
    free(draft->path);
    draft->path = NULL;
}
