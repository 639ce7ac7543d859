/* Sorting byte strings that several threads give. Each sorts its own, and all spill to one file. */
#ifndef MMB_SPILL_SHARED_SORTER_H
#define MMB_SPILL_SHARED_SORTER_H

#include "core/threads.h"
#include "spill/sorter.h"

#include <pthread.h>

typedef struct mmb_shared_sorter {
    size_t memory_each;
    pthread_mutex_t mutex; /* Of the runs. */
    mmb_runs runs;
    struct {
        _Alignas(64) mmb_sorter sorter;
    } each[MMB_MAX_THREADS];
} mmb_shared_sorter;

/* It takes no memory before its first string. */
void mmb_shared_sorter_init(mmb_shared_sorter *shared, size_t memory_each, const char *temp_dir);
void mmb_shared_sorter_free(mmb_shared_sorter *shared);

/* MMB_ERR_MEMORY for a string of more than about a third of a thread's memory. */
mmb_status mmb_shared_sorter_add(mmb_shared_sorter *shared, unsigned thread, mmb_key string,
                                 mmb_error *err);

mmb_status mmb_shared_sorter_finish(mmb_shared_sorter *shared, unsigned threads,
                                    mmb_string_visitor *visit, void *context, mmb_error *err);

#endif
