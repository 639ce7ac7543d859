#include "store/publish.h"

#include "core/error.h"
#include "core/filesystem.h"
#include "store/file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

/* A link in /proc leads to an open file, which need have no name: its text only describes that. */
static mmb_status refuse_magic_link(const char *link, const char *path, mmb_error *err)
{
    int fd;
    struct statfs system;
    int error = mmb_open_at(AT_FDCWD, link, O_PATH | O_NOFOLLOW, 0, &fd);
    if (!error && fstatfs(fd, &system) != 0)
        error = errno;
    mmb_close_fd(&fd);
    if (error)
        return MMB_FAIL_SYSTEM(err, error, "%s", path);
    if (system.f_type == PROC_SUPER_MAGIC)
        return MMB_FAIL(err, MMB_ERR_ARGUMENT,
                        "%s: stands for an open file, and a new file needs a name in a folder",
                        path);
    return MMB_OK;
}

/* Not realpath, which fails on a link to a file that is yet to be built. */
static mmb_status follow_links(const char *path, char followed[PATH_MAX], mmb_error *err)
{
    if (snprintf(followed, PATH_MAX, "%s", path) >= PATH_MAX)
        return MMB_FAIL_SYSTEM(err, ENAMETOOLONG, "%s", path);
    for (int links = 0; links < MMB_MOST_LINKS; links++) {
        char link[PATH_MAX];
        bool was_link;
        memcpy(link, followed, strlen(followed) + 1);
        const int error = mmb_follow_link(AT_FDCWD, followed, &was_link);
        if (error || !was_link)
            return error ? MMB_FAIL_SYSTEM(err, error, "%s", path) : MMB_OK;
        MMB_TRY(refuse_magic_link(link, path, err));
    }
    return MMB_FAIL_SYSTEM(err, ELOOP, "%s", path);
}

