/* A consistent-hash ring: which node owns a key, such that few keys move when the nodes change.
 *
 * One LMDB file holds every version of a ring. Lookups run on a snapshot of one version, which is
 * immutable, so threads and forked children share it with no lock. */
#ifndef MMBITS_RING_H
#define MMBITS_RING_H

#include <mmbits/keys.h>

typedef enum mmb_ring_scheme {
    MMB_SCHEME_DEFAULT = 0, /* Balanced. */
    MMB_BALANCED = 1,       /* 65,536 equal arcs, shared out by weight. */
    MMB_KETAMA = 2,         /* Places keys as libmemcached's weighted ketama does. */
    MMB_TWEMPROXY = 3,      /* Places keys as twemproxy does by default. */
} mmb_ring_scheme;

/* "balanced", "ketama" or "twemproxy"; NULL for anything else. */
MMB_API const char *mmb_ring_scheme_name(mmb_ring_scheme scheme);

#define MMB_MAX_NODES 10000
#define MMB_MAX_NODE_NAME 255
#define MMB_MAX_WEIGHT 1000000
#define MMB_DEFAULT_VNODES 160
#define MMB_MAX_VNODES 10000
#define MMB_MAX_RING_POINTS 8000000 /* Nodes times virtual nodes. */

typedef struct mmb_node {
    /* Printable UTF-8 with no '/', ',' or '=', and no space at an end. Not "." or "..". */
    const char *name;
    /* From 1 to MMB_MAX_WEIGHT. In a balanced ring, at least 1/65,536 of the total. */
    uint32_t weight;
} mmb_node;

/* What is fixed for a ring's life. A field that does not apply to the scheme must be zero. */
typedef struct mmb_ring_params {
    uint32_t struct_size;
    mmb_ring_scheme scheme;
    /* Ketama and twemproxy: the virtual nodes of a node of average weight. Only the default agrees
     * with those programs. */
    uint32_t vnodes;
    /* Balanced: text by default. The other schemes always have MMB_KEYS_BYTES. */
    mmb_key_rule keys;
    uint32_t ignore_case; /* As in mmb_params. */
} mmb_ring_params;
#define MMB_RING_PARAMS_INIT MMB_SIZED(mmb_ring_params)

/* Makes version 1, whole or not at all. It never replaces a file. The order of the nodes matters
 * only to ketama, where the first listed wins a point that two of them share. */
MMB_API mmb_status mmb_ring_create(const char *path, const mmb_ring_params *params,
                                   const mmb_node *nodes, size_t count, mmb_error *err);

typedef enum mmb_ring_action {
    MMB_RING_CREATE = 1, /* Only in the history. */
    MMB_RING_ADD = 2,    /* Nodes that are not in the ring. */
    MMB_RING_SET = 3,    /* New weights for nodes that are. */
    MMB_RING_REMOVE = 4, /* Weights are ignored. One node must remain. */
    MMB_RING_ZONE = 5,   /* Balanced: new zones, from the options. Weights are ignored. */
    /* Only in the history; each has a call of its own. */
    MMB_RING_REVERT = 6,
    MMB_RING_REBALANCE = 7,
} mmb_ring_action;

typedef struct mmb_ring_change_options {
    uint32_t struct_size;
    uint32_t flags;
    mmb_wait wait; /* For others who are changing the ring. Default: for ever. */
    /* For MMB_RING_ZONE, and optional for MMB_RING_ADD: each node's zone, named like a node, or
     * NULL or "" for none. Without the list, a node that returns has the zone that it had. */
    const char *const *zones;
} mmb_ring_change_options;
#define MMB_RING_CHANGE_OPTIONS_INIT MMB_SIZED(mmb_ring_change_options)

/* Gives the outcome and stores nothing. The file need not be writable. */
#define MMB_RING_DRY_RUN 0x1u

typedef struct mmb_ring_outcome {
    uint64_t version;
    double moved; /* The share of all keys whose owner changes, from 0 to 1. */
} mmb_ring_outcome;

/* Makes the next version in one transaction, which is on the disk when this returns. Changes from
 * several processes take effect one after another. `outcome` may be NULL.
 *
 * In a balanced ring, each key of a removed node goes to its next replica, and a node that returns
 * at the same weight gets its keys back. */
MMB_API mmb_status mmb_ring_change(const char *path, mmb_ring_action action, const mmb_node *nodes,
                                   size_t count, const mmb_ring_change_options *options,
                                   mmb_ring_outcome *outcome, mmb_error *err);

/* Makes the next version, with the nodes, zones and owners of an earlier one. */
MMB_API mmb_status mmb_ring_revert(const char *path, uint64_t version,
                                   const mmb_ring_change_options *options,
                                   mmb_ring_outcome *outcome, mmb_error *err);

/* Balanced: makes the next version, with shares as even as a new ring's. The fewest keys move. */
MMB_API mmb_status mmb_ring_rebalance(const char *path, const mmb_ring_change_options *options,
                                      mmb_ring_outcome *outcome, mmb_error *err);

/* A snapshot of one version. */
typedef struct mmb_ring mmb_ring;

typedef struct mmb_ring_open_options {
    uint32_t struct_size;
    uint64_t version; /* From 1. Default: the latest. */
    mmb_wait wait;    /* For a change that is under way. Default: 10 seconds. */
    /* Nodes of that version. The snapshot is what removing them in one change would give. */
    const char *const *down;
    size_t down_count;
} mmb_ring_open_options;
#define MMB_RING_OPEN_OPTIONS_INIT MMB_SIZED(mmb_ring_open_options)

