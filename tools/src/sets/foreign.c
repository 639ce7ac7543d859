#include "sets/foreign.h"

#include "input/source.h"
#include "output/format.h"
#include "output/message.h"
#include "process/process.h"

#include <errno.h>
#include <inttypes.h>
#include <mmbits/inspect.h>
#include <mmbits/system.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define COPY_SIZE (64 << 10)

/* The first bytes of a file, unpacked. */
struct front {
    char bytes[MMB_FOREIGN_MAGIC_SIZE];
    size_t size;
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

/* Only a regular file is read, since a pipe would lose the bytes. */
static bool is_regular(const char *path)
{
    struct stat file;
    return stat(path, &file) == 0 && S_ISREG(file.st_mode);
}

/* A set's path of "-" is a name like any other. */
static bool open_unpacked(struct source *source, const char *path)
{
    return source_open(source, is_standard_input(path) ? "./-" : path, SOURCE_UNPACKED, 0, -1);
}

static bool read_front(struct source *source, struct front *front)
{
    for (front->size = 0; front->size < sizeof front->bytes;) {
        const ssize_t got =
            source_read(source, front->bytes + front->size, sizeof front->bytes - front->size);
        if (got <= 0)
            return got == 0;
        front->size += (size_t)got;
    }
    return true;
}

/* What to say of the file, or NULL if it is neither another tool's nor a compressed set. */
static const char *describe(const char *path)
{
    struct source source;
    struct front front;

    if (!is_regular(path) || !open_unpacked(&source, path))
        return NULL;
    (void)read_front(&source, &front);
    const bool packed_set = source.unpacker && mmb_has_magic(front.bytes, front.size);
    source_close(&source);
    return packed_set ? "is a compressed mmbits file, which must be decompressed first"
                      : descriptions[mmb_foreign_format_of(front.bytes, front.size)];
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

static mmb_status fail_to_unpack(mmb_error *error, const char *path, int system_error)
{
    char cause[sizeof error->message / 2];
    snprintf(cause, sizeof cause, "cannot unpack it in %s: %s; set TMPDIR to another folder",
             mmb_temp_dir(), strerror(system_error));
    return fail(error, path, cause);
}

/* Some file systems, such as ramfs, give no size. */
static bool has_room(int fd, uint64_t size)
{
    struct statvfs disk;
    return fstatvfs(fd, &disk) != 0 || disk.f_blocks == 0 || size <= disk.f_bfree * disk.f_frsize;
}

/* A few bytes may unpack to very many, so no more are written than the header declares. What is
 * attached to a DCSO filter is read, for the compressor's checksum, but is left as a hole. */
static mmb_status copy_filter(struct source *source, const char *path, const struct front *front,
                              int fd, mmb_error *error)
{
    const bool is_guava = mmb_foreign_format_of(front->bytes, front->size) == MMB_GUAVA;
    const uint64_t declared = mmb_foreign_declared_size(front->bytes, front->size);
    char cause[sizeof error->message / 2];
    char buffer[COPY_SIZE];
    uint64_t size = 0;

    if (!has_room(fd, declared)) {
        snprintf(cause, sizeof cause,
                 "its header declares %s, for which %s has no room; "
                 "if that size is right, set TMPDIR to another folder",
                 format_size((double)declared).text, mmb_temp_dir());
        return fail(error, path, cause);
    }

    memcpy(buffer, front->bytes, front->size);
    for (ssize_t got = (ssize_t)front->size; got;
         got = source_read(source, buffer, sizeof buffer)) {
        if (got < 0)
            return fail(error, path, source->failure);
        if (is_guava && size + (uint64_t)got > declared) {
            snprintf(cause, sizeof cause,
                     "overlong Guava filter: it unpacks to more than its %" PRIu64 " bytes",
                     declared);
            return fail(error, path, cause);
        }
        if (size < declared && !write_all(fd, buffer, MIN((uint64_t)got, declared - size)))
            return fail_to_unpack(error, path, errno);
        size += (uint64_t)got;
    }
    return ftruncate(fd, (off_t)size) == 0 ? MMB_OK : fail_to_unpack(error, path, errno);
}

/* The header and the bits come from one opening, since the path may name a larger filter by the
 * next. If the source is no filter, this is MMB_ERR_FOREIGN and leaves `error` alone. */
static mmb_status open_copy(struct source *source, const mmb_foreign_options *options,
                            mmb_foreign **filter, mmb_error *error)
{
    const char *path = options->name;
    struct front front;

    if (!read_front(source, &front))
        return fail(error, path, source->failure);
    const mmb_foreign_format format = mmb_foreign_format_of(front.bytes, front.size);
    if (format != MMB_DCSO && format != MMB_GUAVA)
        return MMB_ERR_FOREIGN;

    int fd;
    if (mmb_temp_file(NULL, &fd, error) != MMB_OK)
        return fail_to_unpack(error, path, error->system_error);
    char copy[32];
    snprintf(copy, sizeof copy, "/proc/self/fd/%d", fd);
    mmb_status status = copy_filter(source, path, &front, fd, error);
    if (status == MMB_OK)
        status = mmb_foreign_open(copy, options, filter, error);
    close(fd);
    return status;
}

mmb_status open_foreign(const char *path, mmb_key_rule keys, mmb_foreign **filter, mmb_error *error)
{
    mmb_foreign_options options = MMB_FOREIGN_OPTIONS_INIT;
    struct source source;

    options.keys = keys;
    options.name = path;
    mmb_status status = mmb_foreign_open(path, &options, filter, error);
    if (status != MMB_ERR_FOREIGN || !is_regular(path))
        return status;
    if (!open_unpacked(&source, path))
        return fail(error, path, source.failure);
    status = open_copy(&source, &options, filter, error);
    source_close(&source);
    return status;
}
