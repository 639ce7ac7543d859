#include "ring/roster.h"

#include "core/error.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

mmb_status mmb_roster_new(mmb_roster *roster, uint32_t room, mmb_error *err)
{
    *roster = (mmb_roster){.members = calloc(room + 1, sizeof *roster->members)};
    return roster->members ? MMB_OK : MMB_FAIL_MEMORY(err);
}

void mmb_roster_free(mmb_roster *roster)
{
    free(roster->members);
    *roster = (mmb_roster){0};
}

uint64_t mmb_total_weight(const mmb_roster *roster)
{
    uint64_t total = 0;
    for (uint32_t i = 0; i < roster->count; i++)
        total += roster->members[i].weight;
    return total;
}

uint32_t mmb_count_zoned(const mmb_roster *roster)
{
    uint32_t zoned = 0;
    for (uint32_t i = 0; i < roster->count; i++)
        zoned += roster->members[i].zone[0] != '\0';
    return zoned;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const mmb_member *)a)->name, ((const mmb_member *)b)->name);
}

uint16_t mmb_roster_find(const mmb_roster *roster, const char *name)
{
    const mmb_member *found = bsearch(&(mmb_member){.name = name}, roster->members, roster->count,
                                      sizeof *roster->members, compare_names);
    return found ? (uint16_t)(found - roster->members) : MMB_GONE;
}

void mmb_roster_match(const mmb_roster *before, const mmb_roster *after, uint16_t *renumbered)
{
    for (uint32_t old = 0, next = 0; old < before->count;) {
        const int order =
            next < after->count ? compare_names(&before->members[old], &after->members[next]) : -1;
        if (order <= 0)
            renumbered[old++] = order == 0 ? (uint16_t)next : MMB_GONE;
        if (order >= 0)
            next++;
    }
}

/* A name has to serve as a file name, in a list joined by commas, and in NAME=WEIGHT. */
const char *mmb_name_fault(const char *name)
{
    const size_t size = strlen(name);
    if (size == 0)
        return "is empty";
    if (size > MMB_MAX_NODE_NAME)
        return "is longer than 255 bytes";
    if (!mmb_is_printable(name, size))
        return "holds a control character, or is not UTF-8";
    if (strpbrk(name, "/,="))
        return "holds '/', ',' or '='";
    if (name[0] == ' ' || name[size - 1] == ' ')
        return "begins or ends with a space";
    if (strcmp(name, ".") == 0 || strcmp(name, "..") == 0)
        return "names a folder";
    return NULL;
}

static mmb_status check_name(const char *name, const char *of, const char *path, mmb_error *err)
{
    const char *fault = mmb_name_fault(name);
    if (fault)
        return MMB_FAIL(err, MMB_ERR_ARGUMENT, "%s: the %s name '%s' %s", path, of,
                        mmb_excerpt_of(name, strlen(name)).text, fault);
    return MMB_OK;
}

static mmb_status check_member(const mmb_member *member, mmb_ring_action action, const char *path,
                               mmb_error *err)
{
    MMB_TRY(check_name(member->name, "node", path, err));
    if (mmb_sets_weights(action) && (member->weight == 0 || member->weight > MMB_MAX_WEIGHT))
        return MMB_FAIL(err, MMB_ERR_ARGUMENT,
                        "%s: the weight of '%s' is %" PRIu32 ", and must be from 1 to %d", path,
                        member->name, member->weight, MMB_MAX_WEIGHT);
    return member->zone[0] ? check_name(member->zone, "zone", path, err) : MMB_OK;
}

static mmb_status too_many(size_t count, const char *path, mmb_error *err)
{
    return MMB_FAIL(err, MMB_ERR_ARGUMENT, "%s: %zu nodes are more than the limit of %d", path,
                    count, MMB_MAX_NODES);
}

mmb_status mmb_roster_import(mmb_roster *changes, const mmb_ring_request *request,
                             uint32_t first_rank, const char *path, mmb_error *err)
{
    const size_t count = request->count;
    if (count == 0)
        return MMB_FAIL(err, MMB_ERR_ARGUMENT, "%s: name at least one node", path);
    if (count > MMB_MAX_NODES)
        return too_many(count, path, err);

    MMB_TRY(mmb_roster_new(changes, (uint32_t)count, err));
    for (uint32_t i = 0; i < count; i++) {
        const mmb_node node = request->nodes[i];
        const mmb_member member = {.name = node.name ? node.name : "",
                                   .zone =
                                       request->zones && request->zones[i] ? request->zones[i] : "",
                                   .weight = mmb_sets_weights(request->action) ? node.weight : 0,
                                   .rank = first_rank ? first_rank + i : 0};
        MMB_TRY(mmb_error_at(err, check_member(&member, request->action, path, err), i));
        changes->members[changes->count++] = member;
    }

    qsort(changes->members, count, sizeof *changes->members, compare_names);
    for (size_t i = 1; i < count; i++)
        if (compare_names(&changes->members[i - 1], &changes->members[i]) == 0)
            return MMB_FAIL(err, MMB_ERR_ARGUMENT, "%s: the node '%s' is named twice", path,
                            changes->members[i].name);
    return MMB_OK;
}

static void append(mmb_roster *roster, mmb_member member, uint16_t *number)
{
    *number = member.weight ? (uint16_t)roster->count : MMB_GONE;
    if (member.weight)
        roster->members[roster->count++] = member;
}

mmb_status mmb_roster_apply(const mmb_roster *before, mmb_ring_action action,
                            const mmb_roster *changes, mmb_roster *after, uint16_t *renumbered,
                            const char *path, mmb_error *err)
{
    const bool adding = action == MMB_RING_CREATE || action == MMB_RING_ADD;
    MMB_TRY(mmb_roster_new(after, before->count + changes->count, err));

    uint32_t old = 0;
    for (uint32_t i = 0; i < changes->count; i++) {
        const mmb_member change = changes->members[i];
        for (; old < before->count && compare_names(&before->members[old], &change) < 0; old++)
            append(after, before->members[old], &renumbered[old]);

        const bool known = old < before->count && !compare_names(&before->members[old], &change);
        if (known == adding)
            return MMB_FAIL(err, MMB_ERR_ARGUMENT, "%s: the node '%s' is %s in the ring", path,
                            change.name, known ? "already" : "not");
        if (adding) {
            after->members[after->count++] = change;
        } else {
            mmb_member changed = before->members[old];
            if (action == MMB_RING_ZONE)
                changed.zone = change.zone;
            else
                changed.weight = change.weight;
            append(after, changed, &renumbered[old++]);
        }
    }
    for (; old < before->count; old++)
        append(after, before->members[old], &renumbered[old]);

    if (after->count == 0)
        return MMB_FAIL(err, MMB_ERR_ARGUMENT,
                        "%s: the ring would be empty; add a node before removing the last", path);
    return after->count > MMB_MAX_NODES ? too_many(after->count, path, err) : MMB_OK;
}
