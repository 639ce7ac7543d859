#include "ring/replay.h"

#include "core/error.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

mmb_status mmb_replay_new(mmb_ring_scheme scheme, const char *path, mmb_replay **replay,
                          mmb_error *err)
{
    *replay = calloc(1, sizeof **replay);
    if (!*replay)
        return MMB_FAIL_MEMORY(err);
    (*replay)->path = path;
    (*replay)->balanced = scheme == MMB_BALANCED;
    return MMB_OK;
}

void mmb_replay_free(mmb_replay *replay)
{
    if (!replay)
        return;
    for (size_t i = 0; i < replay->record_count; i++)
        free((void *)replay->records[i].data);
    free(replay->records);
    mmb_roster_free(&replay->roster);
    free(replay);
}

mmb_status mmb_replay_fetch(mmb_replay *replay, const mmb_ring_db *db, uint64_t first,
                            uint64_t last, mmb_error *err)
{
    replay->first = first;
    replay->records = calloc(last - first + 1, sizeof *replay->records);
    if (!replay->records)
        return MMB_FAIL_MEMORY(err);
    for (uint64_t version = first; version <= last; version++) {
        mmb_key stored;
        MMB_TRY(mmb_ring_db_get(db, version, &stored, err));
        void *copy = malloc(stored.size + 1);
        if (!copy)
            return MMB_FAIL_MEMORY(err);
        replay->records[replay->record_count++] =
            (mmb_key){memcpy(copy, stored.data, stored.size), stored.size};
    }
    return MMB_OK;
}

mmb_status mmb_replay_read_record(const mmb_ring_db *db, uint64_t version, mmb_ring_record *record,
                                  mmb_error *err)
{
    mmb_key stored;
    *record = (mmb_ring_record){0};
    MMB_TRY(mmb_ring_db_get(db, version, &stored, err));
    return mmb_ring_record_decode(stored, version, record, db->path, err);
}

mmb_status mmb_replay_fetch_for(mmb_replay *replay, const mmb_ring_db *db, uint64_t version,
                                mmb_error *err)
{
    if (version == 0 || version > db->head.latest)
        return MMB_FAIL(err, MMB_ERR_ARGUMENT,
                        "%s: there is no version %" PRIu64 "; the latest is %" PRIu64, db->path,
                        version, db->head.latest);
    mmb_ring_record record;
    const mmb_status status = mmb_replay_read_record(db, version, &record, err);
    mmb_ring_record_free(&record);
    MMB_TRY(status);
    return mmb_replay_fetch(replay, db, record.base, version, err);
}

static bool same_members(const mmb_roster *a, const mmb_roster *b)
{
    bool same = a->count == b->count;
    for (uint32_t i = 0; same && i < a->count; i++)
        same = strcmp(a->members[i].name, b->members[i].name) == 0 &&
               strcmp(a->members[i].zone, b->members[i].zone) == 0 &&
               a->members[i].weight == b->members[i].weight &&
               a->members[i].rank == b->members[i].rank;
    return same;
}

static mmb_status play_nodes(mmb_replay *replay, mmb_ring_record *record, mmb_error *err)
{
    /* A full copy needs nothing before it, but must agree with whatever was played, unless it is a
     * revert. */
    const bool full = mmb_is_full_copy(record);
    mmb_roster next = {0};
    mmb_status status = MMB_OK;
    if (full && (replay->version + 1 != record->version || record->action == MMB_RING_REVERT)) {
        next = record->nodes;
        record->nodes = (mmb_roster){0};
    } else {
        status = mmb_roster_apply(&replay->roster, record->action, &record->changes, &next,
                                  replay->renumbered, replay->path, err);
        const bool follows =
            full ? same_members(&next, &record->nodes) : record->base == replay->base;
        if (status == MMB_ERR_ARGUMENT || (status == MMB_OK && !follows))
            status = mmb_version_damaged(record->version, "does not follow from the one before",
                                         replay->path, err);
    }
    mmb_roster_free(&replay->roster);
    replay->roster = next;
    return status;
}