static mmb_status open_folder(mmb_draft *draft, mmb_error *err)
{
    char followed[PATH_MAX];
    MMB_TRY(follow_links(draft->path, followed, err));

    const char *slash = strrchr(followed, '/');
    draft->name = strdup(slash ? slash + 1 : followed);
    draft->folder_path =
        slash ? strndup(followed, slash == followed ? 1 : (size_t)(slash - followed)) : strdup(".");
    if (!draft->name || !draft->folder_path)
        return MMB_FAIL_MEMORY(err);
    if (draft->name[0] == '\0')
        return MMB_FAIL(err, MMB_ERR_ARGUMENT, "'%s' is not a file name", draft->path);

    const int error =
        mmb_open_at(AT_FDCWD, draft->folder_path, O_RDONLY | O_DIRECTORY, 0, &draft->folder);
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

static mmb_status lock_old_file(mmb_draft *draft, mmb_waiter *waiter, mmb_error *err)
{
    mmb_locks *locks = &draft->old_locks;
    MMB_TRY(
        mmb_locks_open(locks, draft->old_fd, draft->folder, draft->name, false, draft->path, err));
    MMB_TRY(mmb_lock_take(locks, MMB_LOCK_REPLACE, waiter, err));
    return mmb_lock_out_writers(locks, waiter, err);
}

/* An empty file may be the placeholder of rename_over_placeholder, and about to become a set. */
static mmb_status outwait_placeholder(const mmb_draft *draft, mmb_waiter *waiter, mmb_error *err)
{
    struct stat status;
    while (fstatat(draft->folder, draft->name, &status, 0) == 0 && S_ISREG(status.st_mode) &&
           status.st_size == 0) {
        pid_t maker;
        if (mmb_lock_holder(draft->folder, MMB_LOCK_SHARED, draft->path, &maker, NULL) != MMB_OK ||
            maker <= 0)
            break;
        MMB_TRY(mmb_back_off(waiter, "another process is making it", maker, err));
    }
    return MMB_OK;
}

static mmb_status claim_target(mmb_draft *draft, bool may_replace, mmb_waiter *waiter,
                               mmb_error *err)
{
    for (;; forget_target(draft)) {
        MMB_TRY(open_folder(draft, err));
        struct stat *old = &draft->old_status;
        if (!may_replace) {
            if (fstatat(draft->folder, draft->name, old, 0) != 0)
                return MMB_OK;
            MMB_TRY(outwait_placeholder(draft, waiter, err));
            return MMB_FAIL(err, MMB_ERR_EXISTS, "%s: already exists", draft->path);
        }

        const int error =
            mmb_open_at(draft->folder, draft->name, O_RDONLY | O_NONBLOCK, 0, &draft->old_fd);
        if (error == ENOENT)
            return MMB_OK;
        if (error || fstat(draft->old_fd, old) != 0)
            return MMB_FAIL_SYSTEM(err, error ? error : errno, "%s", draft->path);
        if (!S_ISREG(old->st_mode))
            return MMB_FAIL(err, MMB_ERR_ARGUMENT, "%s: is %s, and a set needs a regular file",
                            draft->path, S_ISDIR(old->st_mode) ? "a folder" : "a pipe or device");

        /* Whoever had the lock before us may have replaced the file. */
        bool current;
        if (old->st_size == 0)
            MMB_TRY(outwait_placeholder(draft, waiter, err));
        MMB_TRY(lock_old_file(draft, waiter, err));
        MMB_TRY(mmb_names_file(draft->folder, draft->name, old, &current, err));
        if (current)
            return MMB_OK;
    }
}

mmb_status mmb_draft_begin(mmb_draft *draft, const char *path, const mmb_wait *wait, mmb_error *err)
{
    *draft =
        (mmb_draft){.path = strdup(path), .folder = -1, .fd = -1, .old_fd = -1, .model_fd = -1};
    if (!draft->path)
        return MMB_FAIL_MEMORY(err);
    mmb_waiter waiter =
        mmb_waiter_for(wait ? *wait : (mmb_wait){0}, MMB_OFFLINE_WAIT_MILLISECONDS, draft->path);
    MMB_TRY(claim_target(draft, wait != NULL, &waiter, err));

    /* The draft is private until it is published: whoever had opened it could go on reading. */
    int error = draft->old_fd < 0 ? mmb_create_unnamed(draft->folder, 0666, &draft->model_fd) : 0;
    if (!error)
        error = mmb_create_temporary(draft->folder, 0600, &draft->fd, &draft->temp_name);
    if (error)
        return MMB_FAIL_SYSTEM(err, error, "%s: cannot make a file in %s", path,
                               draft->folder_path);

    /* Until the name is durable, no writer may acknowledge a key that lives under it. */
    MMB_TRY(mmb_locks_open(&draft->locks, draft->fd, draft->folder, draft->temp_name.text, false,
                           draft->path, err));
    return mmb_lock_take(&draft->locks, MMB_LOCK_SHARED, &waiter, err);
}

static int link_draft(const mmb_draft *draft, const char *name)
{
    const mmb_fd_path source = mmb_path_of_fd(draft->fd);
    return linkat(AT_FDCWD, source.text, draft->folder, name, AT_SYMLINK_FOLLOW) != 0 ? errno : 0;
}

/* For a file system that has neither RENAME_NOREPLACE nor links. O_EXCL wins the name, and the lock
 * on the folder tells others to wait for what will replace the empty file. */
static int rename_over_placeholder(const mmb_draft *draft)
{
    mmb_locks locks = {0};
    bool announced;
    if (mmb_locks_open(&locks, draft->folder, draft->folder, ".", false, draft->path, NULL) ==
        MMB_OK)
        (void)mmb_lock_try(&locks, MMB_LOCK_SHARED, &announced, NULL);

    int placeholder;
    int error =
        mmb_open_at(draft->folder, draft->name, O_CREAT | O_EXCL | O_WRONLY, 0600, &placeholder);
    mmb_close_fd(&placeholder);
    if (!error &&
        renameat2(draft->folder, draft->temp_name.text, draft->folder, draft->name, 0) != 0) {
        error = errno;
        (void)unlinkat(draft->folder, draft->name, 0);
    }
    mmb_locks_close(&locks);
    return error;
}

/* NFS can make a link, lose the reply, and then refuse the repeated request. */
static bool is_linked(const mmb_draft *draft)
{
    struct stat status;
    bool same;
    return fstat(draft->fd, &status) == 0 &&
           mmb_names_file(draft->folder, draft->name, &status, &same, NULL) == MMB_OK && same;
}

/* A link never replaces a file either. The draft's own name stays until it is closed, or FUSE and
 * NFS would only hide it. */
static int link_named_draft(const mmb_draft *draft)
{
    if (linkat(draft->folder, draft->temp_name.text, draft->folder, draft->name, 0) == 0)
        return 0;
    const int error = errno;
    return error == EEXIST && is_linked(draft) ? 0 : error;
}

static int take_name(mmb_draft *draft, bool replace)
{
    if (draft->temp_name.text[0] == '\0') {
        if (!replace)
            return link_draft(draft, draft->name);

        /* A link cannot replace a file, so the draft passes through a name of its own. That comes
         * from the old file's inode: the lock on it makes the name ours, and if a kill leaves the
         * name behind, the next replacer clears it. */
        mmb_temp_name name;
        (void)snprintf(name.text, sizeof name.text, ".mmbits-%" PRIu64 ".new",
                       (uint64_t)draft->old_status.st_ino);
        (void)unlinkat(draft->folder, name.text, 0);
        const int error = link_draft(draft, name.text);
        if (error)
            return error;
        draft->temp_name = name;
    }
    int error = 0;
    if (renameat2(draft->folder, draft->temp_name.text, draft->folder, draft->name,
                  replace ? 0 : RENAME_NOREPLACE) != 0)
        error = errno;
    if (!replace && mmb_is_unsupported(error)) {
        error = link_named_draft(draft);
        if (error != EPERM && error != EMLINK && !mmb_is_unsupported(error))
            return error;
        error = rename_over_placeholder(draft);
    }
    if (!error)
        draft->temp_name.text[0] = '\0';
    return error;
}

mmb_status mmb_draft_publish(mmb_draft *draft, mmb_error *err)
{
    if (!draft->locks.open)
        return MMB_FAIL(err, MMB_ERR_ARGUMENT, "%s: a forked child cannot finish its parent's file",
                        draft->path);

    const int model = draft->old_fd < 0 ? draft->model_fd : draft->old_fd;
    int error = mmb_access_copy(draft->fd, mmb_path_of_fd(model).text);
    if (error)
        return MMB_FAIL_SYSTEM(err, error, "%s: cannot give the new file its permissions",
                               draft->path);

    /* Sync before naming, or a crash could publish a half-written file. */
    error = mmb_sync_fd(draft->fd);
    if (error)
        return MMB_FAIL_SYSTEM(err, error, "%s: cannot write", draft->path);

    /* Only the file that we locked may be replaced: another could have writers. */
    bool replace = false;
    if (draft->old_fd >= 0)
        MMB_TRY(mmb_names_file(draft->folder, draft->name, &draft->old_status, &replace, err));
    error = take_name(draft, replace);
    if (error == EEXIST) {
        mmb_waiter waiter =
            mmb_waiter_for((mmb_wait){0}, MMB_OFFLINE_WAIT_MILLISECONDS, draft->path);
        MMB_TRY(outwait_placeholder(draft, &waiter, err));
        return MMB_FAIL(err, MMB_ERR_EXISTS,
                        "%s: another process put a file there meanwhile, which was kept",
                        draft->path);
    }
    if (error)
        return MMB_FAIL_SYSTEM(err, error, "%s: cannot put the file in place", draft->path);

    error = mmb_sync_folder_fd(draft->folder);
    if (error)
        return MMB_FAIL_SYSTEM(err, error, "%s: in place, but its folder cannot be synced",
                               draft->path);
    return MMB_OK;
}

void mmb_draft_end(mmb_draft *draft)
{
    mmb_locks_close(&draft->locks);
    mmb_close_fd(&draft->fd);
    if (draft->temp_name.text[0] != '\0')
        (void)unlinkat(draft->folder, draft->temp_name.text, 0);
    mmb_close_fd(&draft->model_fd);
    forget_target(draft);
    free(draft->path);
    draft->path = NULL;
}
