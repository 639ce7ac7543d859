/* Making a ring's next version. */
#include "core/bytes.h"
#include "core/error.h"
#include "core/structs.h"
#include "ring/failover.h"
#include "ring/points.h"
#include "ring/returns.h"

#include <stdlib.h>
#include <time.h>

enum {
    /* Bounds the work of opening a ring. */
    MOST_VERSIONS_PER_FULL_COPY = 256
};

struct change {
    const char *path;
    mmb_ring_params params;
    mmb_replay *before;
    mmb_replay *target; /* Of a revert. */
    mmb_return returning;

    mmb_ring_record record;
    mmb_roster after;
    uint16_t owners[MMB_ARCS];
    mmb_arc_move moves[MMB_ARCS];
    size_t move_count;
    mmb_key encoded;
};

static void free_change(struct change *change)
{
    mmb_replay_free(change->before);
    mmb_replay_free(change->target);
    mmb_roster_free(&change->record.changes);
    mmb_roster_free(&change->after);
    free((void *)change->encoded.data);
    free(change);
}

/* A removal's record names the zone too, so that the node can return to it. */
static void copy_zones(mmb_roster *changes, const mmb_roster *source)
{
    for (uint32_t i = 0; i < changes->count; i++) {
        mmb_member *change = &changes->members[i];
        change->zone = source->members[mmb_roster_find(source, change->name)].zone;
    }
}

static mmb_status change_nodes(struct change *change, const mmb_ring_request *request,
                               const mmb_ring_db *db, mmb_error *err)
{
    const mmb_ring_action action = request->action;
    mmb_replay *before = change->before;
    mmb_roster *changes = &change->record.changes;

    uint32_t first_rank = 0;
    if (change->params.scheme == MMB_KETAMA &&
        (action == MMB_RING_CREATE || action == MMB_RING_ADD)) {
        for (uint32_t i = 0; i < before->roster.count; i++)
            first_rank = (uint32_t)mmb_max(first_rank, before->roster.members[i].rank);
        first_rank++;
    }
    if (action != MMB_RING_REBALANCE)
        MMB_TRY(mmb_roster_import(changes, request, first_rank, change->path, err));
    if (!before->balanced && mmb_needs_arcs(&change->record))
        return MMB_FAIL(err, MMB_ERR_ARGUMENT,
                        "%s: only a balanced ring %s; a %s ring must agree with another program",
                        change->path, action == MMB_RING_REBALANCE ? "rebalances" : "has zones",
                        mmb_ring_scheme_name(change->params.scheme));
    MMB_TRY(mmb_roster_apply(&before->roster, action, changes, &change->after, before->renumbered,
                             change->path, err));

    if (action == MMB_RING_REMOVE)
        copy_zones(changes, &before->roster);
    if (action == MMB_RING_ADD && before->balanced) {
        MMB_TRY(
            mmb_find_return(db, changes, &change->after, !request->zones, &change->returning, err));
        copy_zones(changes, &change->after);
    }
    return MMB_OK;
}

/* The owners come as they were, with their new numbers. */
static mmb_status choose_owners(struct change *change, mmb_error *err)
{
    const mmb_replay *before = change->before;
    const mmb_return *returning = &change->returning;
    mmb_sharing sharing = {.after = &change->after,
                           .named = &change->record.changes,
                           .weight_before = mmb_total_weight(&before->roster),
                           .seed = change->record.version};

    switch (change->record.action) {
    case MMB_RING_REMOVE:
        return mmb_fail_over(before, change->owners, err);
    case MMB_RING_REVERT:
        memcpy(change->owners, change->target->owners, sizeof change->owners);
        return MMB_OK;
    case MMB_RING_ZONE:
        return MMB_OK;
    case MMB_RING_ADD:
        if (returning->fair &&
            mmb_arcs_give_back(change->owners, returning->claimants, change->after.count))
            return MMB_OK;
        sharing.claimants = returning->claimants;
        break;
    case MMB_RING_REBALANCE:
        sharing.named = &change->after;
        break;
    case MMB_RING_CREATE:
    case MMB_RING_SET:
        break;
    }
    return mmb_arcs_share_out(change->owners, &sharing, change->path, err);
}

