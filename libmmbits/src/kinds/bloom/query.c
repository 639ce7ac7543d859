/* Membership. Out of cache, a query costs one memory access, so each block of keys is first located
 * and prefetched, and only then tested. */
#include "kinds/bloom/query.h"

#include "core/key_hash.h"
#include "kinds/dense/positions.h"
#include "sets/set.h"
#include "simd/cells.h"

enum {
    BLOCK = MMB_QUERY_BLOCK,
    /* A CPU drops prefetches from a longer burst, so hashing and prefetching take turns by it. */
    STRIDE = 16,
};

/* As an mmb_block_query, but each answer is the value of the key's cell. */
MMB_INLINE mmb_status read_cells(mmb_file *file, unsigned cell_bits, mmb_batch block,
                                 uint8_t *cells, size_t *valid, mmb_error *err)
{
    const mmb_header *header = &file->header;
    const uint8_t *payload = file->payload;
    const uint64_t span = header->positions;
    const unsigned chunk_shift = header->chunk_shift;

    uint64_t positions[BLOCK];
    size_t count = 0;
    for (size_t done = STRIDE; done == STRIDE; count += done) {
        done =
            mmb_positions_to_ask(header, mmb_batch_slice(block, count, STRIDE), positions + count);
        for (size_t i = count; i < count + done; i++)
            mmb_fetch_far(payload + (positions[i] < span ? positions[i] * cell_bits / 8 : 0));
    }

    for (size_t i = 0; i < count; i++) {
        const uint64_t position = positions[i];
        bool has_bytes = false;
        if (position < span)
            MMB_TRY(mmb_touch(file, position >> chunk_shift, &has_bytes, err));
        cells[i] = has_bytes ? (uint8_t)mmb_cell(payload, position, cell_bits) : 0;
    }
    *valid = count;
    return MMB_OK;
}

static mmb_status ask_bitmap(void *file, mmb_batch block, mmb_answer *answers, size_t *valid,
                             mmb_error *err)
{
    return read_cells(file, 1, block, answers, valid, err);
}

static mmb_status ask_counts(void *context, mmb_batch block, mmb_answer *answers, size_t *valid,
                             mmb_error *err)
{
    mmb_file *file = context;
    return read_cells(file, file->header.cell_bits, block, answers, valid, err);
}

static mmb_status ask_tally(void *file, mmb_batch block, mmb_answer *answers, size_t *valid,
                            mmb_error *err)
{
    MMB_TRY(ask_counts(file, block, answers, valid, err));
    for (size_t i = 0; i < *valid; i++)
        answers[i] = answers[i] > 0;
    return MMB_OK;
}

static mmb_status test_probes(void *context, mmb_probe *probes, size_t count, uint8_t *hits,
                              mmb_error *err)
{
    mmb_file *file = context;
    static _Alignas(64) uint8_t empty_line[64 * MMB_COUNTER_BITS];
    for (size_t i = mmb_all_readable(file) ? count : 0; i < count; i++) {
        bool has_bytes;
        const uint64_t chunk = (uint64_t)(probes[i].line - file->payload) / MMB_CHUNK_SIZE;
        MMB_TRY(mmb_touch(file, chunk, &has_bytes, err));
        if (!has_bytes)
            probes[i].line = empty_line;
    }
    if (file->header.kind == MMB_BLOOM)
        file->kernels->test_probes(probes, count, hits);
    else
        mmb_test_counters(probes, count, hits);
    return MMB_OK;
}

/* Most strangers fail their first probe, so each later one is made only for the keys left. */
mmb_status mmb_probe_candidates(const mmb_prober *prober, unsigned first_round, uint64_t *hashes,
                                size_t count, mmb_answer *answers, mmb_error *err)
{
    uint16_t places[BLOCK];
    for (unsigned round = first_round; round < prober->header->probes; round++) {
        size_t left = 0;
        for (size_t i = 0; i < count; i++) {
            const uint16_t place = round == first_round ? (uint16_t)i : places[i];
            places[left] = place;
            hashes[left] = hashes[i];
            left += answers[place] != MMB_NO;
        }
        count = left;

        mmb_probe probes[BLOCK];
        uint8_t hits[BLOCK];
        mmb_locate(prober->header, prober->payload, round, hashes, count, probes, 1);
        MMB_TRY(prober->test(prober->context, probes, count, hits, err));
        for (size_t i = 0; i < count; i++)
            answers[places[i]] = hits[i];
    }
    return MMB_OK;
}

static mmb_status ask_filter(void *context, mmb_batch block, mmb_answer *answers, size_t *valid,
                             mmb_error *err)
{
    mmb_file *file = context;
    const mmb_header *header = &file->header;
    uint64_t hashes[BLOCK];
    mmb_probe probes[BLOCK];
    size_t count = 0;
    for (size_t done = STRIDE; done == STRIDE; count += done) {
        done =
            mmb_hash_batch(&header->hasher, mmb_batch_slice(block, count, STRIDE), hashes + count);
        mmb_locate(header, file->payload, 0, hashes + count, done, probes + count, 1);
    }

    *valid = count;
    MMB_TRY(test_probes(file, probes, count, answers, err));
    const mmb_prober prober = {header, file->payload, test_probes, file};
    return mmb_probe_candidates(&prober, 1, hashes, count, answers, err);
}

