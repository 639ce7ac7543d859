/* Where a hash lands in a stage, and the lookup that queries and adds share. */
#ifndef MMB_KINDS_STAGED_QUERY_H
#define MMB_KINDS_STAGED_QUERY_H

#include "kinds/staged/chain.h"

#define MMB_STAGED_BLOCK 1024

/* One of the probes that a key makes in a stage. */
typedef struct mmb_stage_round {
    uint8_t *payload; /* Where chunk 0 is mapped. */
    uint64_t first_bucket;
    uint64_t buckets;
    uint64_t seed;
} mmb_stage_round;

static inline mmb_stage_round mmb_round_of(const mmb_file *file, const mmb_chain_stage *stage,
                                           unsigned round)
{
    return (mmb_stage_round){mmb_chunk_bytes(file, 0), stage->first_chunk * MMB_CHUNK_BUCKETS,
                             stage->buckets, mmb_probe_seed(&file->header, round)};
}

/* Also starts to fetch the bucket, and gives its chunk. */
MMB_INLINE mmb_probe mmb_locate_in_stage(mmb_stage_round round, uint64_t hash, uint64_t *chunk)
{
    const uint64_t word = mmb_probe_word(hash, round.seed);
    const uint64_t bucket = round.first_bucket + mmb_probe_bucket(word, round.buckets);
    *chunk = bucket / MMB_CHUNK_BUCKETS;
    uint8_t *line = mmb_grouped_bucket(round.payload, bucket);
    mmb_fetch_far(line);
    return (mmb_probe){line, mmb_probe_pattern(word)};
}

/* Answers up to MMB_STAGED_BLOCK hashes, all from one epoch, whose chain it leaves in *chain. */
mmb_status mmb_find_hashes(mmb_set *set, const uint64_t *hashes, size_t count, mmb_chain *chain,
                           mmb_answer *answers, mmb_error *err);

#endif
