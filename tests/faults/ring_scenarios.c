/* Uses of a ring. Its version N has the first N + 1 nodes. */
#include "scenarios.h"

#include <string.h>
#include <unistd.h>

static const mmb_node nodes[] = {{"a", 1}, {"b", 2}, {"c", 3}, {"d", 4}};

static const mmb_ring_change_options at_once = {.struct_size = sizeof at_once,
                                                .wait.milliseconds = MMB_WAIT_NEVER};

static mmb_status make_first(const struct trial *trial)
{
    mmb_ring_params params = MMB_RING_PARAMS_INIT;
    params.scheme = trial->scheme;
    return mmb_ring_create(PATH, &params, nodes, 2, &err);
}

static mmb_status make_next(uint64_t version)
{
    return mmb_ring_change(PATH, MMB_RING_ADD, &nodes[version + 1], 1, &at_once, NULL, &err);
}

static void require_version(const mmb_ring *ring, uint64_t version)
{
    mmb_ring_info info = MMB_RING_INFO_INIT;
    mmb_ring_get_info(ring, &info);
    REQUIRE(info.version == version && info.max_replicas == version + 1, "the ring is another");
}

void check_ring(const struct trial *trial)
{
    mmb_ring *ring;
    MUST(mmb_ring_open(PATH, NULL, &ring, &err));
    require_version(ring, trial->version);
    mmb_ring_close(ring);
    MUST(make_next(trial->version));
    MUST(mmb_ring_history(PATH, NULL, NULL, &err));
    unlink(PATH);
}

static void no_ring(struct trial *trial)
{
    trial->may_be_absent = true;
    trial->version = 1;
}

static void new_ring(struct trial *trial)
{
    MUST(make_first(trial));
    trial->version = 1;
}

static void changed_ring(struct trial *trial)
{
    new_ring(trial);
    MUST(make_next(trial->version++));
}

static void create(struct trial *trial)
{
    attempt(trial, make_first(trial));
}

static void change(struct trial *trial)
{
    trial->version += attempt(trial, make_next(trial->version));
}

static void count_event(void *context, const mmb_ring_event *event)
{
    uint64_t *seen = context;
    REQUIRE(event->version == ++*seen, "the history skips a version");
}

static void read_ring(struct trial *trial)
{
    uint64_t seen = 0;
    if (attempt(trial, mmb_ring_history(PATH, count_event, &seen, &err)))
        REQUIRE(seen == trial->version, "the history is short");

    mmb_ring *ring;
    const bool opened = attempt(trial, mmb_ring_open(PATH, NULL, &ring, &err));
    REQUIRE(opened == (ring != NULL), "the handle does not agree with the status");
    if (!opened)
        return;
    require_version(ring, trial->version);
    bool stale;
    if (attempt(trial, mmb_ring_is_stale(ring, &stale, &err)))
        REQUIRE(!stale, "saw a change that there never was");
    mmb_ring_close(ring);
}

const struct scenario ring_scenarios[] = {
    {"ring-create", no_ring, create},
    {"ring-change", new_ring, change},
    {"ring-read", changed_ring, read_ring},
    {0},
};
