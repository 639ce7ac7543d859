#include "ring/snapshot.h"

#include "core/error.h"
#include "core/structs.h"

#include <inttypes.h>
#include <stdlib.h>

static mmb_status lay_out(mmb_ring *ring, mmb_error *err)
{
    const mmb_ring_params *params = &ring->ledger.head.params;
    const mmb_roster *roster = &ring->state->roster;
    ring->owned = calloc(roster->count, sizeof *ring->owned);
    if (!ring->owned)
        return MMB_FAIL_MEMORY(err);

    if (ring->state->balanced) {
        ring->hasher = (mmb_hasher){params->keys, params->ignore_case, MMB_RING_SEED};
        for (size_t arc = 0; arc < MMB_ARCS; arc++)
            ring->owned[ring->state->owners[arc]] += MMB_ARC_POSITIONS;
    } else {
        MMB_TRY(mmb_points_place(&ring->circle, params, roster, ring->ledger.path, err));
        mmb_points_measure(&ring->circle, ring->owned);
    }
    for (uint32_t node = 0; node < roster->count; node++)
        ring->max_replicas += ring->owned[node] > 0;
    return MMB_OK;
}

static mmb_status load(mmb_ring *ring, const char *path, const mmb_ring_open_options *options,
                       mmb_error *err)
{
    mmb_ledger *ledger = &ring->ledger;
    MMB_TRY(mmb_ledger_open(ledger, path, false, options->wait, err));
    const uint64_t latest = ledger->head.latest;
    if (options->version > latest)
        return MMB_FAIL(err, MMB_ERR_ARGUMENT,
                        "%s: there is no version %" PRIu64 "; the latest is %" PRIu64, path,
                        options->version, latest);

    MMB_TRY(mmb_replay_new(ledger->head.params.scheme, ledger->path, &ring->state, err));
    MMB_TRY(mmb_replay_fetch_for(ring->state, ledger, options->version ? options->version : latest,
                                 err));
    mmb_ledger_release(ledger);
    MMB_TRY(mmb_replay_play(ring->state, NULL, NULL, err));
    return lay_out(ring, err);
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
    mmb_points_free(&ring->circle);
    mmb_ledger_close(&ring->ledger);
    free(ring->owned);
    free(ring);
}

mmb_status mmb_ring_is_stale(const mmb_ring *ring, bool *stale, mmb_error *err)
{
    *stale = ring->state->version < ring->ledger.head.latest;
    return *stale ? MMB_OK : mmb_ledger_has_changed(&ring->ledger, stale, err);
}

mmb_status mmb_ring_get_info(const mmb_ring *ring, mmb_ring_info *info)
{
    const mmb_ring_info ours = {.format_version = MMB_RING_FORMAT_VERSION,
                                .version = ring->state->version,
                                .latest_version = ring->ledger.head.latest,
                                .node_count = ring->state->roster.count,
                                .max_replicas = ring->max_replicas,
                                .total_weight = mmb_total_weight(&ring->state->roster)};
    return mmb_export_struct(info, &ours, sizeof ours, "mmb_ring_info", NULL);
}

mmb_status mmb_ring_get_params(const mmb_ring *ring, mmb_ring_params *params)
{
    return mmb_export_struct(params, &ring->ledger.head.params, sizeof *params, "mmb_ring_params",
                             NULL);
}

mmb_node mmb_ring_node(const mmb_ring *ring, uint32_t node)
{
    const mmb_roster *roster = &ring->state->roster;
    if (node >= roster->count)
        return (mmb_node){0};
    return (mmb_node){roster->members[node].name, roster->members[node].weight};
}

double mmb_ring_share(const mmb_ring *ring, uint32_t node)
{
    return node < ring->state->roster.count ? mmb_circle_share(ring->owned[node]) : 0;
}
