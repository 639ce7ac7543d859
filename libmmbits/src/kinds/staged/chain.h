/* The stages of a file, as its directory had them in one epoch. */
#ifndef MMB_KINDS_STAGED_CHAIN_H
#define MMB_KINDS_STAGED_CHAIN_H

#include "kinds/bloom/sizing.h"
#include "kinds/kind.h"
#include "store/count.h"
#include "store/directory.h"

/* The header's other fields lie where a Bloom filter has them. */
enum {
    AT_WINDOW = 56
};

_Static_assert(MMB_CHUNK_BUCKETS == MMB_CHUNK_SIZE / 64 && MMB_GAP_BUCKETS == MMB_PAGE_SIZE / 64 &&
                   MMB_GROUP_BUCKETS == MMB_CHUNK_BUCKETS << MMB_GROUP_SHIFT,
               "the kernels have the container's layout");

#define MMB_STAGED_CHUNKS (MMB_MAX_BUCKETS / MMB_CHUNK_BUCKETS)

/* In milliseconds. 0 in a growing filter. */
static inline int64_t mmb_window_length(const mmb_header *header)
{
    return (int64_t)mmb_load64(header->bytes + AT_WINDOW);
}

/* Milliseconds since 1970. The coarse clock lags, and would shorten a key's life by as much. */
static inline int64_t mmb_real_time(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* For lookups and adds, which in a growing filter do not depend on it. */
static inline int64_t mmb_time_for(const mmb_header *header)
{
    return mmb_window_length(header) ? mmb_real_time() : 0;
}

typedef struct mmb_chain_stage {
    /* A record's words, in their order. */
    uint64_t serial;
    uint64_t first_chunk;
    uint64_t buckets;
    uint64_t set_limit;
    uint64_t capacity;
    double fpr;
    int64_t start;

    uint32_t probes; /* Its tag. */
    uint32_t record; /* Its place in the directory. */
} mmb_chain_stage;

typedef struct mmb_chain {
    uint64_t epoch;
    size_t count;
    mmb_chain_stage stages[MMB_RECORDS]; /* The newest first. */
} mmb_chain;

mmb_chain_stage mmb_stage_of_record(const mmb_record *record);
mmb_record mmb_record_of_stage(const mmb_chain_stage *stage);

/* As in mmb_schema. */
const char *mmb_check_stage(const mmb_record *records, size_t index);
void mmb_spell_stage(const mmb_header *header, const mmb_record *record, mmb_field *field);

static inline mmb_chunk_range mmb_chunks_of(const mmb_chain_stage *stage)
{
    return (mmb_chunk_range){stage->first_chunk,
                             stage->first_chunk + mmb_divide_up(stage->buckets, MMB_CHUNK_BUCKETS)};
}

static inline mmb_filter_size mmb_size_of_stage(const mmb_chain_stage *stage)
{
    return (mmb_filter_size){stage->buckets, stage->probes};
}

/* The most bits that one key can set. */
static inline uint64_t mmb_key_bits(const mmb_chain_stage *stage)
{
    return (uint64_t)stage->probes * MMB_LANES;
}

static inline int64_t mmb_expiry_of(const mmb_header *header, const mmb_chain_stage *stage)
{
    const int64_t window = mmb_window_length(header);
    return window ? stage->start + window + window / 4 : MMB_NEVER;
}

/* Reads and checks the directory. */
mmb_status mmb_read_chain(const mmb_file *file, mmb_chain *chain, mmb_error *err);

/* The same from the handle's copy, while the epoch lasts. All the stages' chunks are then mapped.
 */
mmb_status mmb_current_chain(mmb_set *set, mmb_chain *chain, mmb_error *err);

/* Fills in all of a directory's records. */
void mmb_records_of_chain(const mmb_chain *chain, mmb_record records[MMB_RECORDS]);

#endif