/* On failure, *ring is NULL. An open snapshot holds no lock and keeps no change waiting. */
MMB_API mmb_status mmb_ring_open(const char *path, const mmb_ring_open_options *options,
                                 mmb_ring **ring, mmb_error *err);

/* Accepts NULL. No other call may still be using it. */
MMB_API void mmb_ring_close(mmb_ring *ring);

/* Whether the path now holds a newer version, names another file, or has been written over. It
 * takes no lock, and costs three system calls. */
MMB_API mmb_status mmb_ring_is_stale(const mmb_ring *ring, bool *stale, mmb_error *err);

typedef struct mmb_ring_info {
    uint32_t struct_size;
    uint32_t format_version;
    uint64_t version;
    uint64_t latest_version; /* When the snapshot was taken. */
    uint32_t node_count;
    uint32_t max_replicas; /* The nodes on the circle. Ketama leaves a very light one off it. */
    uint64_t total_weight;
    uint32_t zone_count;
    uint32_t zoned_node_count;
} mmb_ring_info;
#define MMB_RING_INFO_INIT MMB_SIZED(mmb_ring_info)

/* MMB_ERR_ARGUMENT unless struct_size is set. The parameters have every default filled in. */
MMB_API mmb_status mmb_ring_get_info(const mmb_ring *ring, mmb_ring_info *info);
MMB_API mmb_status mmb_ring_get_params(const mmb_ring *ring, mmb_ring_params *params);

/* Nodes are numbered from 0 in the bytewise order of their names, so a number means nothing in
 * another version. The name lives as long as the snapshot, and is NULL for a number of no node. */
MMB_API mmb_node mmb_ring_node(const mmb_ring *ring, uint32_t node);

/* It lives as long as the snapshot. NULL if the node has no zone, or there is no such node. */
MMB_API const char *mmb_ring_zone(const mmb_ring *ring, uint32_t node);

/* The part of the circle, and so of all keys, that a node owns: from 0 to 1. */
MMB_API double mmb_ring_share(const mmb_ring *ring, uint32_t node);

MMB_API mmb_status mmb_ring_locate(const mmb_ring *ring, mmb_key key, uint32_t *node,
                                   mmb_error *err);

#define MMB_NO_NODE UINT32_MAX
#define MMB_NO_TAKER (UINT32_MAX - 1)

/* Stores `replicas` nodes for each key: its owner, then the next distinct nodes clockwise. With
 * zones, no zone has a second replica until every zone has one, and so on. A node with no zone
 * counts as a zone of its own.
 *
 * On MMB_ERR_KEY every key is still answered, each malformed one with MMB_NO_NODE, and err
 * describes the first of those. */
MMB_API mmb_status mmb_ring_locate_many(const mmb_ring *ring, const mmb_key *keys, size_t count,
                                        uint32_t replicas, uint32_t *nodes, mmb_error *err);
MMB_API mmb_status mmb_ring_locate_ints(const mmb_ring *ring, const int64_t *values, size_t count,
                                        uint32_t replicas, uint32_t *nodes, mmb_error *err);

/* Finds the copies of each key that change nodes from one snapshot to another. `from` gets its
 * replicas in `before`, as from mmb_ring_locate_many. In the same place, `to` gets MMB_NO_NODE if
 * that node keeps its copy, and otherwise the node of `after` that takes the copy over.
 *
 * One of the two may have fewer nodes than `replicas`. Then `from` is MMB_NO_NODE for a copy that
 * is only made, and `to` is MMB_NO_TAKER for one that is only dropped.
 *
 * MMB_ERR_MISMATCH if the rings have different key rules. */
MMB_API mmb_status mmb_ring_moves_many(const mmb_ring *before, const mmb_ring *after,
                                       const mmb_key *keys, size_t count, uint32_t replicas,
                                       uint32_t *from, uint32_t *to, mmb_error *err);
MMB_API mmb_status mmb_ring_moves_ints(const mmb_ring *before, const mmb_ring *after,
                                       const int64_t *values, size_t count, uint32_t replicas,
                                       uint32_t *from, uint32_t *to, mmb_error *err);

/* How a version came about. It is valid only during the callback. */
typedef struct mmb_ring_event {
    uint64_t version;
    mmb_ring_action action;
    int64_t time; /* In seconds since 1970, UTC. */
    double moved; /* As in mmb_ring_outcome; 0 for version 1. */
    /* The nodes that the change named, in name order. The weight is 0 if it set none. */
    const mmb_node *changed;
    uint32_t changed_count;
    uint32_t node_count;      /* After the change. */
    bool full_copy;           /* The record holds the whole ring, and not only what changed. */
    mmb_key record;           /* As stored; format-spec describes it. */
    const char *const *zones; /* Of the changed nodes, each NULL for none. */
    uint64_t reverted_to;     /* For MMB_RING_REVERT; otherwise 0. */
} mmb_ring_event;
typedef void mmb_ring_event_callback(void *context, const mmb_ring_event *event);

/* Checks every version, oldest first, and gives each to `visit`, which may be NULL. No lock is
 * held meanwhile. On MMB_ERR_DAMAGED, the versions before the damage have been visited. */
MMB_API mmb_status mmb_ring_history(const char *path, mmb_ring_event_callback *visit, void *context,
                                    mmb_error *err);

/* Whether a file that begins with these bytes is an LMDB file, as every ring is. */
MMB_API bool mmb_has_ring_magic(const void *bytes, size_t size);
#define MMB_RING_MAGIC_SIZE 28

#endif
