/* The values that a ring keeps in LMDB, with no I/O. format-spec/ring.md describes them. */
#ifndef MMB_RING_RECORDS_H
#define MMB_RING_RECORDS_H

#include "ring/arcs.h"

#define MMB_RING_FORMAT_VERSION 1
#define MMB_RING_HEAD_SIZE 40

/* The one record that a change rewrites. */
typedef struct mmb_ring_head {
    mmb_ring_params params;
    uint64_t latest;
    bool extended; /* Some record is, so readers that know no such record must keep out. */
} mmb_ring_head;

/* Fills in the defaults. Returns what is wrong with the parameters, or NULL. */
const char *mmb_ring_params_complete(mmb_ring_params *params);

void mmb_ring_head_encode(const mmb_ring_head *head, uint8_t bytes[MMB_RING_HEAD_SIZE]);
mmb_status mmb_ring_head_decode(mmb_key bytes, mmb_ring_head *head, const char *path,
                                mmb_error *err);

/* The record of one version. Its names and arcs point into the bytes that it was decoded from. */
typedef struct mmb_ring_record {
    uint64_t version;
    uint64_t base; /* The last version, up to this one, whose record is a full copy. */
    mmb_ring_action action;
    int64_t time;
    uint64_t moved; /* Of the circle's 2^32 positions. */
    uint64_t reverted_to;
    mmb_roster changes;
    mmb_roster nodes; /* Only in a full copy. */
    /* Balanced: in a full copy, every arc's owner. Otherwise, mmb_arc_move for each that moved. */
    mmb_key arcs;
} mmb_ring_record;

typedef struct mmb_arc_move {
    uint16_t arc;
    uint16_t owner;
} mmb_arc_move;

static inline bool mmb_is_full_copy(const mmb_ring_record *record)
{
    return record->base == record->version;
}

static inline double mmb_circle_share(uint64_t positions)
{
    return (double)positions / 0x1p32;
}

/* Whether it has an action after MMB_RING_REMOVE, or a node in a zone. */
bool mmb_is_extended(const mmb_ring_record *record);

/* Whether it has zones or rebalances, which the schemes of other programs do not allow. */
bool mmb_needs_arcs(const mmb_ring_record *record);

size_t mmb_ring_record_size(const mmb_ring_record *record);
void mmb_ring_record_encode(const mmb_ring_record *record, uint8_t *bytes);

/* Call mmb_ring_record_free afterwards, even on failure. */
mmb_status mmb_ring_record_decode(mmb_key bytes, uint64_t version, mmb_ring_record *record,
                                  const char *path, mmb_error *err);
void mmb_ring_record_free(mmb_ring_record *record);

/* Fails with MMB_ERR_DAMAGED. `fault` ends a sentence that begins with the version. */
mmb_status mmb_version_damaged(uint64_t version, const char *fault, const char *path,
                               mmb_error *err);

#endif
