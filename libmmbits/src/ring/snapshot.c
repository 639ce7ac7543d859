#include "ring/snapshot.h"

#include "core/error.h"
#include "core/structs.h"
#include "ring/failover.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* A name may come twice, as when two health checks report one node. */
static mmb_status take_down(mmb_replay *state, const mmb_ring_open_options *options, mmb_error *err)
{
    mmb_roster *roster = &state->roster;
    uint16_t *renumbered = state->renumbered;
    memset(renumbered, 0, sizeof state->renumbered);
    for (size_t i = 0; i < options->down_count; i++) {
        const char *name = options->down && options->down[i] ? options->down[i] : "";
        const uint16_t node = mmb_roster_find(roster, name);
        if (node == MMB_GONE)
            return MMB_FAIL(err, MMB_ERR_ARGUMENT, "%s: version %" PRIu64 " has no node '%s'",
                            state->path, state->version, mmb_excerpt_of(name, strlen(name)).text);
        renumbered[node] = MMB_GONE;
    }

    uint16_t up = 0;
    for (uint32_t node = 0; node < roster->count; node++)
        if (renumbered[node] != MMB_GONE)
            renumbered[node] = up++;
    if (up == 0)
        return MMB_FAIL(err, MMB_ERR_ARGUMENT, "%s: every node is down", state->path);

    if (state->balanced) {
        uint16_t *owners = malloc(sizeof state->owners);
        const mmb_status status = owners ? mmb_fail_over(state, owners, err) : MMB_FAIL_MEMORY(err);
        if (status == MMB_OK)
            memcpy(state->owners, owners, sizeof state->owners);
        free(owners);
        MMB_TRY(status);
    }

    for (uint32_t node = 0; node < roster->count; node++)
        if (renumbered[node] != MMB_GONE)
            roster->members[renumbered[node]] = roster->members[node];
    roster->count = up;
    return MMB_OK;
}

static mmb_status load(mmb_ring *ring, const char *path, const mmb_ring_open_options *options,
                       mmb_error *err)
{
    mmb_ring_db *db = &ring->db;
    MMB_TRY(mmb_ring_db_open(db, path, false, options->wait, err));
    const uint64_t version = options->version ? options->version : db->head.latest;
    MMB_TRY(mmb_replay_new(db->head.params.scheme, db->path, &ring->state, err));
    MMB_TRY(mmb_replay_fetch_for(ring->state, db, version, err));
    mmb_ring_db_release(db);
    MMB_TRY(mmb_replay_play(ring->state, NULL, NULL, err));
    ring->has_nodes_down = options->down_count > 0;
    if (ring->has_nodes_down)
        MMB_TRY(take_down(ring->state, options, err));

    const mmb_ring_params *params = &db->head.params;
    const mmb_roster *roster = &ring->state->roster;
    ring->owned = calloc(roster->count, sizeof *ring->owned);
    if (!ring->owned)
        return MMB_FAIL_MEMORY(err);

    if (ring->state->balanced) {
        ring->hasher = (mmb_hasher){params->keys, params->ignore_case, MMB_RING_SEED};
        for (size_t arc = 0; arc < MMB_ARCS; arc++)
            ring->owned[ring->state->owners[arc]] += MMB_ARC_POSITIONS;
        if (mmb_count_zoned(roster) > 0)
            MMB_TRY(mmb_zones_find(&ring->zones, roster, ring->state->owners, err));
    } else {
        MMB_TRY(mmb_points_place(&ring->circle, params, roster, db->path, err));
        mmb_points_measure(&ring->circle, ring->owned);
    }
    for (uint32_t node = 0; node < roster->count; node++)
        ring->max_replicas += ring->owned[node] > 0;
    return MMB_OK;
}

mmb_status mmb_ring_open(const char *path, const mmb_ring_open_options *options, mmb_ring **ring,
                         mmb_error *err)
{
    *ring = NULL;
    mmb_ring_open_options chosen;
    MMB_TRY(mmb_import_struct(&chosen, sizeof chosen, options, "mmb_ring_open_options", err));
    mmb_ring *opened = calloc(1, sizeof *opened);
    if (!opened)
        return MMB_FAIL_MEMORY(err);

    const mmb_status status = load(opened, path, &chosen, err);
    if (status == MMB_OK)
        *ring = opened;
    else
        mmb_ring_close(opened);
    return status;
}

void mmb_ring_close(mmb_ring *ring)
{
    if (!ring)
        return;
    mmb_replay_free(ring->state);
    mmb_zones_free(&ring->zones);
    mmb_points_free(&ring->circle);
    mmb_ring_db_close(&ring->db);
    free(ring->owned);
    free(ring);
}

mmb_status mmb_ring_is_stale(const mmb_ring *ring, bool *stale, mmb_error *err)
{
    *stale = ring->state->version < ring->db.head.latest;
    return *stale ? MMB_OK : mmb_ring_db_has_changed(&ring->db, stale, err);
}

mmb_status mmb_ring_get_info(const mmb_ring *ring, mmb_ring_info *info)
{
    const mmb_ring_info ours = {.format_version = MMB_RING_FORMAT_VERSION,
                                .version = ring->state->version,
                                .latest_version = ring->db.head.latest,
                                .node_count = ring->state->roster.count,
                                .max_replicas = ring->max_replicas,
                                .total_weight = mmb_total_weight(&ring->state->roster),
                                .zone_count = ring->zones.named_count,
                                .zoned_node_count = mmb_count_zoned(&ring->state->roster)};
    return mmb_export_struct(info, &ours, sizeof ours, "mmb_ring_info", NULL);
}

mmb_status mmb_ring_get_params(const mmb_ring *ring, mmb_ring_params *params)
{
    return mmb_export_struct(params, &ring->db.head.params, sizeof *params, "mmb_ring_params",
                             NULL);
}

mmb_node mmb_ring_node(const mmb_ring *ring, uint32_t node)
{
    const mmb_roster *roster = &ring->state->roster;
    if (node >= roster->count)
        return (mmb_node){0};
    return (mmb_node){roster->members[node].name, roster->members[node].weight};
}

const char *mmb_ring_zone(const mmb_ring *ring, uint32_t node)
{
    const mmb_roster *roster = &ring->state->roster;
    return node < roster->count && roster->members[node].zone[0] ? roster->members[node].zone
                                                                 : NULL;
}

double mmb_ring_share(const mmb_ring *ring, uint32_t node)
{
    return node < ring->state->roster.count ? mmb_circle_share(ring->owned[node]) : 0;
}
