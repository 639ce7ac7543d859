/* Batches of 24-byte keys, each made from its number, and our filter of the first so many. */
#ifndef MMBITS_BENCH_NUMBERED_KEYS_H
#define MMBITS_BENCH_NUMBERED_KEYS_H

#include "../generate.h"

enum {
    BATCH = 2048
};

struct batch {
    uint64_t words[BATCH][3];
    mmb_key keys[BATCH];
};

/* Only a key's first word changes after this, so that making keys takes little of a time. */
static inline void prepare_batch(struct batch *batch, uint64_t seed)
{
    for (size_t i = 0; i < BATCH; i++) {
        batch->words[i][1] = scatter64(1, seed);
        batch->words[i][2] = scatter64(2, seed);
        batch->keys[i] = (mmb_key){batch->words[i], sizeof batch->words[i]};
    }
}

/* Returns how many there are, from `first` up to `end`. */
static inline size_t set_keys(struct batch *batch, uint64_t first, uint64_t end)
{
    const size_t count = end - first < BATCH ? end - first : BATCH;
    for (size_t i = 0; i < count; i++)
        batch->words[i][0] = first + i;
    return count;
}

static inline mmb_builder *start_filter(const char *path, uint64_t capacity, double fpr,
                                        unsigned threads)
{
    mmb_params params = MMB_PARAMS_INIT;
    params.keys = MMB_KEYS_BYTES;
    params.capacity = capacity;
    params.fpr = fpr;
    mmb_build_options options = MMB_BUILD_OPTIONS_INIT;
    options.threads = threads;
    mmb_builder *builder;
    mmb_error error;
    check(mmb_build_start(path, &params, &options, &builder, &error), &error);
    return builder;
}

static inline void add_keys(mmb_builder *builder, uint64_t first, uint64_t end, uint64_t seed)
{
    struct batch batch;
    mmb_error error;
    prepare_batch(&batch, seed);
    for (size_t count; (count = set_keys(&batch, first, end)) > 0; first += count)
        check(mmb_build_add_many(builder, batch.keys, count, &error), &error);
}

static inline void finish_build(mmb_builder *builder)
{
    mmb_error error;
    check(mmb_build_finish(builder, &error), &error);
}

#endif
