#include "ring/records.h"

#include "core/bytes.h"
#include "core/error.h"
#include "core/hash.h"

#include <inttypes.h>

enum {
    HEAD_FORMAT = 0,
    HEAD_FLAGS = 4,
    HEAD_SCHEME = 8,
    HEAD_KEYS = 12,
    HEAD_VNODES = 16,
    HEAD_ZERO = 20,
    HEAD_LATEST = 24,
    FLAG_IGNORE_CASE = 1,
    FLAG_EXTENDED = 2,

    AT_BASE = 0,
    AT_TIME = 8,
    AT_MOVED = 16,
    AT_ACTION = 24,
    AT_CHANGE_COUNT = 28,
    AT_NODE_COUNT = 32,
    AT_BODY = 36,
    HAS_ZONES = 1 << 16, /* Added to the action. */

    MEMBER_WEIGHT = 0,
    MEMBER_RANK = 4,
    MEMBER_NAME = 8,

    CHECKSUM_SIZE = 8,
};

const char *mmb_ring_scheme_name(mmb_ring_scheme scheme)
{
    static const char *const names[] = {
        [MMB_BALANCED] = "balanced", [MMB_KETAMA] = "ketama", [MMB_TWEMPROXY] = "twemproxy"};
    return (size_t)scheme < MMB_LENGTH(names) ? names[scheme] : NULL;
}

const char *mmb_ring_params_complete(mmb_ring_params *params)
{
    if (params->scheme == MMB_SCHEME_DEFAULT)
        params->scheme = MMB_BALANCED;
    const bool balanced = params->scheme == MMB_BALANCED;
    if (params->keys == MMB_KEYS_DEFAULT)
        params->keys = balanced ? MMB_KEYS_TEXT : MMB_KEYS_BYTES;
    if (params->vnodes == 0 && !balanced)
        params->vnodes = MMB_DEFAULT_VNODES;
    params->ignore_case = params->ignore_case != 0;
    params->struct_size = sizeof *params;

    if (!mmb_ring_scheme_name(params->scheme))
        return "the scheme is unknown";
    if (!mmb_key_rule_name(params->keys))
        return "the key rule is unknown";
    if (params->keys == MMB_KEYS_DOMAIN)
        return "only an exact set takes the key rule domain; a ring takes host";
    if (balanced && params->vnodes != 0)
        return "a balanced ring has no virtual nodes; they are for ketama and twemproxy";
    if (params->vnodes > MMB_MAX_VNODES)
        return "a node has at most 10000 virtual nodes";
    if (!balanced && (params->keys != MMB_KEYS_BYTES || params->ignore_case))
        return "ketama and twemproxy hash a key's exact bytes; key rules are for balanced rings";
    if (params->ignore_case && params->keys != MMB_KEYS_TEXT)
        return "only text keys can ignore case";
    return NULL;
}

/* The seed is the version, or 0 for the head, so a record under another's key fails too. */
static void seal(uint8_t *bytes, size_t size, uint64_t seed)
{
    size -= CHECKSUM_SIZE;
    mmb_store64(bytes + size, XXH3_64bits_withSeed(bytes, size, seed));
}

static bool is_intact(mmb_key record, size_t least_size, uint64_t seed)
{
    if (record.size < least_size + CHECKSUM_SIZE)
        return false;
    const uint8_t *bytes = record.data;
    const size_t size = record.size - CHECKSUM_SIZE;
    return mmb_load64(bytes + size) == XXH3_64bits_withSeed(bytes, size, seed);
}

void mmb_ring_head_encode(const mmb_ring_head *head, uint8_t bytes[MMB_RING_HEAD_SIZE])
{
    mmb_store32(bytes + HEAD_FORMAT, MMB_RING_FORMAT_VERSION);
    mmb_store32(bytes + HEAD_FLAGS, (head->params.ignore_case ? FLAG_IGNORE_CASE : 0) |
                                        (head->extended ? FLAG_EXTENDED : 0));
    mmb_store32(bytes + HEAD_SCHEME, head->params.scheme);
    mmb_store32(bytes + HEAD_KEYS, head->params.keys);
    mmb_store32(bytes + HEAD_VNODES, head->params.vnodes);
    mmb_store32(bytes + HEAD_ZERO, 0);
    mmb_store64(bytes + HEAD_LATEST, head->latest);
    seal(bytes, MMB_RING_HEAD_SIZE, 0);
}