static mmb_status move_arcs(struct change *change, mmb_error *err)
{
    const mmb_replay *before = change->before;
    for (uint32_t arc = 0; arc < MMB_ARCS; arc++)
        change->owners[arc] = before->version ? before->renumbered[before->owners[arc]] : MMB_GONE;
    MMB_TRY(choose_owners(change, err));

    for (uint32_t arc = 0; before->version > 0 && arc < MMB_ARCS; arc++)
        if (change->owners[arc] != before->renumbered[before->owners[arc]])
            change->moves[change->move_count++] =
                (mmb_arc_move){(uint16_t)arc, change->owners[arc]};
    change->record.moved = change->move_count * MMB_ARC_POSITIONS;
    return MMB_OK;
}

static mmb_status move_points(struct change *change, mmb_error *err)
{
    const mmb_replay *before = change->before;
    mmb_points old = {0};
    mmb_points new;
    mmb_status status = mmb_points_place(&new, &change->params, &change->after, change->path, err);
    if (status == MMB_OK && before->version > 0)
        status = mmb_points_place(&old, &change->params, &before->roster, change->path, err);
    if (status == MMB_OK && before->version > 0)
        change->record.moved = mmb_points_moved(&old, before->renumbered, &new);
    mmb_points_free(&old);
    mmb_points_free(&new);
    return status;
}

/* A full copy is due once the records since the last would be larger than it. */
static mmb_status encode(struct change *change, mmb_error *err)
{
    const mmb_replay *before = change->before;
    mmb_ring_record brief = change->record;
    brief.base = before->base;
    brief.arcs = (mmb_key){change->moves, change->move_count * sizeof *change->moves};

    mmb_ring_record full = change->record;
    full.base = full.version;
    full.nodes = change->after;
    full.arcs = (mmb_key){change->owners, before->balanced ? sizeof change->owners : 0};

    size_t since_full = mmb_ring_record_size(&brief);
    for (size_t i = 1; i < before->record_count; i++)
        since_full += before->records[i].size;
    const bool due = before->version == 0 || change->target ||
                     since_full > mmb_ring_record_size(&full) ||
                     before->record_count >= MOST_VERSIONS_PER_FULL_COPY;

    const mmb_ring_record *record = due ? &full : &brief;
    const size_t size = mmb_ring_record_size(record);
    uint8_t *bytes = malloc(size);
    if (!bytes)
        return MMB_FAIL_MEMORY(err);
    mmb_ring_record_encode(record, bytes);
    change->encoded = (mmb_key){bytes, size};
    return MMB_OK;
}

/* There is no database before version 1. */
static mmb_status work_out(struct change *change, const mmb_ring_request *request,
                           const mmb_ring_db *db, mmb_error *err)
{
    change->record = (mmb_ring_record){.version = change->before->version + 1,
                                       .action = request->action,
                                       .time = time(NULL),
                                       .reverted_to = request->reverted_to};
    if (request->action == MMB_RING_REVERT) {
        MMB_TRY(mmb_replay_load(db, request->reverted_to, &change->target, err));
        change->after = change->target->roster;
        change->target->roster = (mmb_roster){0};
        mmb_roster_match(&change->before->roster, &change->after, change->before->renumbered);
    } else {
        MMB_TRY(change_nodes(change, request, db, err));
    }
    MMB_TRY(change->before->balanced ? move_arcs(change, err) : move_points(change, err));
    return encode(change, err);
}

