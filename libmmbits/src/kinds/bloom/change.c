/* Changing a Bloom or counting filter in place.
 *
 * Keys in prepared chunks are applied in bulk, in a hold of every stripe. Any other key, or one
 * that comes alone, is first read with no lock: what changes nothing dirties nothing, cannot run
 * out of disk, and waits for nobody. */
#include "kinds/bloom/bloom.h"
#include "kinds/bloom/probe.h"
#include "kinds/bloom/sizing.h"
#include "simd/cells.h"
#include "store/count.h"
#include "store/hold.h"
#include "store/prepare.h"

enum {
    BLOCK_PROBES = 256
};

/* The probes of consecutive keys, each key's together. It starts to fetch their buckets. */
MMB_INLINE void locate(const mmb_file *file, unsigned per_key, const uint64_t *hashes, size_t count,
                       mmb_probe *probes)
{
    for (unsigned round = 0; round < per_key; round++)
        mmb_locate(&file->header, file->payload, round, hashes, count, probes + round, per_key);
}

static uint64_t byte_of(const mmb_file *file, mmb_probe probe)
{
    return (uint64_t)(probe.bucket - file->payload);
}

/* How many probes at the front lie in prepared chunks. */
MMB_INLINE size_t count_prepared(const mmb_writer *writer, const mmb_probe *probes, size_t count)
{
    size_t ready = mmb_all_prepared(writer) ? count : 0;
    while (ready < count &&
           mmb_is_prepared(writer, byte_of(writer->file, probes[ready]) / MMB_CHUNK_SIZE))
        ready++;
    return ready;
}

MMB_INLINE void add_keys(const mmb_file *file, const mmb_hold *hold, const mmb_probe *probes,
                         size_t count, mmb_answer *answers)
{
    const unsigned per_key = mmb_probes(&file->header);
    uint8_t fresh[BLOCK_PROBES];
    if (!mmb_has_counters(&file->header))
        file->kernels->add_probes(probes, count * per_key, fresh, hold->delta);
    else
        mmb_raise_counters(probes, count * per_key, fresh, hold->delta);

    memset(answers, MMB_YES, count);
    for (unsigned round = 0; round < per_key; round++)
        for (size_t key = 0; key < count; key++)
            answers[key] &= fresh[key * per_key + round] == 0;
}

static bool picked_earlier(const mmb_probe *probes, unsigned round, unsigned lane)
{
    for (unsigned earlier = 0; earlier < round; earlier++)
        if (probes[earlier].bucket == probes[round].bucket &&
            mmb_probe_cell(probes[earlier], lane) == mmb_probe_cell(probes[round], lane))
            return true;
    return false;
}

/* How many distinct cells of one key are zero. */
static unsigned count_missing(const mmb_header *header, const mmb_probe *probes)
{
    unsigned missing = 0;
    for (unsigned round = 0; round < mmb_probes(header); round++)
        for (unsigned lane = 0; lane < MMB_LANES; lane++)
            if (!mmb_cell(probes[round].bucket, mmb_probe_cell(probes[round], lane),
                          header->cell_bits))
                missing += !picked_earlier(probes, round, lane);
    return missing;
}

static bool would_change(const mmb_header *header, mmb_operation operation, bool present)
{
    if (mmb_is_removal(operation))
        return present;
    return !present || (operation == MMB_ADD && mmb_has_counters(header));
}

/* The outcome for a key that changes nothing. One non-member shows that a list to remove is not one
 * of members, and each false positive in the rest of it would take counts from real keys. */
static mmb_status pass_over(mmb_operation operation)
{
    return operation == MMB_REMOVE ? MMB_ERR_ABSENT : MMB_OK;
}

static mmb_status fail_full(const mmb_file *file, uint64_t cells_set, const char *cause,
                            mmb_error *err)
{
    char sequel[160];
    snprintf(sequel, sizeof sequel, "%s%s", cause,
             mmb_kind_of(&file->header) == &mmb_bloom_kind
                 ? "; a growing filter can go on from its keys"
                 : "");
    return mmb_fail_full(&file->header, file->path, cells_set, sequel, err);
}

/* For a filter that records no limit, where no hold runs out of room. This comes ahead of a look at
 * the keys, since in a filter that was stored with every cell set they would all seem present. */