static bool play_arcs(mmb_replay *replay, const mmb_ring_record *record)
{
    const uint8_t *bytes = record->arcs.data;
    const size_t size = record->arcs.size;
    if (!replay->balanced)
        return size == 0;

    if (mmb_is_full_copy(record)) {
        if (size != sizeof replay->owners)
            return false;
        memcpy(replay->owners, bytes, size);
    } else {
        mmb_arc_move move;
        if (size % sizeof move != 0)
            return false;
        mmb_arcs_renumber(replay->owners, replay->renumbered);
        for (size_t at = 0; at < size; at += sizeof move) {
            memcpy(&move, bytes + at, sizeof move);
            replay->owners[move.arc] = move.owner;
        }
    }

    uint16_t highest = 0;
    for (size_t arc = 0; arc < MMB_ARCS; arc++)
        highest = replay->owners[arc] > highest ? replay->owners[arc] : highest;
    return highest < replay->roster.count;
}

static mmb_status play(mmb_replay *replay, mmb_key bytes, uint64_t version, mmb_ring_record *record,
                       mmb_error *err)
{
    MMB_TRY(mmb_ring_record_decode(bytes, version, record, replay->path, err));
    if (!replay->balanced && mmb_needs_arcs(record))
        return mmb_version_damaged(version, "is of a kind that only a balanced ring has",
                                   replay->path, err);
    MMB_TRY(play_nodes(replay, record, err));
    if (!play_arcs(replay, record))
        return mmb_version_damaged(version, "has malformed arcs", replay->path, err);
    replay->version = version;
    replay->base = record->base;
    return MMB_OK;
}

static mmb_status report_event(const mmb_replay *replay, const mmb_ring_record *record,
                               mmb_key bytes, mmb_ring_event_callback *visit, void *context,
                               mmb_error *err)
{
    const mmb_roster *changes = &record->changes;
    struct {
        mmb_node nodes[MMB_MAX_NODES];
        const char *zones[MMB_MAX_NODES];
    } *changed = malloc(sizeof *changed);
    if (!changed)
        return MMB_FAIL_MEMORY(err);
    for (uint32_t i = 0; i < changes->count; i++) {
        const mmb_member *member = &changes->members[i];
        changed->nodes[i] = (mmb_node){member->name, member->weight};
        changed->zones[i] = member->zone[0] ? member->zone : NULL;
    }
    visit(context, &(mmb_ring_event){.version = record->version,
                                     .action = record->action,
                                     .time = record->time,
                                     .moved = mmb_circle_share(record->moved),
                                     .changed = changed->nodes,
                                     .changed_count = changes->count,
                                     .node_count = replay->roster.count,
                                     .full_copy = mmb_is_full_copy(record),
                                     .record = bytes,
                                     .zones = changed->zones,
                                     .reverted_to = record->reverted_to});
    free(changed);
    return MMB_OK;
}

mmb_status mmb_replay_play(mmb_replay *replay, mmb_ring_event_callback *visit, void *context,
                           mmb_error *err)
{
    mmb_status status = MMB_OK;
    for (size_t i = 0; status == MMB_OK && i < replay->record_count; i++) {
        mmb_ring_record record;
        status = play(replay, replay->records[i], replay->first + i, &record, err);
        if (status == MMB_OK && visit)
            status = report_event(replay, &record, replay->records[i], visit, context, err);
        mmb_ring_record_free(&record);
    }
    return status;
}

mmb_status mmb_replay_load(const mmb_ring_db *db, uint64_t version, mmb_replay **replay,
                           mmb_error *err)
{
    MMB_TRY(mmb_replay_new(db->head.params.scheme, db->path, replay, err));
    MMB_TRY(mmb_replay_fetch_for(*replay, db, version, err));
    return mmb_replay_play(*replay, NULL, NULL, err);
}

mmb_status mmb_ring_history(const char *path, mmb_ring_event_callback *visit, void *context,
                            mmb_error *err)
{
    mmb_ring_db db;
    mmb_replay *replay = NULL;
    mmb_status status = mmb_ring_db_open(&db, path, false, (mmb_wait){0}, err);
    if (status == MMB_OK)
        status = mmb_replay_new(db.head.params.scheme, path, &replay, err);
    if (status == MMB_OK)
        status = mmb_replay_fetch(replay, &db, 1, db.head.latest, err);
    mmb_ring_db_close(&db);

    /* The versions before one that could not be fetched are still worth reporting. */
    const mmb_status played = replay ? mmb_replay_play(replay, visit, context, err) : MMB_OK;
    mmb_replay_free(replay);
    return played != MMB_OK ? played : status;
}
