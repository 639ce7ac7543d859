#include "store/torn.h"

#include "core/error.h"
#include "core/filesystem.h"
#include "core/hash.h"
#include "core/system.h"
#include "store/file.h"
#include "store/lock.h"
#include "store/stripe.h"

#include <errno.h>
#include <fcntl.h>

#define BOOT_ID_PATH "/proc/sys/kernel/random/boot_id"

enum {
    UUID_TEXT_SIZE = 36,
    UNKNOWN_REMOTE_ORIGIN = 2,
};

/* The boot id is read each time: a process can be checkpointed and restored in another boot. */
mmb_status mmb_origin_of(int fd, mmb_state_tag tag, const char *path, uint64_t *origin,
                         mmb_error *err)
{
    mmb_filesystem filesystem;
    int error = mmb_filesystem_of(fd, &filesystem);
    if (error)
        return MMB_FAIL_SYSTEM(err, error, "%s", path);
    const bool remote = filesystem.is_remote && tag != MMB_STATE_OPEN_0_1;

    int boot_id;
    uint8_t place[UUID_TEXT_SIZE + 2 * sizeof(uint64_t)];
    error = mmb_open_at(AT_FDCWD, BOOT_ID_PATH, O_RDONLY, 0, &boot_id);
    if (!error)
        error = mmb_read_at(boot_id, place, UUID_TEXT_SIZE, 0);
    mmb_close_fd(&boot_id);
    if (error == ENOENT || error == EACCES || error == EPERM || error == ENODATA) {
        *origin = remote ? UNKNOWN_REMOTE_ORIGIN : MMB_UNKNOWN_ORIGIN;
        return MMB_OK;
    }
    if (error)
        return MMB_FAIL_SYSTEM(err, error, "cannot read " BOOT_ID_PATH);

    struct stat status;
    MMB_TRY(mmb_file_status(fd, path, &status, err));
    mmb_store64(place + UUID_TEXT_SIZE, status.st_dev);
    mmb_store64(place + UUID_TEXT_SIZE + sizeof(uint64_t), status.st_ino);
    const uint64_t hash =
        XXH3_64bits(place, tag == MMB_STATE_OPEN_0_1 ? UUID_TEXT_SIZE : sizeof place);
    *origin = remote ? (hash | 3) - 1 : hash | 1;
    return MMB_OK;
}

static bool is_remote_origin(uint64_t origin)
{
    return origin % 2 == 0;
}

struct subject {
    int fd;
    const mmb_header *header;
    const char *path;
    mmb_state_sector sector;
};

static mmb_status read_sector(struct subject *subject, mmb_error *err)
{
    const int error =
        mmb_read_at(subject->fd, &subject->sector, sizeof subject->sector, MMB_STATE_OFFSET);
    return error ? MMB_FAIL_SYSTEM(err, error, "%s: cannot read", subject->path) : MMB_OK;
}

enum trailer_state {
    TRAILER_MATCHES,
    TRAILER_DIFFERS,
    TRAILER_IS_WIPED, /* Damage is a likelier cause than a copy. */
};

static enum trailer_state compare_echoes(const mmb_state_sector *sector, const mmb_trailer *trailer,
                                         bool zeros_are_a_wipe)
{
    enum trailer_state result = TRAILER_MATCHES;
    for (unsigned i = 0; i < MMB_STRIPES; i++) {
        const mmb_stripe *stripe = &sector->stripes[i];
        const uint64_t echo = trailer->stripes[i].echo;
        if (echo == 0 && zeros_are_a_wipe)
            return TRAILER_IS_WIPED;
        if (echo - stripe->sequence > (stripe->lock || sector->stale))
            result = TRAILER_DIFFERS;
    }
    return result;
}

/* The count may be from before the clearing too. That holds even if the echoes match, as they do in
 * a copy that read the state within the same hold. */
static void heed_clearing_mark(const mmb_state_sector *sector, const mmb_trailer *trailer,
                               mmb_consistency *consistency)
{
    if (trailer->stripes[0].cleared > sector->stripes[0].sequence) {
        consistency->falling = true;
        consistency->count = MMB_COUNT_UNKNOWN;
    }
}

/* It also heeds the falling and clearing marks. */
static mmb_status read_trailer(const struct subject *subject, uint64_t chunks,
                               mmb_consistency *consistency, enum trailer_state *result,
                               mmb_error *err)
{
    const mmb_state_sector *sector = &subject->sector;
    uint64_t extent;
    *result = sector->extent == 0 ? TRAILER_MATCHES : TRAILER_IS_WIPED;
    if (!mmb_extent_decode(subject->header, sector->extent, &extent) || extent < chunks)
        return MMB_OK;

    struct stat status;
    mmb_trailer trailer;
    MMB_TRY(mmb_file_status(subject->fd, subject->path, &status, err));
    int error = mmb_read_at(subject->fd, &trailer, sizeof trailer,
                            mmb_file_length(subject->header, extent));
    *result = TRAILER_DIFFERS;
    if (error == ENODATA)
        return MMB_OK;
    if (error)
        return MMB_FAIL_SYSTEM(err, error, "%s: cannot read", subject->path);

    /* A copy also finds zeros if the file was extended meanwhile. */
    const bool extended = (uint64_t)status.st_size > mmb_open_file_length(subject->header, extent);
    *result = compare_echoes(sector, &trailer, !extended || consistency->has_writers);
    consistency->falling |= sector->session && trailer.stripes[0].falling == sector->session;
    if (!subject->header->has_directory)
        return MMB_OK;

    /* A stage is often cleared just after an extension, which takes the mark to the new end. */
    heed_clearing_mark(sector, &trailer, consistency);
    if (extended) {
        error = mmb_read_at(subject->fd, &trailer, sizeof trailer,
                            (uint64_t)status.st_size - sizeof trailer);
        if (error && error != ENODATA)
            return MMB_FAIL_SYSTEM(err, error, "%s: cannot read", subject->path);
        if (!error)
            heed_clearing_mark(sector, &trailer, consistency);
    }
    return MMB_OK;
}