mmb_status mmb_ring_head_decode(mmb_key bytes, mmb_ring_head *head, const char *path,
                                mmb_error *err)
{
    if (!is_intact(bytes, sizeof(uint32_t), 0))
        return MMB_FAIL(err, MMB_ERR_DAMAGED, "%s: damaged: the ring's head fails its checksum",
                        path);
    const uint8_t *at = bytes.data;
    const uint32_t format = mmb_load32(at + HEAD_FORMAT);
    if (format > MMB_RING_FORMAT_VERSION)
        return MMB_FAIL(err, MMB_ERR_VERSION,
                        "%s: has ring format %" PRIu32 ", which needs a newer mmbits", path,
                        format);

    if (bytes.size == MMB_RING_HEAD_SIZE) {
        const uint32_t flags = mmb_load32(at + HEAD_FLAGS);
        *head = (mmb_ring_head){.params = {.scheme = mmb_load32(at + HEAD_SCHEME),
                                           .keys = mmb_load32(at + HEAD_KEYS),
                                           .vnodes = mmb_load32(at + HEAD_VNODES),
                                           .ignore_case = flags & FLAG_IGNORE_CASE},
                                .latest = mmb_load64(at + HEAD_LATEST),
                                .extended = flags & FLAG_EXTENDED};
        if (flags > (FLAG_IGNORE_CASE | FLAG_EXTENDED) || head->params.scheme > MMB_TWEMPROXY ||
            head->params.keys > MMB_KEYS_HOST)
            return MMB_FAIL(err, MMB_ERR_VERSION,
                            "%s: has a scheme, key rule or flag that needs a newer mmbits", path);

        /* A stored head has no default left to fill in. */
        uint8_t again[MMB_RING_HEAD_SIZE];
        const char *fault = mmb_ring_params_complete(&head->params);
        mmb_ring_head_encode(head, again);
        if (!fault && head->latest > 0 && memcmp(at, again, sizeof again) == 0)
            return MMB_OK;
    }
    return MMB_FAIL(err, MMB_ERR_DAMAGED, "%s: damaged: the ring's head is malformed", path);
}

static bool has_zones(const mmb_ring_record *record)
{
    return mmb_count_zoned(&record->changes) > 0 || mmb_count_zoned(&record->nodes) > 0;
}

bool mmb_is_extended(const mmb_ring_record *record)
{
    return record->action > MMB_RING_REMOVE || has_zones(record);
}

bool mmb_needs_arcs(const mmb_ring_record *record)
{
    return record->action == MMB_RING_ZONE || record->action == MMB_RING_REBALANCE ||
           has_zones(record);
}

/* Only a revert has anything in the body before them. */
static size_t members_offset(const mmb_ring_record *record)
{
    return AT_BODY + (record->action == MMB_RING_REVERT ? sizeof record->reverted_to : 0);
}

static size_t roster_size(const mmb_roster *roster, bool zones)
{
    size_t size = 0;
    for (uint32_t i = 0; i < roster->count; i++) {
        const mmb_member *member = &roster->members[i];
        size += MEMBER_NAME + strlen(member->name) + 1 + (zones ? strlen(member->zone) + 1 : 0);
    }
    return size;
}

size_t mmb_ring_record_size(const mmb_ring_record *record)
{
    const bool zones = has_zones(record);
    return members_offset(record) + roster_size(&record->changes, zones) +
           roster_size(&record->nodes, zones) + record->arcs.size + CHECKSUM_SIZE;
}

static uint8_t *encode_roster(const mmb_roster *roster, bool zones, uint8_t *at)
{
    for (uint32_t i = 0; i < roster->count; i++) {
        const mmb_member *member = &roster->members[i];
        mmb_store32(at + MEMBER_WEIGHT, member->weight);
        mmb_store32(at + MEMBER_RANK, member->rank);
        at = mempcpy(at + MEMBER_NAME, member->name, strlen(member->name) + 1);
        if (zones)
            at = mempcpy(at, member->zone, strlen(member->zone) + 1);
    }
    return at;
}

void mmb_ring_record_encode(const mmb_ring_record *record, uint8_t *bytes)
{
    const bool zones = has_zones(record);
    mmb_store64(bytes + AT_BASE, record->base);
    mmb_store64(bytes + AT_TIME, (uint64_t)record->time);
    mmb_store64(bytes + AT_MOVED, record->moved);
    mmb_store32(bytes + AT_ACTION, record->action | (zones ? HAS_ZONES : 0));
    mmb_store32(bytes + AT_CHANGE_COUNT, record->changes.count);
    mmb_store32(bytes + AT_NODE_COUNT, record->nodes.count);
    if (record->action == MMB_RING_REVERT)
        mmb_store64(bytes + AT_BODY, record->reverted_to);
    uint8_t *at = encode_roster(&record->changes, zones, bytes + members_offset(record));
    at = encode_roster(&record->nodes, zones, at);
    if (record->arcs.size > 0)
        memcpy(at, record->arcs.data, record->arcs.size);
    seal(bytes, mmb_ring_record_size(record), record->version);
}

