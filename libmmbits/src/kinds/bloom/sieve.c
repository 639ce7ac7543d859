/* A sieve keeps its first hashes in a list, so that few keys get a filter of the right size. When
 * the list is full, they move to the largest filter that the budget allows. A sample of the hashes
 * tells, at any time, whether the filter still meets its error rate. */
#include "core/hash.h"
#include "core/system.h"
#include "kinds/bloom/query.h"
#include "kinds/bloom/sample.h"
#include "kinds/bloom/sizing.h"

#include <inttypes.h>
#include <mmbits/sieve.h>
#include <pthread.h>
#include <stdlib.h>

#define BUCKET_SIZE (MMB_BUCKET_POSITIONS / 8)
#define MIN_MEMORY (16 * MMB_MIB)
#define MAX_MEMORY (MMB_MAX_BUCKETS * BUCKET_SIZE)
/* The list takes one part in this many of the budget. */
#define LIST_SHARE 16
#define NO_PASS UINT64_MAX

struct mmb_sieve {
    mmb_params params;
    const mmb_kernels *kernels;
    uint64_t memory;
    uint64_t passes; /* Zero until settled. */
    uint64_t pass;
    uint64_t memory_for_one_pass;
    uint64_t capacity; /* Of all passes together. */

    /* Adders hold this for the sample, the list and the filter's bits. The filter's place and
     * buckets are set once, under it, and then stay. */
    pthread_mutex_t mutex;
    mmb_sample sample;
    uint64_t *list; /* NULL once there is a filter. */
    size_t listed;
    mmb_header header; /* Only its hasher, probes and buckets matter. */
    uint8_t *filter;
};

static size_t list_size(const mmb_sieve *sieve)
{
    return sieve->memory / LIST_SHARE;
}

static size_t filter_size(const mmb_sieve *sieve)
{
    return mmb_buckets(&sieve->header) * BUCKET_SIZE;
}

static uint64_t most_buckets(const mmb_sieve *sieve)
{
    return (sieve->memory - list_size(sieve) - MMB_SAMPLE_MEMORY) / BUCKET_SIZE;
}

/* The inverse of most_buckets, in whole MiB. */
static uint64_t memory_for_buckets(uint64_t buckets)
{
    const uint64_t share = mmb_divide_up(buckets * BUCKET_SIZE + MMB_SAMPLE_MEMORY, LIST_SHARE - 1);
    return mmb_max(mmb_round_up(share * LIST_SHARE, MMB_MIB), MIN_MEMORY);
}

static mmb_status header_for(mmb_params params, uint64_t capacity, mmb_header *header,
                             mmb_error *err)
{
    params.capacity = capacity;
    return mmb_header_of_params(&params, header, err);
}

static mmb_status prepare(mmb_sieve *sieve, const mmb_params *params, mmb_error *err)
{
    MMB_TRY(mmb_resolve_params(params, &sieve->params, err));
    if (sieve->params.kind != MMB_BLOOM || sieve->params.capacity != 0)
        return MMB_FAIL(err, MMB_ERR_ARGUMENT,
                        "a sieve takes the parameters of a Bloom filter, with no capacity");
    if (sieve->memory < MIN_MEMORY)
        return MMB_FAIL(err, MMB_ERR_ARGUMENT, "a sieve needs at least %zu MiB of memory",
                        MIN_MEMORY / MMB_MIB);
    MMB_TRY(header_for(sieve->params, 1, &sieve->header, err));
    MMB_TRY(mmb_sample_init(&sieve->sample, err));
    sieve->list = mmb_pages_new(list_size(sieve), MMB_SMALL_PAGES);
    return sieve->list ? MMB_OK : MMB_FAIL_MEMORY(err);
}

mmb_status mmb_sieve_new(const mmb_params *params, uint64_t memory, mmb_sieve **sieve,
                         mmb_error *err)
{
    *sieve = NULL;
    mmb_sieve *made = calloc(1, sizeof *made);
    if (!made)
        return MMB_FAIL_MEMORY(err);
    made->kernels = mmb_best_kernels();
    made->memory = mmb_min(memory, MAX_MEMORY);
    pthread_mutex_init(&made->mutex, NULL);

    const mmb_status status = prepare(made, params, err);
    if (status == MMB_OK)
        *sieve = made;
    else
        mmb_sieve_free(made);
    return status;
}

