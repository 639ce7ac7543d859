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

struct description describe_read_only(const mmb_traits *traits)
{
    struct description description;
    snprintf(description.text, sizeof description.text,
             "is a %s, which is read-only: 'has', 'filter' and 'info' can use it", traits->noun);
    return description;
}

/* What to say of the file: nothing if it is neither another tool's nor a compressed set. */
static struct description describe(const char *path)
{
    struct source source;
    struct front front;

    if (!is_regular(path) || !open_unpacked(&source, path))
        return (struct description){""};
    (void)read_front(&source, &front);
    const bool packed_set = source.unpacker && mmb_has_magic(front.bytes, front.size);
    const mmb_foreign_format format = mmb_foreign_format_of(front.bytes, front.size);
    source_close(&source);
    if (packed_set)
        return (struct description){
            "is a compressed mmbits file, which must be decompressed first"};
    if (format == MMB_ROARING)
        return (struct description){
            "is a Roaring bitmap, which must be imported with 'mmbits import'"};
    if (format == MMB_ROARING64)
        return (struct description){
            "is a 64-bit Roaring bitmap, which must be imported with 'mmbits import --exact'"};
    return format ? describe_read_only(mmb_foreign_traits(format)) : (struct description){""};
}

bool check_not_foreign(const char *path)
{
    const struct description description = describe(path);
    return !*description.text || complain("%s: %s", path, description.text);
}

bool check_replaces_no_foreign(const char *path)
{
    const struct description description = describe(path);
    return !*description.text || complain("%s: %s; it was not replaced; --force replaces it anyway",
                                          path, description.text);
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
    bool allows_attached_data;
    const uint64_t declared =
        mmb_foreign_declared_size(front->bytes, front->size, &allows_attached_data);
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
        if (!allows_attached_data && size + (uint64_t)got > declared) {
            snprintf(cause, sizeof cause,
                     "overlong %s: it unpacks to more than its %" PRIu64 " bytes",
                     mmb_foreign_traits(mmb_foreign_format_of(front->bytes, front->size))->noun,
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
    if (!mmb_foreign_traits(mmb_foreign_format_of(front.bytes, front.size)))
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

mmb_status open_foreign(const char *path, mmb_key_rule keys, mmb_set **set, mmb_error *error)
{
    const mmb_foreign_options options = {.struct_size = sizeof options, .keys = keys, .name = path};
    mmb_foreign *filter;
    struct source source;

    mmb_status status = mmb_foreign_open(path, &options, &filter, error);
    if (status == MMB_ERR_FOREIGN && is_regular(path)) {
        if (!open_unpacked(&source, path))
            return fail(error, path, source.failure);
        status = open_copy(&source, &options, &filter, error);
        source_close(&source);
    }
    *set = mmb_foreign_as_set(filter);
    return status;
}
