#include "ring/points.h"

#include "core/bytes.h"
#include "core/error.h"

#include <inttypes.h>
#include <md5.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    POINTS_PER_DIGEST = MD5_DIGEST_LENGTH / sizeof(uint32_t)
};

/* What a node's points are hashed from: its name, less memcached's default port. */
struct label {
    const mmb_member *member;
    size_t size;
};

static int compare_labels(const void *left, const void *right)
{
    const struct label *a = left;
    const struct label *b = right;
    if (a->size != b->size)
        return a->size < b->size ? -1 : 1;
    return memcmp(a->member->name, b->member->name, a->size);
}

static int compare_ranks(const void *left, const void *right)
{
    const uint32_t a = ((const struct label *)left)->member->rank;
    const uint32_t b = ((const struct label *)right)->member->rank;
    return a == b ? compare_labels(left, right) : (a > b) - (a < b);
}

/* Puts the nodes in the order in which they win ties. */
static mmb_status order_labels(struct label *labels, mmb_ring_scheme scheme,
                               const mmb_roster *roster, const char *path, mmb_error *err)
{
    for (uint32_t i = 0; i < roster->count; i++) {
        const char *name = roster->members[i].name;
        const char *port = strrchr(name, ':');
        const bool implied = port && strcmp(port, ":11211") == 0;
        labels[i].member = &roster->members[i];
        labels[i].size = implied ? (size_t)(port - name) : strlen(name);
    }
    qsort(labels, roster->count, sizeof *labels, compare_labels);
    for (uint32_t i = 1; i < roster->count; i++)
        if (compare_labels(&labels[i - 1], &labels[i]) == 0)
            return MMB_FAIL(err, MMB_ERR_ARGUMENT,
                            "%s: '%s' and '%s' are the same node, as 11211 is the default port",
                            path, labels[i - 1].member->name, labels[i].member->name);
    if (scheme == MMB_KETAMA)
        qsort(labels, roster->count, sizeof *labels, compare_ranks);
    return MMB_OK;
}

static uint32_t points_of(uint32_t weight, uint64_t total, uint32_t nodes, uint32_t vnodes)
{
    if (vnodes != MMB_DEFAULT_VNODES)
        return (uint32_t)((uint64_t)weight * nodes * vnodes / total);
    /* Both programs round every step to single precision, which costs 25 equal nodes a digest. */
    const float share = (float)weight / (float)total;
    return POINTS_PER_DIGEST * (uint32_t)(share * 160.0F / 4.0F * (float)nodes);
}

static void digest(const void *bytes, size_t size, uint8_t out[MD5_DIGEST_LENGTH])
{
    MD5_CTX context;
    MD5Init(&context);
    MD5Update(&context, size ? bytes : "", size);
    MD5Final(out, &context);
}

static void hash_label(struct label label, uint32_t low_bits, uint64_t *points, uint32_t count)
{
    uint8_t words[MD5_DIGEST_LENGTH];
    for (uint32_t i = 0; i < count; i++) {
        if (i % POINTS_PER_DIGEST == 0) {
            char text[MMB_MAX_NODE_NAME + sizeof "-4294967295"];
            const int size = snprintf(text, sizeof text, "%.*s-%" PRIu32, (int)label.size,
                                      label.member->name, i / POINTS_PER_DIGEST);
            digest(text, (size_t)size, words);
        }
        points[i] = (uint64_t)mmb_load32(words + i % POINTS_PER_DIGEST * 4) << 32 | low_bits;
    }
}

/* Points are uniform, so a counting sort by their high bits leaves about one in each bucket for an
 * insertion sort, and leaves the index for lookups behind. */
static void sort_points(mmb_points *circle, const uint64_t *unsorted, size_t buckets)
{
    uint64_t *points = circle->points;
    for (uint32_t i = 0; i < circle->count; i++)
        circle->starts[mmb_point_position(unsorted[i]) >> circle->shift]++;
    for (size_t bucket = 1; bucket < buckets; bucket++)
        circle->starts[bucket] += circle->starts[bucket - 1];
    for (uint32_t i = 0; i < circle->count; i++)
        points[--circle->starts[mmb_point_position(unsorted[i]) >> circle->shift]] = unsorted[i];

    for (uint32_t i = 1; i < circle->count; i++) {
        const uint64_t point = points[i];
        uint32_t at = i;
        for (; at > 0 && points[at - 1] > point; at--)
            points[at] = points[at - 1];
        points[at] = point;
    }
    points[circle->count] = (uint64_t)UINT32_MAX << 32 | mmb_point_node(points[0]);
}

