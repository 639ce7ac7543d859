/* Building a set offline. The file appears whole or not at all, and until then any old file of
 * that name stays as it was.
 *
 * A file that replaces another takes its access, as by mmb_copy_access. A new one has what the
 * umask and its folder give, less what the files that it is made from deny. A path that stands for
 * an open file, such as /dev/stdout or /proc/self/fd/3, is MMB_ERR_ARGUMENT. */
#ifndef MMBITS_BUILD_H
#define MMBITS_BUILD_H

#include <mmbits/params.h>

typedef struct mmb_builder mmb_builder;

typedef struct mmb_build_options {
    uint32_t struct_size;
    uint32_t flags; /* MMB_BUILD_* */
    /* The most memory to use, in bytes; at least MMB_MIN_MEMORY. Zero: 1 GiB, or less in a small
     * container. See mmb_memory_budget. */
    uint64_t memory;
    /* Where keys go that do not fit in memory. NULL: the folder of the file being built. */
    const char *temp_dir;
    /* The most threads to use. Zero: one for each CPU that the process may run on. */
    uint64_t threads;
    /* For the old file's writers to leave, or another build of it to end. Default: 10 seconds. */
    mmb_wait wait;
    /* For mmb_import_roaring: the path of the file that the stream reads, if there is one. */
    const char *source;
    /* For mmb_build_start: how many times fewer entries the new set may have than the one that it
     * replaces, once that has 1,000; at least 1. Zero: any number. Entries are a filter's estimated
     * keys, a tally's distinct values, or the keys or ranges, however wide, of another set. Only
     * one of addresses is refused though it has no fewer members, and no set that replaces one
     * whose count is unknown or damaged. */
    double max_change;
} mmb_build_options;
#define MMB_BUILD_OPTIONS_INIT MMB_SIZED(mmb_build_options)
#define MMB_MIN_MEMORY ((uint64_t)16 << 20)

/* Without this, it is MMB_ERR_EXISTS to replace a file of another format, kind or key rule, or a
 * non-empty set with an empty one, or to exceed max_change: a failed download must not wipe a
 * blocklist. */
#define MMB_BUILD_FORCE 0x1u

/* Starts a build of `path`, and locks any file there against writers and other builds.
 * On failure, *builder is NULL. */
MMB_API mmb_status mmb_build_start(const char *path, const mmb_params *params,
                                   const mmb_build_options *options, mmb_builder **builder,
                                   mmb_error *err);

/* Says that keys come from the file at `path`, so that a new set is closed to those who may not
 * read that, as by mmb_limit_access. Only one thread at a time may call this. */
MMB_API mmb_status mmb_build_add_source(mmb_builder *builder, const char *path, mmb_error *err);

/* Add keys, in any order. Several threads may call these at once, and the build is then faster.
 * A bitmap also takes keys that name many values: "10.0.0.0/8", "1.2.3.4-1.2.3.9", "-5--1".
 * So does an exact set, and of IPv6 too. An IPv6 block or range never holds an IPv4 address, unless
 * all of it lies within ::ffff:0:0/96.
 *
 * Under MMB_KEYS_DOMAIN, "-NAME" is an exception, which frees the name and those beneath it. The
 * nearest name at or above a key decides, and an exception wins over the same name. "+NAME" is
 * NAME, so that one which starts with a hyphen can be stored.
 *
 * A call stops at the first key that is malformed (MMB_ERR_KEY) or cannot be held (MMB_ERR_RANGE).
 * The err->index keys before it went in, and the build may go on. Any other failure ends the
 * build: mmb_build_finish will fail too. */
MMB_API mmb_status mmb_build_add(mmb_builder *builder, mmb_key key, mmb_error *err);
MMB_API mmb_status mmb_build_add_many(mmb_builder *builder, const mmb_key *keys, size_t count,
                                      mmb_error *err);
MMB_API mmb_status mmb_build_add_ints(mmb_builder *builder, const int64_t *values, size_t count,
                                      mmb_error *err);
/* Needs MMB_TRAIT_TAKES_RANGES, and the key rule int, uint or ip. */
MMB_API mmb_status mmb_build_add_range(mmb_builder *builder, mmb_range range, mmb_error *err);

/* Writes the file, makes it durable and gives it its name. Frees the builder, even on failure.
 * MMB_ERR_FULL means too many keys for the capacity; the message names one that would do. */
MMB_API mmb_status mmb_build_finish(mmb_builder *builder, mmb_error *err);

/* Frees the builder and leaves nothing behind. Accepts NULL. */
MMB_API void mmb_build_cancel(mmb_builder *builder);

/* Writes the plain Bloom filter that a counting filter's keys would build, at a quarter of the
 * size. The counting filter's writers wait meanwhile. An empty one needs no MMB_BUILD_FORCE. */
MMB_API mmb_status mmb_flatten(const char *path, const char *counting_path,
                               const mmb_build_options *options, mmb_error *err);

/* These two are for a program that writes keys to files of its own. */

/* Gives `fd`, a new and private file or folder, the owner, group, mode and POSIX ACLs of `model`.
 * Only root can keep another's ownership. If the group cannot be kept, both the new group and
 * others get only the rights that both had. */
MMB_API mmb_status mmb_copy_access(int fd, const char *model, mmb_error *err);

/* Closes `fd` to its group, and to others, unless all of them may read `source`. A source that is
 * not a regular file with a name changes nothing. */
MMB_API mmb_status mmb_limit_access(int fd, const char *source, mmb_error *err);

#endif
