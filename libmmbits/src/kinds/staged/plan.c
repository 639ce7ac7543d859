#include "kinds/staged/plan.h"

#include <math.h>

/* Each stage costs a non-member one cache miss, so the steps are as large as the promise allows: a
 * file of a million keys or more is under 3 times a Bloom filter that was made for them. */
#define SIZE_RATIO 2.9
#define SMALL_FILTER_KEYS 1e6

/* What a chain's stages have used up. */
struct totals {
    double fpr;
    double keys;
    double chunks;
};

static struct totals totals_of(const mmb_chain *chain)
{
    struct totals totals = {0};
    for (const mmb_chain_stage *each = chain->stages; each < chain->stages + chain->count; each++) {
        totals.fpr += each->fpr;
        totals.keys += (double)each->capacity;
        totals.chunks += (double)(mmb_chunks_of(each).end - each->first_chunk);
    }
    return totals;
}

static double chunks_to_grow(const mmb_header *header, struct totals totals, double keys_per_chunk)
{
    const double plain_chunks = fmax(totals.keys, SMALL_FILTER_KEYS) /
                                mmb_shape_for(mmb_target_fpr(header)).keys_per_bucket /
                                MMB_CHUNK_BUCKETS;
    const double step = fmax(floor(SIZE_RATIO * plain_chunks) - totals.chunks, totals.chunks / 2);
    return fmax(step, ((double)mmb_capacity(header) - totals.keys) / keys_per_chunk);
}

static mmb_status keys_to_follow(const mmb_file *file, const mmb_chain_stage *newest, double *keys,
                                 mmb_error *err)
{
    uint64_t cells;
    MMB_TRY(mmb_count_chunks(file, mmb_chunks_of(newest), false, &cells, err));
    const double taken = (double)mmb_keys_of_fill(mmb_size_of_stage(newest), cells);
    const bool full = cells + mmb_key_bits(newest) > newest->set_limit;
    const double burst = fmax(2 * taken, fmin(8 * taken, 2 * SMALL_FILTER_KEYS));
    *keys = fmax(full ? burst : 1.5 * taken, MMB_FIRST_CAPACITY);
    return MMB_OK;
}

/* Four sizes to each doubling, so that under a steady stream a stage fits where an old one was. */
static double round_up_size(double chunks)
{
    const double unit = fmax(ldexp(1, ilogb(chunks) - 2), 1);
    return ceil(chunks / unit) * unit;
}

/* The lowest run of this many chunks that no stage has. Only at the file's limit is it shorter. */
static mmb_chunk_range find_room(const mmb_chain *chain, uint64_t chunks)
{
    uint64_t first = 0;
    for (size_t i = 0; i < chain->count;) {
        const mmb_chunk_range taken = mmb_chunks_of(&chain->stages[i++]);
        if (taken.first < first + chunks && first < taken.end) {
            first = taken.end;
            i = 0;
        }
    }
    return (mmb_chunk_range){first, mmb_min(first + chunks, MMB_STAGED_CHUNKS)};
}

static uint32_t vacant_record(const mmb_chain *chain)
{
    uint64_t taken = 0;
    for (size_t i = 0; i < chain->count; i++)
        taken |= (uint64_t)1 << chain->stages[i].record;
    return (uint32_t)__builtin_ctzll(~taken);
}

mmb_status mmb_plan_stage(const mmb_file *file, const mmb_chain *chain, mmb_chain_stage *stage,
                          mmb_error *err)
{
    const mmb_header *header = &file->header;
    const double target = mmb_target_fpr(header);
    const struct totals totals = totals_of(chain);
    /* A window's stage may close nearly empty, so it must leave some for those that follow. */
    const double unspent = (double)mmb_hashable_keys(target) - totals.keys;
    const double keys_left = mmb_window_length(header) ? ceil(unspent / 2) : unspent;
    if (keys_left < 1)
        return MMB_FAIL(err, MMB_ERR_FULL,
                        "%s: full: a 64-bit hash cannot give an error rate of %g for more than its "
                        "%.0f keys; spread the keys over several filters",
                        file->path, target, totals.keys);

    const double fpr = mmb_stage_fpr(target, totals.fpr);
    const mmb_filter_shape shape = mmb_shape_for(fpr);
    const double keys_per_chunk = shape.keys_per_bucket * MMB_CHUNK_BUCKETS;
    double keys = (double)mmb_capacity(header);
    if (chain->count > 0 && mmb_window_length(header))
        MMB_TRY(keys_to_follow(file, &chain->stages[0], &keys, err));

    mmb_chunk_range room = {0, 0};
    if (keys_per_chunk >= 1 && chain->count < MMB_RECORDS) {
        double chunks = keys / keys_per_chunk;
        if (chain->count > 0)
            chunks = mmb_window_length(header) ? round_up_size(chunks)
                                               : chunks_to_grow(header, totals, keys_per_chunk);
        const uint64_t most_chunks = MMB_STAGED_CHUNKS;
        chunks = fmin(fmin(chunks, keys_left / keys_per_chunk), (double)most_chunks);
        room = find_room(chain, (uint64_t)ceil(chunks));
    }
    if (room.first == room.end)
        return MMB_FAIL(err, MMB_ERR_FULL,
                        "%s: full: it has about %.0f keys in %zu stages, and no room for another "
                        "within 1 TiB and its error rate; spread the keys over several filters",
                        file->path, totals.keys, chain->count);

    const uint64_t chunks = room.end - room.first;
    *stage = (mmb_chain_stage){
        .first_chunk = room.first,
        .buckets = chunks * MMB_CHUNK_BUCKETS,
        .capacity = (uint64_t)fmin((double)chunks * keys_per_chunk, keys_left),
        .fpr = fpr,
        .probes = shape.probes,
        .record = vacant_record(chain),
    };
    stage->set_limit =
        mmb_max(mmb_fill_of_keys(mmb_size_of_stage(stage), stage->capacity), mmb_key_bits(stage));
    return MMB_OK;
}