static mmb_status place_labels(mmb_points *circle, const struct label *labels,
                               const mmb_roster *roster, uint32_t vnodes, mmb_error *err)
{
    const uint64_t total = mmb_total_weight(roster);
    for (uint32_t i = 0; i < roster->count; i++)
        circle->count += points_of(roster->members[i].weight, total, roster->count, vnodes);

    const unsigned bucket_bits = mmb_log2(circle->count | 1) + 1;
    circle->shift = 32 - bucket_bits;
    circle->starts = calloc((size_t)1 << bucket_bits, sizeof *circle->starts);
    circle->points = calloc(circle->count + 1, sizeof *circle->points);
    uint64_t *unsorted = calloc(circle->count + 1, sizeof *unsorted);
    const bool allocated = circle->starts && circle->points && unsorted;
    if (allocated) {
        uint64_t *next = unsorted;
        for (uint32_t place = 0; place < roster->count; place++) {
            const mmb_member *member = labels[place].member;
            const uint32_t count = points_of(member->weight, total, roster->count, vnodes);
            hash_label(labels[place], place << 16 | (uint32_t)(member - roster->members), next,
                       count);
            next += count;
        }
        sort_points(circle, unsorted, (size_t)1 << bucket_bits);
    }
    free(unsorted);
    return allocated ? MMB_OK : MMB_FAIL_MEMORY(err);
}

mmb_status mmb_points_place(mmb_points *circle, const mmb_ring_params *params,
                            const mmb_roster *roster, const char *path, mmb_error *err)
{
    *circle = (mmb_points){0};
    if ((uint64_t)roster->count * params->vnodes > MMB_MAX_RING_POINTS)
        return MMB_FAIL(err, MMB_ERR_ARGUMENT,
                        "%s: %" PRIu32 " nodes of %" PRIu32
                        " virtual nodes are more than the limit of %d in all",
                        path, roster->count, params->vnodes, MMB_MAX_RING_POINTS);

    struct label *labels = calloc(roster->count, sizeof *labels);
    if (!labels)
        return MMB_FAIL_MEMORY(err);
    mmb_status status = order_labels(labels, params->scheme, roster, path, err);
    if (status == MMB_OK)
        status = place_labels(circle, labels, roster, params->vnodes, err);
    free(labels);
    return status;
}

void mmb_points_free(mmb_points *circle)
{
    free(circle->points);
    free(circle->starts);
    *circle = (mmb_points){0};
}

/* twemproxy calls this fnv1a_64, but keeps 32 bits of it, and does not hash the empty key. It reads
 * bytes as `char`, and this follows its builds for x86-64, where that is signed. */
static uint32_t twemproxy_hash(const uint8_t *bytes, size_t size)
{
    uint32_t hash = size > 0 ? 0x84222325 : 0;
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ bytes[i] ^ (bytes[i] < 0x80 ? 0 : 0xFFFFFF00)) * 0x1B3;
    return hash;
}

uint32_t mmb_key_position(mmb_ring_scheme scheme, mmb_key key)
{
    if (scheme == MMB_TWEMPROXY)
        return twemproxy_hash(key.data, key.size);
    uint8_t words[MD5_DIGEST_LENGTH];
    digest(key.data, key.size, words);
    return mmb_load32(words);
}

/* One past the last position that a point owns. */
static uint64_t end_of(uint64_t point)
{
    return (uint64_t)mmb_point_position(point) + 1;
}

void mmb_points_measure(const mmb_points *circle, uint64_t *owned)
{
    uint64_t start = 0;
    for (uint32_t i = 0; i <= circle->count; i++) {
        owned[mmb_point_node(circle->points[i])] += end_of(circle->points[i]) - start;
        start = end_of(circle->points[i]);
    }
}

uint64_t mmb_points_moved(const mmb_points *before, const uint16_t *renumbered,
                          const mmb_points *after)
{
    uint64_t moved = 0;
    const uint64_t *old = before->points;
    const uint64_t *new = after->points;
    for (uint64_t start = 0, end; start <= UINT32_MAX; start = end) {
        end = mmb_min(end_of(*old), end_of(*new));
        if (renumbered[mmb_point_node(*old)] != mmb_point_node(*new))
            moved += end - start;
        old += end_of(*old) == end;
        new += end_of(*new) == end;
    }
    return moved;
}