void mmb_sieve_free(mmb_sieve *sieve)
{
    if (!sieve)
        return;
    mmb_pages_free(sieve->filter, filter_size(sieve));
    mmb_pages_free(sieve->list, list_size(sieve));
    mmb_sample_free(&sieve->sample);
    pthread_mutex_destroy(&sieve->mutex);
    free(sieve);
}

/* The hash is mixed first, so that its slice says nothing of the buckets that it picks. */
static bool in_pass(const mmb_sieve *sieve, uint64_t hash)
{
    return sieve->passes <= 1 || mmb_reduce(mmb_next_random(&hash), sieve->passes) == sieve->pass;
}

/* Sets the bits of a block of hashes, holding `mutex` for the stores alone, unless it is NULL. */
static void set_bits(mmb_sieve *sieve, const uint64_t *hashes, size_t count, pthread_mutex_t *mutex)
{
    for (unsigned round = 0; round < mmb_probes(&sieve->header); round++) {
        mmb_probe probes[MMB_QUERY_BLOCK];
        mmb_locate(&sieve->header, sieve->filter, round, hashes, count, probes, 1);
        if (mutex)
            pthread_mutex_lock(mutex);
        sieve->kernels->set_probes(probes, count);
        if (mutex)
            pthread_mutex_unlock(mutex);
    }
}

static mmb_status replace_list(mmb_sieve *sieve, uint64_t buckets, mmb_error *err)
{
    sieve->header.positions = buckets * MMB_BUCKET_POSITIONS;
    sieve->filter = mmb_pages_new(filter_size(sieve), MMB_HUGE_PAGES);
    if (!sieve->filter)
        return MMB_FAIL_MEMORY(err);
    for (size_t at = 0; at < sieve->listed; at += MMB_QUERY_BLOCK)
        set_bits(sieve, sieve->list + at, mmb_min(sieve->listed - at, MMB_QUERY_BLOCK), NULL);
    mmb_pages_free(sieve->list, list_size(sieve));
    sieve->list = NULL;
    return MMB_OK;
}

/* Lists the hashes while there is room, and from then on sets their bits. */
static mmb_status add_hashes(mmb_sieve *sieve, uint64_t *hashes, size_t count, mmb_error *err)
{
    mmb_status status = MMB_OK;
    pthread_mutex_lock(&sieve->mutex);
    mmb_sample_add(&sieve->sample, hashes, count);
    const bool listed = sieve->list && sieve->listed + count <= list_size(sieve) / sizeof *hashes;
    if (listed) {
        memcpy(sieve->list + sieve->listed, hashes, count * sizeof *hashes);
        sieve->listed += count;
    } else if (sieve->list) {
        status = replace_list(sieve, most_buckets(sieve), err);
    }
    pthread_mutex_unlock(&sieve->mutex);
    if (status != MMB_OK || listed)
        return status;

    size_t wanted = 0;
    for (size_t i = 0; i < count; i++) {
        hashes[wanted] = hashes[i];
        wanted += in_pass(sieve, hashes[i]);
    }
    set_bits(sieve, hashes, wanted, &sieve->mutex);
    return MMB_OK;
}

static mmb_status add(mmb_sieve *sieve, mmb_batch batch, mmb_error *err)
{
    const mmb_key_rule rule = sieve->params.keys;
    MMB_TRY(mmb_check_batch(rule, batch, err));
    for (size_t at = 0; at < batch.count; at += MMB_QUERY_BLOCK) {
        const mmb_batch block = mmb_batch_slice(batch, at, MMB_QUERY_BLOCK);
        uint64_t hashes[MMB_QUERY_BLOCK];
        const size_t valid = mmb_hash_batch(&sieve->header.hasher, block, hashes);
        MMB_TRY(mmb_error_at(err, add_hashes(sieve, hashes, valid, err), at));
        if (valid < block.count)
            return mmb_invalid_key(rule, batch, at + valid, err);
    }
    return MMB_OK;
}

mmb_status mmb_sieve_add_many(mmb_sieve *sieve, const mmb_key *keys, size_t count, mmb_error *err)
{
    return add(sieve, mmb_key_batch(keys, count), err);
}

