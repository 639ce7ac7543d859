/* Sorted runs of byte strings in a temporary file, and merging them. */
#ifndef MMB_SPILL_RUNS_H
#define MMB_SPILL_RUNS_H

#include "core/bytes.h"
#include "spill/scratch.h"

#include <mmbits/keys.h>

#define MMB_RUN_BUFFER_SIZE (64 * MMB_KIB)

/* Zero but for the file's folder, it has no runs. */
typedef struct mmb_runs {
    mmb_scratch file;
    uint64_t *ends; /* Each run starts where the one before it ends. */
    size_t count;
    size_t longest;
    uint8_t *buffer;
    size_t buffered;
} mmb_runs;

static inline int mmb_compare_strings(mmb_key a, mmb_key b)
{
    const int order = memcmp(a.data, b.data, mmb_min(a.size, b.size));
    return order != 0 ? order : (a.size > b.size) - (a.size < b.size);
}

/* The first 8 bytes, padded with zeros, as a number. It settles most comparisons. */
static inline uint64_t mmb_string_prefix(mmb_key string)
{
    uint64_t prefix = 0;
    if (string.size >= sizeof prefix)
        prefix = mmb_load64(string.data);
    else
        memcpy(&prefix, string.data, string.size);
    return __builtin_bswap64(prefix);
}

/* The string is borrowed for the length of the call. */
typedef mmb_status mmb_string_visitor(void *context, mmb_key string, mmb_error *err);

/* Adds a string to the run in progress. Its context is the mmb_runs. */
mmb_string_visitor mmb_runs_write;
mmb_status mmb_runs_end_run(mmb_runs *runs, mmb_error *err);

typedef struct mmb_run_merge {
    uint8_t *memory; /* For at least two of the longest string and a buffer each. */
    size_t memory_size;
    uint64_t limit; /* The most strings to visit. */
} mmb_run_merge;

mmb_status mmb_runs_merge(mmb_runs *runs, const mmb_run_merge *merge, mmb_string_visitor *visit,
                          void *context, mmb_error *err);

void mmb_runs_free(mmb_runs *runs);

#endif