__attribute__((cold)) static mmb_status check_fill(const mmb_file *file, mmb_operation operation,
                                                   mmb_error *err)
{
    if (operation != MMB_ADD && operation != MMB_TEST_AND_ADD)
        return MMB_OK;
    uint64_t cells_set;
    MMB_TRY(atomic_load(&file->state->stale) ? mmb_cells_set(file, &cells_set, err)
                                             : mmb_read_count(file, &cells_set, err));
    if (cells_set <= mmb_fill_limit(&file->header))
        return MMB_OK;
    return fail_full(file, cells_set, ", and it takes most new keys for members", err);
}

/* Looks at a key's cells before it changes any. */
static mmb_status apply_carefully(const mmb_file *file, mmb_hold hold, mmb_operation operation,
                                  const mmb_probe *probes, mmb_answer *answer, mmb_error *err)
{
    const unsigned missing = count_missing(&file->header, probes);
    *answer = missing == 0;
    if (!would_change(&file->header, operation, missing == 0))
        return pass_over(operation);
    /* Only a holder of every stripe can find too little room, and its room is the filter's. */
    if (missing > mmb_hold_room(&hold))
        return fail_full(file, file->header.set_limit - mmb_hold_room(&hold),
                         ", and more would take the error rate past twice its target", err);

    if (mmb_is_removal(operation))
        mmb_lower_counters(probes, mmb_probes(&file->header), hold.delta);
    else
        add_keys(file, &hold, probes, 1, answer);
    return MMB_OK;
}

/* Applies `count` keys whose chunks are prepared, and adds to *done as many as it could. */
static mmb_status change_prepared(mmb_writer *writer, mmb_operation operation, mmb_stripes stripes,
                                  const mmb_probe *probes, size_t count, mmb_answer *answers,
                                  size_t *done, mmb_error *err)
{
    const mmb_file *file = writer->file;
    const unsigned per_key = mmb_probes(&file->header);
    const uint64_t most_cells = mmb_is_removal(operation) ? 0 : count * per_key * MMB_LANES;
    if (mmb_is_removal(operation))
        MMB_TRY(mmb_prepare_to_lower(writer, err));

    mmb_hold hold;
    MMB_TRY(mmb_hold_begin(writer, stripes, most_cells, &hold, err));
    mmb_status status = MMB_OK;
    size_t applied = 0;

    /* Setting bits again changes nothing, so a Bloom filter's test-and-add is its add. */
    if ((operation == MMB_ADD || !mmb_has_counters(&file->header)) &&
        most_cells <= hold.first_room) {
        add_keys(file, &hold, probes, count, answers);
        applied = count;
    }
    while (applied < count && status == MMB_OK) {
        status = apply_carefully(file, hold, operation, probes + applied * per_key,
                                 answers + applied, err);
        applied += status == MMB_OK;
    }

    MMB_TRY(mmb_hold_end(writer, &hold, MMB_OK, err));
    *done += applied;
    return status;
}

static bool is_present(const mmb_file *file, const mmb_probe *probes)
{
    uint8_t hits[MMB_MAX_PROBES];
    if (!mmb_has_counters(&file->header))
        file->kernels->test_probes(probes, mmb_probes(&file->header), hits);
    else
        mmb_test_counters(probes, mmb_probes(&file->header), hits);
    return !memchr(hits, 0, mmb_probes(&file->header));
}

MMB_INLINE mmb_stripes stripes_of(const mmb_file *file, const mmb_probe *probes, unsigned count)
{
    mmb_stripes stripes = 0;
    for (unsigned round = 0; round < count; round++)
        stripes |= mmb_stripe_of(byte_of(file, probes[round]));
    return stripes;
}

__attribute__((noinline)) static mmb_status change_alone(mmb_writer *writer,
                                                         mmb_operation operation,
                                                         const mmb_probe *probes,
                                                         mmb_answer *answer, mmb_error *err)
{
    mmb_file *file = writer->file;
    const unsigned per_key = mmb_probes(&file->header);
    const mmb_stripes stripes = stripes_of(file, probes, per_key);
    bool has_bytes = true;
    if (count_prepared(writer, probes, per_key) < per_key)
        for (unsigned round = 0; round < per_key && has_bytes; round++)
            MMB_TRY(
                mmb_touch(file, byte_of(file, probes[round]) / MMB_CHUNK_SIZE, &has_bytes, err));
    *answer = has_bytes && is_present(file, probes);
    if (!would_change(&file->header, operation, *answer)) {
        MMB_TRY(mmb_check_lease(writer, err));
        return pass_over(operation);
    }

    for (unsigned round = 0; round < per_key; round++)
        MMB_TRY(mmb_prepare(writer, byte_of(file, probes[round]) / MMB_CHUNK_SIZE, err));
    atomic_store_explicit(&writer->left[mmb_first_stripe(stripes)].expects_new_key, true,
                          memory_order_relaxed);
    size_t done = 0;
    return change_prepared(writer, operation, stripes, probes, 1, answer, &done, err);
}