mmb_status mmb_sieve_add_ints(mmb_sieve *sieve, const int64_t *values, size_t count, mmb_error *err)
{
    return add(sieve, mmb_value_batch(values, count), err);
}

static mmb_status plan_passes(mmb_sieve *sieve, mmb_error *err)
{
    const uint64_t keys = mmb_sample_capacity(&sieve->sample);
    mmb_header whole;
    MMB_TRY(header_for(sieve->params, keys, &whole, err));
    if (sieve->list)
        MMB_TRY(replace_list(sieve, mmb_min(mmb_buckets(&whole), most_buckets(sieve)), err));

    /* A capacity allows for three standard deviations, which covers slices of uneven size. */
    const uint64_t each = mmb_filter_capacity(sieve->params.fpr, mmb_buckets(&sieve->header));
    sieve->passes = mmb_divide_up(keys, mmb_max(each, 1));
    sieve->capacity = sieve->passes * each;
    sieve->pass = sieve->passes == 1 ? 0 : NO_PASS;
    sieve->memory_for_one_pass = memory_for_buckets(mmb_buckets(&whole));
    return MMB_OK;
}

mmb_status mmb_sieve_settle(mmb_sieve *sieve, uint64_t *passes, uint64_t *memory_for_one_pass,
                            mmb_error *err)
{
    if (sieve->passes == 0)
        MMB_TRY(plan_passes(sieve, err));
    *passes = sieve->passes;
    *memory_for_one_pass = sieve->memory_for_one_pass;
    return MMB_OK;
}

static mmb_status require_settled(const mmb_sieve *sieve, mmb_error *err)
{
    return sieve->passes > 0 ? MMB_OK
                             : MMB_FAIL(err, MMB_ERR_ARGUMENT, "call mmb_sieve_settle first");
}

mmb_status mmb_sieve_begin_pass(mmb_sieve *sieve, uint64_t pass, mmb_error *err)
{
    MMB_TRY(require_settled(sieve, err));
    if (pass >= sieve->passes)
        return MMB_FAIL(err, MMB_ERR_ARGUMENT, "there is no pass %" PRIu64 "; the last is %" PRIu64,
                        pass, sieve->passes - 1);
    memset(sieve->filter, 0, filter_size(sieve));
    sieve->pass = pass;
    return MMB_OK;
}

static mmb_status ask_block(void *context, mmb_batch block, mmb_answer *answers, size_t *valid,
                            mmb_error *err)
{
    mmb_sieve *sieve = context;
    uint64_t hashes[MMB_QUERY_BLOCK];
    *valid = mmb_hash_batch(&sieve->header.hasher, block, hashes);
    for (size_t i = 0; i < *valid; i++)
        answers[i] = in_pass(sieve, hashes[i]);
    return mmb_probe_candidates(&sieve->header, sieve->filter, NULL, 0, hashes, *valid, answers,
                                err);
}

static mmb_status ask(mmb_sieve *sieve, mmb_batch batch, mmb_answer *answers, mmb_error *err)
{
    MMB_TRY(require_settled(sieve, err));
    if (sieve->pass == NO_PASS)
        return MMB_FAIL(err, MMB_ERR_FULL,
                        "to meet the error rate, the keys need %" PRIu64 " passes, or %" PRIu64
                        " MiB of memory",
                        sieve->passes, sieve->memory_for_one_pass / MMB_MIB);
    if (mmb_sample_capacity(&sieve->sample) > sieve->capacity)
        return MMB_FAIL(err, MMB_ERR_FULL,
                        "the keys have grown in number since they were first read, and the filter "
                        "would miss its error rate");
    return mmb_ask_blocks(sieve->params.keys, ask_block, sieve, MMB_QUERY_BLOCK, batch, answers,
                          err);
}

mmb_status mmb_sieve_has_many(mmb_sieve *sieve, const mmb_key *keys, size_t count,
                              mmb_answer *answers, mmb_error *err)
{
    return ask(sieve, mmb_key_batch(keys, count), answers, err);
}

mmb_status mmb_sieve_has_ints(mmb_sieve *sieve, const int64_t *values, size_t count,
                              mmb_answer *answers, mmb_error *err)
{
    return ask(sieve, mmb_value_batch(values, count), answers, err);
}
