#include "ring/notices.h"

#include "output/message.h"
#include "ring/describe.h"
#include "ring/rings.h"

#define NOTABLE_SKEW 0.1
#define ARC_SHARE (1.0 / 65536)

static void mention_skew(const mmb_ring *ring)
{
    const mmb_ring_info info = ring_info_of(ring);
    double most = 0;

    for (uint32_t node = 0; node < info.node_count; node++) {
        const struct load load = load_of(ring, &info, node);
        /* One arc over is the rounding that any ring has. */
        if (load.share - load.fair > ARC_SHARE && load.skew > most)
            most = load.skew;
    }
    if (most > NOTABLE_SKEW && ring_params_of(ring).scheme == MMB_BALANCED)
        notify("the busiest node has a skew of %s; 'mmbits ring rebalance' evens that out",
               format_skew(most).text);
}

static void mention_zones(const mmb_ring *ring, const mmb_ring *before, bool zones_given)
{
    const mmb_ring_info info = ring_info_of(ring);
    const uint32_t missing = info.node_count - info.zoned_node_count;

    if (info.zoned_node_count && missing)
        notify("%s node%s no zone, and may hold a replica beside any other; see 'mmbits ring show'",
               format_count(missing).text, missing == 1 ? " has" : "s have");
    if (!zones_given && info.zone_count > ring_info_of(before).zone_count)
        notify("a node has returned to a zone that no other was in; see 'mmbits ring show'");
}

/* NULL on failure. The change is made, so that is no failure of the command. */
static mmb_ring *look_again(const char *path, uint64_t version)
{
    mmb_ring_open_options options = MMB_RING_OPEN_OPTIONS_INIT;
    mmb_ring *ring;

    options.version = version;
    (void)mmb_ring_open(path, &options, &ring, NULL);
    return ring;
}

void mention_effects(const char *path, uint64_t version, mmb_ring_action action, bool zones_given)
{
    mmb_ring *ring = look_again(path, version);
    if (ring && action == MMB_RING_REMOVE)
        mention_skew(ring);
    if (ring && action != MMB_RING_REMOVE && ring_info_of(ring).zone_count) {
        mmb_ring *before = look_again(path, version - 1);
        if (before)
            mention_zones(ring, before, zones_given);
        mmb_ring_close(before);
    }
    mmb_ring_close(ring);
}