/* These take from the front of `rest`, and give NULL if it is too short. */
static const uint8_t *take_bytes(mmb_key *rest, size_t size)
{
    const uint8_t *bytes = rest->data;
    if (size > rest->size)
        return NULL;
    *rest = (mmb_key){bytes + size, rest->size - size};
    return bytes;
}

static const char *take_text(mmb_key *rest)
{
    return (const char *)take_bytes(rest, strnlen(rest->data, rest->size) + 1);
}

static bool decode_roster(mmb_key *rest, uint32_t count, bool weights, bool zones,
                          mmb_roster *roster)
{
    for (const char *previous = ""; roster->count < count;) {
        const uint8_t *at = take_bytes(rest, MEMBER_NAME);
        const char *name = take_text(rest);
        const char *zone = zones ? take_text(rest) : "";
        if (!at || !name || !zone)
            return false;
        const mmb_member member = {.name = name,
                                   .zone = zone,
                                   .weight = mmb_load32(at + MEMBER_WEIGHT),
                                   .rank = mmb_load32(at + MEMBER_RANK)};
        if (mmb_name_fault(name) || strcmp(previous, name) >= 0 ||
            (zone[0] && mmb_name_fault(zone)) || member.weight > MMB_MAX_WEIGHT ||
            (member.weight > 0) != weights)
            return false;

        roster->members[roster->count++] = member;
        previous = name;
    }
    return true;
}

static bool is_well_formed(const mmb_ring_record *record, uint32_t changes, uint32_t nodes)
{
    const mmb_ring_action action = record->action;
    const uint64_t version = record->version;
    const bool full = mmb_is_full_copy(record);
    if (action == MMB_RING_REVERT &&
        (!full || record->reverted_to == 0 || record->reverted_to >= version))
        return false;
    return record->base > 0 && record->base <= version && record->moved <= (uint64_t)1 << 32 &&
           action >= MMB_RING_CREATE && action <= MMB_RING_REBALANCE &&
           (action == MMB_RING_CREATE) == (version == 1) &&
           (changes > 0) == (action <= MMB_RING_ZONE) && changes <= MMB_MAX_NODES &&
           (nodes > 0) == full && nodes <= MMB_MAX_NODES;
}

mmb_status mmb_ring_record_decode(mmb_key bytes, uint64_t version, mmb_ring_record *record,
                                  const char *path, mmb_error *err)
{
    *record = (mmb_ring_record){.version = version};
    if (!is_intact(bytes, AT_BODY, version))
        return mmb_version_damaged(version, "fails its checksum", path, err);

    const uint8_t *at = bytes.data;
    record->base = mmb_load64(at + AT_BASE);
    record->time = (int64_t)mmb_load64(at + AT_TIME);
    record->moved = mmb_load64(at + AT_MOVED);
    record->action = mmb_load32(at + AT_ACTION) & ~(uint32_t)HAS_ZONES;
    record->arcs = (mmb_key){at + AT_BODY, bytes.size - AT_BODY - CHECKSUM_SIZE};
    if (record->action == MMB_RING_REVERT && take_bytes(&record->arcs, sizeof record->reverted_to))
        record->reverted_to = mmb_load64(at + AT_BODY);
    const bool zones = mmb_load32(at + AT_ACTION) & HAS_ZONES;
    const uint32_t changes = mmb_load32(at + AT_CHANGE_COUNT);
    const uint32_t nodes = mmb_load32(at + AT_NODE_COUNT);
    if (!is_well_formed(record, changes, nodes))
        return mmb_version_damaged(version, "is malformed", path, err);

    MMB_TRY(mmb_roster_new(&record->changes, changes, err));
    MMB_TRY(mmb_roster_new(&record->nodes, nodes, err));
    if (!decode_roster(&record->arcs, changes, mmb_sets_weights(record->action), zones,
                       &record->changes) ||
        !decode_roster(&record->arcs, nodes, true, zones, &record->nodes))
        return mmb_version_damaged(version, "has a malformed list of nodes", path, err);
    return MMB_OK;
}

void mmb_ring_record_free(mmb_ring_record *record)
{
    mmb_roster_free(&record->changes);
    mmb_roster_free(&record->nodes);
}

mmb_status mmb_version_damaged(uint64_t version, const char *fault, const char *path,
                               mmb_error *err)
{
    return MMB_FAIL(err, MMB_ERR_DAMAGED, "%s: damaged: version %" PRIu64 " %s", path, version,
                    fault);
}
