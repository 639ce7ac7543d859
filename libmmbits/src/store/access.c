/* The kernel judges a user by the first of these that fits: the owner, a user that the ACL names,
 * the file's group and those that the ACL names, and others. The mask caps the middle two, and is
 * what the mode shows as the group's rights. So the same mode can mean more on another file. */
#include "store/access.h"

#include "core/error.h"
#include "core/system.h"

#include <mmbits/build.h>

#include <errno.h>
#include <linux/limits.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#define ACCESS_ACL "system.posix_acl_access"
#define DEFAULT_ACL "system.posix_acl_default"

enum {
    ALL_RIGHTS = ACL_READ | ACL_WRITE | ACL_EXECUTE,
    GROUP_SHIFT = 3,
};

typedef struct posix_acl_xattr_entry acl_entry;

/* Too large for a stack. */
struct access {
    struct stat status;
    size_t count; /* Of entries, which the kernel keeps in order. Zero if there is no ACL. */
    struct {
        struct posix_acl_xattr_header header;
        acl_entry entries[XATTR_SIZE_MAX / sizeof(acl_entry) - 1];
    } acl;
};

/* An open file's name must work with no /proc. But a descriptor that was opened only as a path has
 * no attributes to give, so the name comes first. */
static int read_acl(const char *path, const char *name, struct access *access)
{
    ssize_t size = getxattr(path, name, &access->acl, sizeof access->acl);
    if (size < 0 && errno == ENOENT && mmb_fd_of_path(path) >= 0)
        size = fgetxattr(mmb_fd_of_path(path), name, &access->acl, sizeof access->acl);
    access->count = size < 0 ? 0 : (size_t)size / sizeof(acl_entry);
    return size >= 0 || errno == ENODATA || errno == EOPNOTSUPP ? 0 : errno;
}

static int read_access(const char *path, struct access *access)
{
    const int fd = mmb_fd_of_path(path);
    if ((fd < 0 ? stat(path, &access->status) : fstat(fd, &access->status)) != 0)
        return errno;
    return read_acl(path, ACCESS_ACL, access);
}

static int write_acl(int fd, const char *name, const struct access *access)
{
    if (access->count == 0)
        return fremovexattr(fd, name) == 0 || errno == ENODATA || errno == EOPNOTSUPP ? 0 : errno;
    const size_t size = sizeof access->acl.header + access->count * sizeof(acl_entry);
    return fsetxattr(fd, name, &access->acl, size, 0) != 0 ? errno : 0;
}

/* A file system that has no modes may refuse even the one that it shows. */
static int change_mode(int fd, mode_t from, mode_t to)
{
    return (from ^ to) & ALLPERMS && fchmod(fd, to & ALLPERMS) != 0 ? errno : 0;
}

/* Whether chmod alone could make the ACLs equal. */
static bool have_like_acls(const struct access *a, const struct access *b)
{
    bool alike = a->count == b->count;
    for (size_t i = 0; alike && i < a->count; i++) {
        const acl_entry *entry = &a->acl.entries[i];
        alike = entry->e_tag & (ACL_USER_OBJ | ACL_MASK | ACL_OTHER)
                    ? entry->e_tag == b->acl.entries[i].e_tag
                    : memcmp(entry, &b->acl.entries[i], sizeof *entry) == 0;
    }
    return alike;
}

/* The rights that the group class, or each of its entries with one of these tags, is sure of. */
static mode_t least_rights(const struct access *access, unsigned tags)
{
    mode_t rights = access->status.st_mode >> GROUP_SHIFT & ALL_RIGHTS;
    for (size_t i = 0; i < access->count; i++)
        if (access->acl.entries[i].e_tag & tags)
            rights &= access->acl.entries[i].e_perm;
    return rights;
}

/* Under another group, members of the old one become others, and anyone may be in the new one. */
static void allow_for_another_group(struct access *access)
{
    mode_t *mode = &access->status.st_mode;
    const mode_t others = *mode & least_rights(access, ACL_GROUP_OBJ);
    const mode_t group = others & least_rights(access, ACL_GROUP);
    *mode = (*mode & ~(mode_t)S_IRWXO) | others;
    if (access->count == 0)
        *mode = (*mode & ~(mode_t)S_IRWXG) | group << GROUP_SHIFT;
    for (acl_entry *entry = access->acl.entries; entry < access->acl.entries + access->count;
         entry++)
        if (entry->e_tag & (ACL_GROUP_OBJ | ACL_OTHER))
            entry->e_perm = (uint16_t)(entry->e_tag == ACL_OTHER ? others : group);
}

static int copy(int fd, const char *model, struct access *wanted, struct access *now)
{
    int error = read_access(model, wanted);
    if (error)
        return error;

    /* Only root may give a file away, but others may still keep its group. */
    const struct stat *status = &wanted->status;
    if (fchown(fd, status->st_uid, status->st_gid) != 0 &&
        fchown(fd, (uid_t)-1, status->st_gid) != 0 && errno != EPERM && errno != EINVAL &&
        errno != EOPNOTSUPP && errno != ENOSYS)
        return errno;
    error = read_access(mmb_path_of_fd(fd).text, now);
    if (error)
        return error;
    if (now->status.st_gid != status->st_gid)
        allow_for_another_group(wanted);
    if (!S_ISDIR(status->st_mode))
        wanted->status.st_mode &= ~(mode_t)(S_ISUID | S_ISGID);

    /* The ACL comes first, or the mode would bring to life the entries that the folder gave. */
    if (!have_like_acls(wanted, now))
        error = write_acl(fd, ACCESS_ACL, wanted);
    if (!error)
        error = change_mode(fd, now->status.st_mode, status->st_mode);
    if (error || !S_ISDIR(status->st_mode))
        return error;
    error = read_acl(model, DEFAULT_ACL, wanted);
    return error ? error : write_acl(fd, DEFAULT_ACL, wanted);
}

