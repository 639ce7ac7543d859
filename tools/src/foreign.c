#include "foreign.h"

#include "format.h"
#include "input/source.h"
#include "message.h"
#include "process.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <mmbits/inspect.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define COPY_SIZE (64 << 10)

struct identity {
    mmb_foreign_format format;
    uint64_t declared_size;
    bool packed_set;
};

static const char *const descriptions[] = {
    [MMB_ROARING] = "is a Roaring bitmap, which must be imported with 'mmbits import'",
    [MMB_DCSO] = "is a DCSO filter, which is read-only: 'has', 'filter' and 'info' can use it",
    [MMB_GUAVA] = "is a Guava filter, which is read-only: 'has', 'filter' and 'info' can use it",
};

static mmb_status fail(mmb_error *error, const char *path, const char *cause)
{
    *error = (mmb_error){.status = MMB_ERR_SYSTEM};
    snprintf(error->message, sizeof error->message, "%s: %s", path, cause);
    return error->status;
}

/* A set's path of "-" is a name like any other. */
static mmb_status open_unpacked(struct source *source, const char *path, mmb_error *error)
{
    return source_open(source, is_standard_input(path) ? "./-" : path, SOURCE_UNPACKED, 0, -1)
               ? MMB_OK
               : fail(error, path, source->failure);
}

/* Only a regular file is read, since a pipe would lose the bytes. */
static mmb_status identify(const char *path, struct identity *identity, mmb_error *error)
{
    struct stat file;
    struct source source;
    char front[MMB_FOREIGN_MAGIC_SIZE];
    size_t size = 0;

    *identity = (struct identity){.format = MMB_UNKNOWN_FORMAT};
    if (stat(path, &file) != 0 || !S_ISREG(file.st_mode))
        return MMB_OK;
    if (open_unpacked(&source, path, error) != MMB_OK)
        return error->status;
    ssize_t got;
    while ((got = source_read(&source, front + size, sizeof front - size)) > 0) {
        size += (size_t)got;
        if (size == sizeof front)
            break;
    }
    identity->format = mmb_foreign_format_of(front, size);
    identity->declared_size = mmb_foreign_declared_size(front, size);
    identity->packed_set = source.unpacker && mmb_has_magic(front, size);
    mmb_status status = got < 0 ? fail(error, path, source.failure) : MMB_OK;
    source_close(&source);
    return status;
}

/* What to say of the file, or NULL if it is neither another tool's nor a compressed set. */
static const char *describe(const char *path)
{
    struct identity identity;
    mmb_error ignored;

    (void)identify(path, &identity, &ignored);
    return identity.packed_set ? "is a compressed mmbits file, which must be decompressed first"
                               : descriptions[identity.format];
}

bool check_not_foreign(const char *path)
{
    const char *description = describe(path);
    return !description || complain("%s: %s", path, description);
}

bool check_replaces_no_foreign(const char *path)
{
    const char *description = describe(path);
    return !description ||
           complain("%s: %s; it was not replaced; --force replaces it anyway", path, description);
}

static const char *temp_folder(void)
{
    const char *named = secure_getenv("TMPDIR");
    return named && *named ? named : "/var/tmp";
}

static mmb_status fail_to_unpack(mmb_error *error, const char *path)
{
    char cause[sizeof error->message / 2];
    snprintf(cause, sizeof cause, "cannot unpack it in %s: %s; set TMPDIR to another folder",
             temp_folder(), strerror(errno));
    return fail(error, path, cause);
}

/* Not O_TMPFILE, which some file systems lack. */
static int make_unnamed_file(void)
{
    char name[PATH_MAX];
    snprintf(name, sizeof name, "%s/mmbits-XXXXXX", temp_folder());
    int fd = mkostemp(name, O_CLOEXEC);
    if (fd >= 0)
        unlink(name);
    return fd;
}

/* Some file systems, such as ramfs, give no size. */
static bool has_room(int fd, uint64_t size)
{
    struct statvfs disk;
    return fstatvfs(fd, &disk) != 0 || disk.f_blocks == 0 || size <= disk.f_bfree * disk.f_frsize;
}

/* A few bytes may unpack to very many, so no more are written than the header declares. What is
 * attached to a DCSO filter is read, for the compressor's checksum, but is left as a hole. */
static mmb_status copy_filter(struct source *source, const char *path,
                              const struct identity *identity, int fd, mmb_error *error)
{
    const uint64_t declared = identity->declared_size;
    char buffer[COPY_SIZE];
    uint64_t size = 0;

    for (ssize_t got; (got = source_read(source, buffer, sizeof buffer)); size += (uint64_t)got) {
        if (got < 0)
            return fail(error, path, source->failure);
        if (identity->format == MMB_GUAVA && size + (uint64_t)got > declared) {
            char cause[128];
            snprintf(cause, sizeof cause,
                     "overlong Guava filter: it unpacks to more than its %" PRIu64 " bytes",
                     declared);
            return fail(error, path, cause);
        }
        if (size < declared && !write_all(fd, buffer, MIN((uint64_t)got, declared - size)))
            return fail_to_unpack(error, path);
    }
    return ftruncate(fd, (off_t)size) == 0 ? MMB_OK : fail_to_unpack(error, path);
}

static mmb_status unpack(const char *path, const struct identity *identity, int fd,
                         mmb_error *error)
{
    struct source source;

    if (!has_room(fd, identity->declared_size)) {
        char cause[sizeof error->message / 2];
        snprintf(cause, sizeof cause,
                 "its header declares %s, for which %s has no room; "
                 "if that size is right, set TMPDIR to another folder",
                 format_size((double)identity->declared_size).text, temp_folder());
        return fail(error, path, cause);
    }
    mmb_status status = open_unpacked(&source, path, error);
    if (status != MMB_OK)
        return status;
    status = copy_filter(&source, path, identity, fd, error);
    source_close(&source);
    return status;
}

mmb_status open_foreign(const char *path, mmb_key_rule keys, mmb_foreign **filter, mmb_error *error)
{
    mmb_foreign_options options = MMB_FOREIGN_OPTIONS_INIT;
    options.keys = keys;
    options.name = path;

    mmb_status status = mmb_foreign_open(path, &options, filter, error);
    if (status != MMB_ERR_FOREIGN)
        return status;
    struct identity identity;
    if (identify(path, &identity, error) != MMB_OK)
        return error->status;
    if (identity.format != MMB_DCSO && identity.format != MMB_GUAVA)
        return status;

    int fd = make_unnamed_file();
    if (fd < 0)
        return fail_to_unpack(error, path);
    char copy[32];
    snprintf(copy, sizeof copy, "/proc/self/fd/%d", fd);
    status = unpack(path, &identity, fd, error);
    if (status == MMB_OK)
        status = mmb_foreign_open(copy, &options, filter, error);
    close(fd);
    return status;
}