/* Adds a key to a Bloom filter with a hold first, and only then a look at its buckets. What follows
 * that look is short, so the CPU reaches the caller's next key and starts its cache miss before
 * this one's is over. After a key that was present, the next is first looked at with no lock. */
MMB_INLINE mmb_status add_expecting_new(mmb_writer *writer, const mmb_probe *probes,
                                        unsigned per_key, mmb_answer *answer, mmb_error *err)
{
    const mmb_file *file = writer->file;
    const mmb_stripes stripes = stripes_of(file, probes, per_key);
    atomic_bool *expects_new_key = &writer->left[mmb_first_stripe(stripes)].expects_new_key;
    if (!atomic_load_explicit(expects_new_key, memory_order_relaxed) ||
        count_prepared(writer, probes, per_key) < per_key)
        return change_alone(writer, MMB_ADD, probes, answer, err);

    mmb_hold hold;
    mmb_expect_hold(writer, stripes);
    if (!mmb_try_hold(writer, stripes, per_key * MMB_LANES, &hold))
        return change_alone(writer, MMB_ADD, probes, answer, err);
    uint8_t fresh[MMB_MAX_PROBES];
    file->kernels->add_probes(probes, per_key, fresh, hold.delta);
    *answer = *hold.delta == hold.first_delta;
    atomic_store_explicit(expects_new_key, !*answer, memory_order_relaxed);
    return mmb_hold_end(writer, &hold, MMB_OK, err);
}

mmb_status mmb_filter_add_hash(mmb_writer *writer, mmb_operation operation, uint64_t hash,
                               mmb_answer *answer, mmb_error *err)
{
    const mmb_file *file = writer->file;
    const mmb_header *header = &file->header;
    if (!mmb_records_limit(header))
        MMB_TRY(check_fill(file, operation, err));

    mmb_probe probes[MMB_MAX_PROBES];
    if (!mmb_has_counters(header) && mmb_probes(header) == 1) {
        mmb_locate_buckets(header, file->payload, 64, 0, &hash, 1, probes, 1);
        return add_expecting_new(writer, probes, 1, answer, err);
    }
    locate(file, mmb_probes(header), &hash, 1, probes);
    if (!mmb_has_counters(header))
        return add_expecting_new(writer, probes, mmb_probes(header), answer, err);
    return change_alone(writer, operation, probes, answer, err);
}

mmb_status mmb_filter_change(mmb_writer *writer, mmb_operation operation, mmb_batch batch,
                             mmb_answer *answers, size_t *done, mmb_error *err)
{
    const mmb_file *file = writer->file;
    const unsigned per_key = mmb_probes(&file->header);
    uint64_t hashes[MMB_CHANGE_BATCH];
    const size_t count = mmb_hash_batch(&file->header.hasher, batch, hashes);
    if (count == 0)
        return mmb_invalid_key(file->header.hasher.rule, batch, 0, err);

    while (*done < count) {
        if (!mmb_records_limit(&file->header))
            MMB_TRY(check_fill(file, operation, err));
        mmb_probe block[BLOCK_PROBES];
        const size_t first = *done;
        const size_t keys = mmb_min(count - first, BLOCK_PROBES / per_key);
        locate(file, per_key, hashes + first, keys, block);

        for (size_t at = 0; at < keys; at = *done - first) {
            const mmb_probe *probes = block + at * per_key;
            const size_t ready = count_prepared(writer, probes, (keys - at) * per_key) / per_key;
            if (ready > 1) {
                mmb_expect_hold(writer, MMB_ALL_STRIPES);
                MMB_TRY(change_prepared(writer, operation, MMB_ALL_STRIPES, probes, ready,
                                        answers + *done, done, err));
            } else {
                MMB_TRY(change_alone(writer, operation, probes, answers + *done, err));
                ++*done;
            }
        }
    }
    return MMB_OK;
}
