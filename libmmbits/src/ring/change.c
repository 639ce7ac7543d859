/* Making a ring's next version. */
#include "core/bytes.h"
#include "core/error.h"
#include "core/structs.h"
#include "ring/points.h"
#include "ring/replay.h"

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
    mmb_roster_free(&change->record.changes);
    mmb_roster_free(&change->after);
    free((void *)change->encoded.data);
    free(change);
}

static uint32_t first_rank(const struct change *change, mmb_ring_action action)
{
    if (change->params.scheme != MMB_KETAMA || action == MMB_RING_SET || action == MMB_RING_REMOVE)
        return 0;
    const mmb_roster *roster = &change->before->roster;
    uint64_t last = 0;
    for (uint32_t i = 0; i < roster->count; i++)
        last = mmb_max(last, roster->members[i].rank);
    return (uint32_t)last + 1;
}

static mmb_status move_arcs(struct change *change, mmb_error *err)
{
    mmb_replay *before = change->before;
    if (before->version == 0)
        memset(before->owners, 0xFF, sizeof before->owners);
    else
        mmb_arcs_renumber(before->owners, before->renumbered);

    memcpy(change->owners, before->owners, sizeof change->owners);
    MMB_TRY(mmb_arcs_rebalance(change->owners, &change->after, &change->record.changes,
                               mmb_total_weight(&before->roster), change->record.version,
                               change->path, err));
    for (uint32_t arc = 0; before->version > 0 && arc < MMB_ARCS; arc++)
        if (change->owners[arc] != before->owners[arc])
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
    const bool due = before->version == 0 || since_full > mmb_ring_record_size(&full) ||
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

static mmb_status work_out(struct change *change, mmb_ring_action action, const mmb_node *nodes,
                           size_t count, mmb_error *err)
{
    mmb_replay *before = change->before;
    mmb_ring_record *record = &change->record;
    *record =
        (mmb_ring_record){.version = before->version + 1, .action = action, .time = time(NULL)};
    MMB_TRY(mmb_roster_import(&record->changes, action, nodes, count, first_rank(change, action),
                              change->path, err));
    MMB_TRY(mmb_roster_apply(&before->roster, action, &record->changes, &change->after,
                             before->renumbered, change->path, err));
    MMB_TRY(before->balanced ? move_arcs(change, err) : move_points(change, err));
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
    MMB_TRY(work_out(change, MMB_RING_CREATE, nodes, count, err));
    return mmb_ledger_create(change->path, &change->params, change->encoded, err);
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

static mmb_status load_latest(struct change *change, const mmb_ledger *ledger, mmb_error *err)
{
    change->params = ledger->head.params;
    MMB_TRY(mmb_replay_new(change->params.scheme, change->path, &change->before, err));
    MMB_TRY(mmb_replay_fetch_for(change->before, ledger, ledger->head.latest, err));
    return mmb_replay_play(change->before, NULL, NULL, err);
}

mmb_status mmb_ring_change(const char *path, mmb_ring_action action, const mmb_node *nodes,
                           size_t count, const mmb_ring_change_options *options,
                           mmb_ring_outcome *outcome, mmb_error *err)
{
    mmb_ring_change_options chosen;
    MMB_TRY(mmb_import_struct(&chosen, sizeof chosen, options, "mmb_ring_change_options", err));
    MMB_TRY(mmb_check_flags(chosen.flags, MMB_RING_DRY_RUN, "mmb_ring_change_options", err));
    if (action != MMB_RING_ADD && action != MMB_RING_SET && action != MMB_RING_REMOVE)
        return MMB_FAIL(err, MMB_ERR_ARGUMENT, "%s: a change adds, sets or removes nodes", path);
    struct change *change = calloc(1, sizeof *change);
    if (!change)
        return MMB_FAIL_MEMORY(err);
    change->path = path;

    mmb_ledger ledger;
    const bool stores = !(chosen.flags & MMB_RING_DRY_RUN);
    mmb_status status = mmb_ledger_open(&ledger, path, stores, chosen.wait, err);
    if (status == MMB_OK)
        status = load_latest(change, &ledger, err);
    if (!stores)
        mmb_ledger_release(&ledger);
    if (status == MMB_OK)
        status = work_out(change, action, nodes, count, err);
    if (status == MMB_OK && stores)
        status = mmb_ledger_append(&ledger, change->encoded, err);
    if (status == MMB_OK && outcome)
        *outcome =
            (mmb_ring_outcome){change->record.version, mmb_circle_share(change->record.moved)};
    mmb_ledger_close(&ledger);
    free_change(change);
    return status;
}
