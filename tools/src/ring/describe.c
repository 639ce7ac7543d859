#include "ring/describe.h"

#include "output/report.h"
#include "ring/rings.h"

#include <inttypes.h>
#include <sys/param.h>

struct load load_of(const mmb_ring *ring, const mmb_ring_info *info, uint32_t node)
{
    struct load load = {.node = mmb_ring_node(ring, node),
                        .zone = mmb_ring_zone(ring, node),
                        .share = mmb_ring_share(ring, node)};
    load.fair = load.node.weight / (double)info->total_weight;
    load.skew = load.share / load.fair - 1;
    return load;
}

struct short_text format_share(double share)
{
    struct short_text out = {"<0.01%"};
    if (share == 0 || share >= 0.00005)
        snprintf(out.text, sizeof out.text, "%.2f%%", 100 * share);
    return out;
}

struct short_text format_skew(double skew)
{
    struct short_text out = {"0.0%"};
    if (skew <= -0.0005 || skew >= 0.0005)
        snprintf(out.text, sizeof out.text, "%+.1f%%", 100 * skew);
    return out;
}

const char *action_name(mmb_ring_action action)
{
    static const char *const names[] = {
        [MMB_RING_CREATE] = "init",        [MMB_RING_ADD] = "add",   [MMB_RING_SET] = "set",
        [MMB_RING_REMOVE] = "remove",      [MMB_RING_ZONE] = "zone", [MMB_RING_REVERT] = "revert",
        [MMB_RING_REBALANCE] = "rebalance"};
    return names[action];
}

struct operand_text format_operand(const mmb_ring_event *event, uint32_t changed)
{
    const mmb_node *node = &event->changed[changed];
    const char *zone = event->zones[changed];
    struct operand_text out;

    if (event->action == MMB_RING_ZONE)
        snprintf(out.text, sizeof out.text, "%s=%s", node->name, zone ? zone : "");
    else if (node->weight > 1 || event->action == MMB_RING_SET)
        snprintf(out.text, sizeof out.text, "%s=%" PRIu32, node->name, node->weight);
    else
        snprintf(out.text, sizeof out.text, "%s", node->name);
    return out;
}

void print_ring_params(const mmb_ring *ring)
{
    const mmb_ring_params params = ring_params_of(ring);

    PRINT_FIELD("scheme:", "%s", mmb_ring_scheme_name(params.scheme));
    if (params.vnodes)
        output_format(" (virtual nodes: %" PRIu32 ")", params.vnodes);
    output_format("\n");
    PRINT_FIELD("keys:", "%s%s\n", mmb_key_rule_name(params.keys),
                params.ignore_case ? ", ignoring case" : "");
}

void print_ring_state(const mmb_ring *ring)
{
    const mmb_ring_info info = ring_info_of(ring);
    double least = 0;
    double most = 0;

    for (uint32_t node = 0; node < info.node_count; node++) {
        double skew = load_of(ring, &info, node).skew;
        least = MIN(least, skew);
        most = MAX(most, skew);
    }
    PRINT_FIELD("version:", "%" PRIu64, info.version);
    if (info.version < info.latest_version)
        output_format(" (the latest is %" PRIu64 ")", info.latest_version);
    output_format("\n");
    PRINT_FIELD("nodes:", "%s", format_count(info.node_count).text);
    if (info.max_replicas < info.node_count)
        output_format(" (%s with no keys)", format_count(info.node_count - info.max_replicas).text);
    output_format("\n");
    if (info.zone_count) {
        PRINT_FIELD("zones:", "%s", format_count(info.zone_count).text);
        if (info.zoned_node_count < info.node_count)
            output_format(" (nodes in none: %s)",
                          format_count(info.node_count - info.zoned_node_count).text);
        output_format("\n");
    }
    PRINT_FIELD("skew:", "%s to %s, against each node's fair share\n", format_skew(least).text,
                format_skew(most).text);
}

json_t *describe_ring(const mmb_ring *ring, json_t *more)
{
    const mmb_ring_params params = ring_params_of(ring);
    const mmb_ring_info info = ring_info_of(ring);
    /* clang-format off */
    json_t *object = json_pack("{s:s, s:s, s:I, s:s, s:b, s:I, s:I, s:I, s:I, s:I, s:I, s:I}",
                               "kind", "ring",
                               "scheme", mmb_ring_scheme_name(params.scheme),
                               "vnodes", (json_int_t)params.vnodes,
                               "keys", mmb_key_rule_name(params.keys),
                               "ignore_case", params.ignore_case != 0,
                               "format_version", (json_int_t)info.format_version,
                               "version", (json_int_t)info.version,
                               "latest_version", (json_int_t)info.latest_version,
                               "node_count", (json_int_t)info.node_count,
                               "zone_count", (json_int_t)info.zone_count,
                               "max_replicas", (json_int_t)info.max_replicas,
                               "total_weight", (json_int_t)info.total_weight);
    /* clang-format on */
    return with_members(object, more);
}