static mmb_status ask_checked_bloom(void *context, mmb_batch block, mmb_answer *answers,
                                    size_t *valid, mmb_error *err)
{
    mmb_set *set = context;
    mmb_file *file = &set->file;
    uint64_t hashes[MMB_KERNEL_BATCH];
    *valid = file->kernels->probe_keys(&set->bloom, block, hashes, answers);

    const mmb_prober prober = {&file->header, file->payload, test_probes, file};
    for (size_t at = 0; at < *valid; at += BLOCK)
        MMB_TRY(mmb_probe_candidates(&prober, 1, hashes + at, mmb_min(BLOCK, *valid - at),
                                     answers + at, err));
    return MMB_OK;
}

mmb_status mmb_ask_blocks(mmb_key_rule rule, mmb_block_query *query, void *context,
                          size_t block_size, mmb_batch batch, mmb_answer *answers, mmb_error *err)
{
    MMB_TRY(mmb_check_batch(rule, batch, err));

    size_t first_invalid = batch.count;
    for (size_t at = 0; at < batch.count;) {
        const mmb_batch block = mmb_batch_slice(batch, at, block_size);
        size_t valid;
        MMB_TRY(query(context, block, answers + at, &valid, err));
        at += valid;
        if (valid < block.count) {
            first_invalid = mmb_min(first_invalid, at);
            answers[at++] = MMB_INVALID;
        }
    }
    return first_invalid < batch.count ? mmb_invalid_key(rule, batch, first_invalid, err) : MMB_OK;
}

static bool is_checked_bloom(const mmb_file *file, mmb_batch batch)
{
    return file->header.kind == MMB_BLOOM && file->header.lines <= UINT32_MAX &&
           mmb_all_readable(file) && mmb_hashes_directly(&file->header.hasher, batch);
}

mmb_status mmb_ask(mmb_set *set, mmb_batch batch, mmb_answer *answers, mmb_error *err)
{
    static mmb_block_query *const queries[] = {[MMB_BLOOM] = ask_filter,
                                               [MMB_BITMAP] = ask_bitmap,
                                               [MMB_COUNTING] = ask_filter,
                                               [MMB_TALLY] = ask_tally};
    mmb_file *file = &set->file;
    const mmb_key_rule rule = file->header.hasher.rule;
    const mmb_status status =
        is_checked_bloom(file, batch)
            ? mmb_ask_blocks(rule, ask_checked_bloom, set, MMB_KERNEL_BATCH, batch, answers, err)
            : mmb_ask_blocks(rule, queries[file->header.kind], file, BLOCK, batch, answers, err);
    return mmb_conclude(set, status, err);
}

static mmb_status ask_one(mmb_set *set, mmb_batch batch, bool *found, mmb_error *err)
{
    mmb_answer answer = MMB_NO;
    const mmb_status status = mmb_ask(set, batch, &answer, err);
    *found = status == MMB_OK && answer == MMB_YES;
    return status;
}

__attribute__((noinline)) static mmb_status has_any_key(mmb_set *set, mmb_key key, bool *found,
                                                        mmb_error *err)
{
    const mmb_header *header = &set->file.header;
    const mmb_batch batch = mmb_key_batch(&key, 1);
    if (!atomic_load_explicit(&set->single_rule, memory_order_relaxed) && header->probes == 1 &&
        header->hasher.seed == 0 && is_checked_bloom(&set->file, batch))
        atomic_store_explicit(&set->single_rule, (int)header->hasher.rule, memory_order_relaxed);
    return ask_one(set, batch, found, err);
}

mmb_status mmb_has(mmb_set *set, mmb_key key, bool *found, mmb_error *err)
{
    const int rule = atomic_load_explicit(&set->single_rule, memory_order_relaxed);
    const bool is_text = !MMB_UNLIKELY(rule != MMB_KEYS_TEXT);
    if (is_text ? mmb_is_usual(key, true) : rule && mmb_is_usual(key, false))
        return set->file.kernels->probe_key[(key.size - 1) / 16](&set->bloom, key, found, err);
    return has_any_key(set, key, found, err);
}

mmb_status mmb_has_int(mmb_set *set, int64_t value, bool *found, mmb_error *err)
{
    const mmb_header *header = &set->file.header;
    const uint64_t position = mmb_position_of(header, value);
    if (header->kind != MMB_BITMAP || position >= header->positions ||
        !mmb_is_readable(&set->file, position >> header->chunk_shift))
        return ask_one(set, mmb_value_batch(&value, 1), found, err);
    *found = mmb_cell(set->file.payload, position, 1);
    return mmb_file_is_overwritten(&set->file) ? set->bloom.overwritten(&set->bloom, found, err)
                                               : MMB_OK;
}

mmb_status mmb_has_many(mmb_set *set, const mmb_key *keys, size_t count, mmb_answer *answers,
                        mmb_error *err)
{
    return mmb_ask(set, mmb_key_batch(keys, count), answers, err);
}

mmb_status mmb_has_ints(mmb_set *set, const int64_t *values, size_t count, mmb_answer *answers,
                        mmb_error *err)
{
    return mmb_ask(set, mmb_value_batch(values, count), answers, err);
}

mmb_status mmb_tally_of(mmb_set *set, const int64_t *values, size_t count, uint8_t *tallies,
                        mmb_error *err)
{
    MMB_TRY(mmb_require_exact(&set->file, "say how often one was added", err));
    const mmb_status status = mmb_ask_blocks(set->file.header.hasher.rule, ask_counts, &set->file,
                                             BLOCK, mmb_value_batch(values, count), tallies, err);
    return mmb_conclude(set, status, err);
}
