#include "ring/rings.h"

#include "options/numbers.h"
#include "options/resources.h"
#include "output/stdout.h"

#include <fcntl.h>
#include <unistd.h>

static const char *read_version(const char *text, void *target)
{
    uint64_t *version = target;
    if (!parse_positive(text, UINT64_MAX, version))
        return "a version number from 1, as 'mmbits ring log' lists them";
    return NULL;
}

const struct option_group snapshot_options = {
    "The ring",
    (const struct option_spec[]){
        {"at", 0, "VERSION", "use this version of the ring, not the latest", read_version,
         offsetof(struct snapshot_choice, version)},
        {"down", 0, "NODE", "answer as if NODE were removed; may be repeated", read_word,
         offsetof(struct snapshot_choice, down)},
        {0},
    },
};

bool parse_version(const char *text, const char *operand, uint64_t *version)
{
    const char *expected = read_version(text, version);
    return !expected || complain("invalid %s '%s': expected %s", operand, text, expected);
}

bool is_ring_file(const char *path)
{
    char front[MMB_RING_MAGIC_SIZE];
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd < 0)
        return false;
    ssize_t got = pread(fd, front, sizeof front, 0);
    close(fd);
    return got > 0 && mmb_has_ring_magic(front, (size_t)got);
}

bool complain_as_reader(const mmb_error *error)
{
    output_flush();
    return error->status == MMB_ERR_BUSY ? complain("%s; try again", error->message)
                                         : complain_of(error);
}

mmb_ring *open_ring(const char *path, struct snapshot_choice choice)
{
    mmb_ring_open_options options = MMB_RING_OPEN_OPTIONS_INIT;
    mmb_ring *ring;
    mmb_error error;

    options.version = choice.version;
    options.down = choice.down.items;
    options.down_count = choice.down.count;
    options.wait = announced_wait(0);
    if (mmb_ring_open(path, &options, &ring, &error) != MMB_OK)
        complain_as_reader(&error);
    return ring;
}

bool read_history(const char *path, mmb_ring_event_callback *visit, void *context)
{
    mmb_error error;

    return mmb_ring_history(path, visit, context, &error) == MMB_OK || complain_as_reader(&error);
}

mmb_ring_info ring_info_of(const mmb_ring *ring)
{
    mmb_ring_info info = MMB_RING_INFO_INIT;
    mmb_ring_get_info(ring, &info);
    return info;
}

mmb_ring_params ring_params_of(const mmb_ring *ring)
{
    mmb_ring_params params = MMB_RING_PARAMS_INIT;
    mmb_ring_get_params(ring, &params);
    return params;
}
