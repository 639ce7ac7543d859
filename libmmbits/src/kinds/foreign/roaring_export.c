/* From a set to a Roaring file: which sets convert, and what the file may replace. */
#include "kinds/foreign/roaring_convert.h"
#include "kinds/foreign/roaring_reader.h"
#include "kinds/foreign/roaring_writer.h"
#include "kinds/kind.h"

#include <errno.h>
#include <inttypes.h>
#include <mmbits/system.h>
#include <stdlib.h>
#include <sys/statfs.h>

enum {
    /* A key, a cardinality and one run. */
    FULL_CONTAINER_SIZE = 10
};

static mmb_status check_set(const mmb_file *file, mmb_error *err)
{
    const mmb_kind_table *kind = mmb_kind_of(&file->header);
    const mmb_key_rule rule = file->header.hasher.rule;
    if (!mmb_has_trait(kind, MMB_TRAIT_LISTS) || mmb_has_trait(kind, MMB_TRAIT_COUNTS))
        return MMB_FAIL(err, MMB_ERR_ARGUMENT,
                        "%s: is a %s; only a bitmap or an exact set converts to Roaring",
                        file->path, kind->schema.traits.noun);
    if (!mmb_rule_has_values(rule))
        return MMB_FAIL(err, MMB_ERR_ARGUMENT,
                        "%s: has %s keys, and Roaring holds only integers and IPv4 addresses",
                        file->path, mmb_key_rule_name(rule));

    if (mmb_has_ipv6(&file->header))
        return MMB_FAIL(err, MMB_ERR_RANGE,
                        "%s: has IPv6 addresses, which Roaring cannot hold; its intersection with "
                        "0.0.0.0/0 has none",
                        file->path);
    return MMB_OK;
}

/* Some file systems, such as ramfs, give no size. */
static uint64_t room_of(const mmb_output *output)
{
    if (output->in_memory)
        return mmb_memory_size();
    struct statfs disk;
    return fstatfs(output->draft.fd, &disk) != 0 || disk.f_blocks == 0
               ? UINT64_MAX
               : disk.f_bfree * (uint64_t)disk.f_frsize;
}

/* Roaring spends a container on every 65,536 values of a range, so a set of a few bytes can make
 * petabytes. */
static mmb_status check_room(const mmb_output *output, const mmb_locked_file *set, mmb_error *err)
{
    mmb_wide_count count;
    MMB_TRY(mmb_wide_members(set, &count, err));
    const uint64_t members = count.words[1] ? UINT64_MAX : count.words[0];
    const uint64_t least = members / MMB_CONTAINER_VALUES * FULL_CONTAINER_SIZE;
    if (least <= room_of(output))
        return MMB_OK;
    return MMB_FAIL_SYSTEM(err, output->in_memory ? ENOMEM : ENOSPC,
                           "%s: %s members take at least %" PRIu64 " bytes as Roaring",
                           output->name, count.digits, least);
}

/* The file that would be replaced. */
struct old_file {
    const mmb_draft *draft;
    uint64_t offset;
    mmb_roaring_reader reader;
};

static int64_t read_old_bytes(void *context, void *bytes, size_t size)
{
    struct old_file *old = context;
    size = mmb_min(size, (uint64_t)old->draft->old_status.st_size - old->offset);
    errno = mmb_read_at(old->draft->old_fd, bytes, size, old->offset);
    old->offset += size;
    return errno ? -1 : (int64_t)size;
}

/* A cookie proves little, since text can start with one, so all of the file is read. The width must
 * stay too, since a program that reads one does not read the other. */
static mmb_status check_target(const mmb_draft *draft, bool is_wide, mmb_error *err)
{
    if (draft->old_fd < 0 || draft->old_status.st_size == 0)
        return MMB_OK;
    struct old_file *old = calloc(1, sizeof *old);
    if (!old)
        return MMB_FAIL_MEMORY(err);
    old->draft = draft;
    old->reader.stream = (mmb_stream){draft->path, read_old_bytes, old};
    mmb_error why;
    mmb_status status = mmb_roaring_read_start(&old->reader, &why);
    if (status == MMB_OK)
        status = mmb_roaring_read_end(&old->reader, &why);
    const bool has_same_width = old->reader.is_wide == is_wide;
    free(old);

    if (status == MMB_ERR_SYSTEM)
        return mmb_pass_error(err, &why);
    if (status != MMB_OK || !has_same_width)
        return MMB_FAIL(err, MMB_ERR_EXISTS,
                        "%s: not a valid %s Roaring bitmap; it was not replaced", draft->path,
                        is_wide ? "64-bit" : "32-bit");
    return MMB_OK;
}

mmb_status mmb_roaring_export(mmb_output *output, const mmb_locked_file *set, bool is_wide,
                              const mmb_build_options *options, mmb_error *err)
{
    MMB_TRY(check_set(set->file, err));
    MMB_TRY(mmb_output_limit_to_set(output, set, err));
    if (!output->in_memory && !(options->flags & MMB_BUILD_FORCE))
        MMB_TRY(check_target(&output->draft, is_wide, err));
    if (is_wide)
        MMB_TRY(check_room(output, set, err));
    return mmb_roaring_write(output, set->file, is_wide, err);
}