static mmb_status judge_count(const struct subject *subject, mmb_consistency *result,
                              mmb_error *err)
{
    result->count = mmb_staleness_of(&subject->sector);
    for (unsigned i = 0; i < MMB_STRIPES && result->count == MMB_COUNT_EXACT; i++) {
        const uint32_t slot = mmb_stripe_holder(&subject->sector.stripes[i]);
        pid_t holder = 0;
        if (slot)
            MMB_TRY(mmb_slot_holder(subject->fd, slot, subject->path, &holder, err));
        if (slot && !holder)
            result->count = MMB_COUNT_LOWER_BOUND;
    }
    return MMB_OK;
}

/* Finds whether the session's pages are other than those that this process sees. */
static mmb_status judge_origin(const struct subject *subject, mmb_state_tag tag,
                               mmb_consistency *result, mmb_error *err)
{
    const uint64_t theirs = subject->sector.origin;
    uint64_t ours;
    MMB_TRY(mmb_origin_of(subject->fd, tag, subject->path, &ours, err));
    const bool is_here = ours == theirs && ours > UNKNOWN_REMOTE_ORIGIN;

    /* A writer that is alive has seen no reboot, whatever boot id a container shows. */
    if (!is_remote_origin(ours) && !is_remote_origin(theirs)) {
        result->torn = !is_here && !result->has_writers;
        return MMB_OK;
    }

    /* FUSE may give each of a file's names its own pages and locks. */
    struct stat status;
    MMB_TRY(mmb_file_status(subject->fd, subject->path, &status, err));
    result->torn = !is_here || (status.st_nlink > 1 && !result->has_writers);
    result->open_elsewhere = result->torn && (theirs != MMB_UNKNOWN_ORIGIN || result->has_writers);
    return MMB_OK;
}

static mmb_status judge(const struct subject *subject, mmb_consistency *result, mmb_error *err)
{
    const mmb_state_sector *sector = &subject->sector;
    mmb_file_state state;
    *result = (mmb_consistency){.count = MMB_COUNT_EXACT};
    if (!mmb_state_decode(subject->header, sector->state, &state) || mmb_is_sealed(state))
        return MMB_OK;
    result->falling = state.falling;
    MMB_TRY(judge_count(subject, result, err));

    enum trailer_state trailer;
    MMB_TRY(
        mmb_lock_is_held(subject->fd, MMB_LOCK_WRITER, subject->path, &result->has_writers, err));
    if (sector->origin == 0)
        return MMB_OK;
    MMB_TRY(read_trailer(subject, state.chunks, result, &trailer, err));

    MMB_TRY(judge_origin(subject, state.tag, result, err));
    if (result->torn) {
        result->count = MMB_COUNT_UNKNOWN;
        return MMB_OK;
    }

    /* But a copy can be put back under one that is idle. */
    if (trailer == TRAILER_MATCHES || (result->has_writers && trailer == TRAILER_IS_WIPED))
        return MMB_OK;

    /* A copy reads the count before the cells, so it is a lower bound unless they can fall. If they
     * can, a torn file has no check left, and damage to the trailer must not make it one. */
    result->torn = !result->falling || trailer == TRAILER_DIFFERS;
    if (result->count != MMB_COUNT_UNKNOWN)
        result->count = result->falling && result->torn ? MMB_COUNT_UNKNOWN : MMB_COUNT_LOWER_BOUND;
    return MMB_OK;
}

static bool same_session(const mmb_state_sector *a, const mmb_state_sector *b)
{
    return a->state == b->state && a->extent == b->extent && a->session == b->session &&
           a->origin == b->origin;
}

static bool same_holds(const mmb_state_sector *a, const mmb_state_sector *b)
{
    for (unsigned i = 0; i < MMB_STRIPES; i++)
        if (a->stripes[i].lock != b->stripes[i].lock ||
            a->stripes[i].sequence != b->stripes[i].sequence)
            return false;
    return true;
}

mmb_status mmb_check_consistency(int fd, const mmb_header *header, const char *path,
                                 mmb_consistency *consistency, mmb_error *err)
{
    struct subject subject = {.fd = fd, .header = header, .path = path};
    MMB_TRY(read_sector(&subject, err));
    for (;;) {
        MMB_TRY(judge(&subject, consistency, err));
        if (!consistency->torn)
            return MMB_OK;

        /* A writer that came, went or worked meanwhile could be the cause: the sector shows it. */
        const mmb_state_sector before = subject.sector;
        MMB_TRY(read_sector(&subject, err));
        if (!same_session(&before, &subject.sector))
            continue;
        if (!consistency->has_writers || consistency->open_elsewhere ||
            same_holds(&before, &subject.sector))
            return MMB_OK;
        consistency->torn = false;
        return judge_count(&subject, consistency, err);
    }
}