int mmb_access_copy(int fd, const char *model)
{
    struct access *pair = malloc(2 * sizeof *pair);
    const int error = pair ? copy(fd, model, &pair[0], &pair[1]) : ENOMEM;
    free(pair);
    return error;
}

static mode_t derived_rights(mode_t rights, mmb_derivation derivation)
{
    if (!(rights & ACL_READ))
        return 0;
    return derivation == MMB_IS_A_COPY ? rights : ALL_RIGHTS;
}

/* The mode of a pipe, or of the nameless file behind a here-document, is nobody's choice. */
static bool sets_a_limit(const struct access *source, mmb_derivation derivation)
{
    return S_ISREG(source->status.st_mode) &&
           (derivation == MMB_IS_A_COPY || source->status.st_nlink > 0);
}

static int limit(int fd, const struct access *made, const struct access *source,
                 mmb_derivation derivation)
{
    if (!sets_a_limit(source, derivation))
        return 0;

    mode_t group = source->status.st_mode >> GROUP_SHIFT & ALL_RIGHTS;
    mode_t others = source->status.st_mode & ALL_RIGHTS;
    /* Where the classes hold other people, only what everyone may do is safe. That includes an ACL
     * whose mask will be empty: Linux then passes over it, and takes those it names for others. */
    const mode_t mask = made->status.st_mode >> GROUP_SHIFT & derived_rights(group, derivation);
    if (made->status.st_gid != source->status.st_gid || !have_like_acls(made, source) ||
        (made->count > 0 && mask == 0))
        group = others &= least_rights(source, ACL_USER | ACL_GROUP_OBJ | ACL_GROUP);

    const mode_t allowed = ~(mode_t)(S_IRWXG | S_IRWXO) |
                           derived_rights(group, derivation) << GROUP_SHIFT |
                           derived_rights(others, derivation);
    return change_mode(fd, made->status.st_mode, made->status.st_mode & allowed);
}

int mmb_access_limit(int fd, const char *source, mmb_derivation derivation)
{
    struct access *pair = malloc(2 * sizeof *pair);
    int error = pair ? read_access(mmb_path_of_fd(fd).text, &pair[0]) : ENOMEM;
    if (!error)
        error = read_access(source, &pair[1]);
    if (!error)
        error = limit(fd, &pair[0], &pair[1], derivation);
    free(pair);
    return error;
}

void mmb_audience_join(mmb_audience *audience, mmb_audience source)
{
    if (!audience->is_limited) {
        *audience = source;
    } else if (source.is_limited) {
        audience->group &= source.group;
        audience->others &= source.others;
        if (audience->gid != source.gid)
            audience->group = audience->others &= audience->group;
    }
}

/* An ACL is not kept, so of one only what everyone may do counts. */
int mmb_audience_limit(mmb_audience *audience, const char *source, mmb_derivation derivation)
{
    struct access *access = malloc(sizeof *access);
    const int error = access ? read_access(source, access) : ENOMEM;
    if (!error && sets_a_limit(access, derivation)) {
        mode_t group = least_rights(access, ACL_USER | ACL_GROUP_OBJ | ACL_GROUP);
        mode_t others = access->status.st_mode & ALL_RIGHTS;
        if (access->count > 0)
            group = others &= group;
        mmb_audience_join(audience, (mmb_audience){true, access->status.st_gid,
                                                   derived_rights(group, derivation),
                                                   derived_rights(others, derivation)});
    }
    free(access);
    return error;
}

int mmb_access_limit_to_audience(int fd, mmb_audience audience)
{
    if (!audience.is_limited)
        return 0;
    struct access *pair = malloc(2 * sizeof *pair);
    int error = pair ? read_access(mmb_path_of_fd(fd).text, &pair[0]) : ENOMEM;
    if (!error) {
        pair[1].status =
            (struct stat){.st_mode = S_IFREG | audience.group << GROUP_SHIFT | audience.others,
                          .st_gid = audience.gid};
        pair[1].count = 0;
        error = limit(fd, &pair[0], &pair[1], MMB_IS_A_COPY);
    }
    free(pair);
    return error;
}

mmb_status mmb_copy_access(int fd, const char *model, mmb_error *err)
{
    const int error = mmb_access_copy(fd, model);
    return error ? MMB_FAIL_SYSTEM(err, error, "%s: cannot keep its permissions", model) : MMB_OK;
}

mmb_status mmb_limit_access(int fd, const char *source, mmb_error *err)
{
    const int error = mmb_access_limit(fd, source, MMB_HOLDS_ITS_KEYS);
    return error ? MMB_FAIL_SYSTEM(err, error, "%s: cannot make the output as private", source)
                 : MMB_OK;
}