static mmb_status create(struct change *change, const mmb_ring_params *params,
                         const mmb_node *nodes, size_t count, mmb_error *err)
{
    MMB_TRY(
        mmb_import_struct(&change->params, sizeof change->params, params, "mmb_ring_params", err));
    const char *fault = mmb_ring_params_complete(&change->params);
    if (fault)
        return MMB_FAIL(err, MMB_ERR_ARGUMENT, "%s: %s", change->path, fault);
    MMB_TRY(mmb_replay_new(change->params.scheme, change->path, &change->before, err));
    const mmb_ring_request request = {.action = MMB_RING_CREATE, .nodes = nodes, .count = count};
    MMB_TRY(work_out(change, &request, NULL, err));
    return mmb_ring_db_create(change->path, &change->params, change->encoded, err);
}

mmb_status mmb_ring_create(const char *path, const mmb_ring_params *params, const mmb_node *nodes,
                           size_t count, mmb_error *err)
{
    struct change *change = calloc(1, sizeof *change);
    if (!change)
        return MMB_FAIL_MEMORY(err);
    change->path = path;
    const mmb_status status = create(change, params, nodes, count, err);
    free_change(change);
    return status;
}

static mmb_status extend(struct change *change, const mmb_ring_request *request, mmb_ring_db *db,
                         bool stores, mmb_error *err)
{
    change->params = db->head.params;
    MMB_TRY(mmb_replay_load(db, db->head.latest, &change->before, err));
    MMB_TRY(work_out(change, request, db, err));
    db->head.extended |= mmb_is_extended(&change->record);
    return stores ? mmb_ring_db_append(db, change->encoded, err) : MMB_OK;
}

static mmb_status make_version(const char *path, mmb_ring_request request,
                               const mmb_ring_change_options *options, mmb_ring_outcome *outcome,
                               mmb_error *err)
{
    mmb_ring_change_options chosen;
    MMB_TRY(mmb_import_struct(&chosen, sizeof chosen, options, "mmb_ring_change_options", err));
    MMB_TRY(mmb_check_flags(chosen.flags, MMB_RING_DRY_RUN, "mmb_ring_change_options", err));
    request.zones = chosen.zones;
    if (request.action != MMB_RING_ADD && (request.action == MMB_RING_ZONE) != !!request.zones)
        return MMB_FAIL(
            err, MMB_ERR_ARGUMENT,
            "%s: MMB_RING_ZONE needs a list of zones, and only MMB_RING_ADD takes one too", path);
    struct change *change = calloc(1, sizeof *change);
    if (!change)
        return MMB_FAIL_MEMORY(err);
    change->path = path;

    mmb_ring_db db;
    const bool stores = !(chosen.flags & MMB_RING_DRY_RUN);
    mmb_status status = mmb_ring_db_open(&db, path, stores, chosen.wait, err);
    if (status == MMB_OK)
        status = extend(change, &request, &db, stores, err);
    if (status == MMB_OK && outcome)
        *outcome =
            (mmb_ring_outcome){change->record.version, mmb_circle_share(change->record.moved)};
    mmb_ring_db_close(&db);
    free_change(change);
    return status;
}

mmb_status mmb_ring_change(const char *path, mmb_ring_action action, const mmb_node *nodes,
                           size_t count, const mmb_ring_change_options *options,
                           mmb_ring_outcome *outcome, mmb_error *err)
{
    if (action < MMB_RING_ADD || action > MMB_RING_ZONE)
        return MMB_FAIL(err, MMB_ERR_ARGUMENT,
                        "%s: a change adds or removes nodes, or sets their weights or zones", path);
    const mmb_ring_request request = {.action = action, .nodes = nodes, .count = count};
    return make_version(path, request, options, outcome, err);
}

mmb_status mmb_ring_revert(const char *path, uint64_t version,
                           const mmb_ring_change_options *options, mmb_ring_outcome *outcome,
                           mmb_error *err)
{
    const mmb_ring_request request = {.action = MMB_RING_REVERT, .reverted_to = version};
    return make_version(path, request, options, outcome, err);
}

mmb_status mmb_ring_rebalance(const char *path, const mmb_ring_change_options *options,
                              mmb_ring_outcome *outcome, mmb_error *err)
{
    const mmb_ring_request request = {.action = MMB_RING_REBALANCE};
    return make_version(path, request, options, outcome, err);
}
