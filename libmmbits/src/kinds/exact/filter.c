#include "kinds/exact/filter.h"

#include "core/hash.h"

#include <stdlib.h>

static uint64_t word_of(mmb_key string)
{
    return mmb_probe_word(XXH3_64bits(string.data, string.size), 0);
}

mmb_status mmb_filter_strings(const mmb_exact *exact, const mmb_key *strings, size_t count,
                              uint8_t *passes, mmb_error *err)
{
    const uint64_t buckets = mmb_filter_buckets(MMB_TOTAL(exact, strings));
    mmb_probe probes[MMB_FILTER_BATCH];
    for (size_t i = 0; i < count; i++) {
        const uint64_t word = word_of(strings[i]);
        const uint64_t offset = mmb_probe_bucket(word, buckets) * MMB_BUCKET_SIZE;
        MMB_TRY(mmb_touch_part(exact, MMB_FILTER, offset, 1, err));
        probes[i] = (mmb_probe){(uint8_t *)mmb_part_bytes(exact, MMB_FILTER, offset),
                                mmb_probe_pattern(word)};
        mmb_fetch_far(probes[i].bucket);
    }
    exact->file->kernels->test_probes(probes, count, passes);
    return MMB_OK;
}

mmb_status mmb_keep_filter_word(mmb_partitions *words, mmb_key string, mmb_error *err)
{
    const uint64_t word = word_of(string);
    uint8_t *record;
    while (!(record = mmb_partitions_append(words, mmb_reduce(word, words->count), sizeof word)))
        MMB_TRY(mmb_partitions_spill(words, err));
    mmb_store64(record, word);
    return MMB_OK;
}

/* The buckets of one partition. */
struct slice {
    uint8_t *bytes;
    uint64_t first;
    uint64_t buckets; /* Of the whole filter. */
};

static mmb_status set_words(void *context, const uint8_t *records, size_t size, mmb_error *err)
{
    (void)err;
    const struct slice *slice = context;
    mmb_probe probes[MMB_FILTER_BATCH];
    for (size_t at = 0; at < size;) {
        size_t count = 0;
        for (; count < MMB_FILTER_BATCH && at < size; count++, at += sizeof(uint64_t)) {
            const uint64_t word = mmb_load64(records + at);
            const uint64_t bucket = mmb_probe_bucket(word, slice->buckets) - slice->first;
            probes[count] =
                (mmb_probe){slice->bytes + bucket * MMB_BUCKET_SIZE, mmb_probe_pattern(word)};
        }
        mmb_best_kernels()->set_probes(probes, count);
    }
    return MMB_OK;
}

static mmb_status write_slices(const mmb_partitions *words, struct slice *slice, size_t room,
                               mmb_spool *filter, mmb_error *err)
{
    memset(slice->bytes, 0, room);
    for (size_t i = 0; i < words->count; i++) {
        MMB_TRY(mmb_partitions_visit(words, i, set_words, slice, err));

        /* The next partition may share a bucket with this one. */
        const uint64_t end = slice->buckets * (i + 1) / words->count;
        const size_t size = (end - slice->first) * MMB_BUCKET_SIZE;
        MMB_TRY(mmb_spool_write(filter, slice->bytes, size, err));
        memmove(slice->bytes, slice->bytes + size, MMB_BUCKET_SIZE);
        memset(slice->bytes + MMB_BUCKET_SIZE, 0, size);
        slice->first = end;
    }
    return MMB_OK;
}

mmb_status mmb_write_filter(const mmb_partitions *words, uint64_t strings, mmb_spool *filter,
                            mmb_error *err)
{
    const uint64_t buckets = mmb_filter_buckets(strings);
    const size_t room = (buckets / words->count + 2) * MMB_BUCKET_SIZE;
    struct slice slice = {aligned_alloc(MMB_BUCKET_SIZE, room), 0, buckets};
    if (!slice.bytes)
        return MMB_FAIL_MEMORY(err);
    const mmb_status status = write_slices(words, &slice, room, filter, err);
    free(slice.bytes);
    return status;
}
