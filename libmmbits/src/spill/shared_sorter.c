#include "spill/shared_sorter.h"

#include "core/error.h"

void mmb_shared_sorter_init(mmb_shared_sorter *shared, size_t memory_each, const char *temp_dir)
{
    *shared = (mmb_shared_sorter){.memory_each = memory_each, .runs.file.folder = temp_dir};
    pthread_mutex_init(&shared->mutex, NULL);
}

void mmb_shared_sorter_free(mmb_shared_sorter *shared)
{
    for (size_t i = 0; i < MMB_MAX_THREADS; i++)
        mmb_sorter_free(&shared->each[i].sorter);
    mmb_runs_free(&shared->runs);
    pthread_mutex_destroy(&shared->mutex);
}

static mmb_status spill(void *context, size_t thread, unsigned worker, mmb_error *err)
{
    (void)worker;
    mmb_shared_sorter *shared = context;
    mmb_sorter *sorter = &shared->each[thread].sorter;
    if (sorter->count == 0)
        return MMB_OK;
    mmb_sorter_sort(sorter);

    pthread_mutex_lock(&shared->mutex);
    mmb_status status = mmb_sorter_drain(sorter, mmb_runs_write, &shared->runs, err);
    if (status == MMB_OK)
        status = mmb_runs_end_run(&shared->runs, err);
    pthread_mutex_unlock(&shared->mutex);
    return status;
}

mmb_status mmb_shared_sorter_add(mmb_shared_sorter *shared, unsigned thread, mmb_key string,
                                 mmb_error *err)
{
    mmb_sorter *sorter = &shared->each[thread].sorter;
    if (3 * string.size + 256 * MMB_KIB > shared->memory_each)
        return MMB_FAIL(err, MMB_ERR_MEMORY,
                        "a key of %zu bytes cannot be sorted in a thread's %zu MiB; allow more "
                        "memory, or fewer threads",
                        string.size, shared->memory_each / MMB_MIB);
    if (!sorter->memory)
        MMB_TRY(mmb_sorter_init(sorter, shared->memory_each, UINT64_MAX, NULL, err));
    if (!mmb_sorter_has_room(sorter, string.size))
        MMB_TRY(spill(shared, thread, 0, err));
    return mmb_sorter_add(sorter, string, (mmb_key){"", 0}, err);
}

mmb_status mmb_shared_sorter_finish(mmb_shared_sorter *shared, unsigned threads,
                                    mmb_string_visitor *visit, void *context, mmb_error *err)
{
    mmb_sorter *last = NULL;
    unsigned used = 0;
    for (unsigned i = 0; i < threads; i++) {
        if (shared->each[i].sorter.memory) {
            last = &shared->each[i].sorter;
            used++;
        }
    }
    if (!last)
        return MMB_OK;
    if (used == 1 && shared->runs.count == 0)
        return mmb_sorter_finish(last, visit, context, err);

    MMB_TRY(mmb_run_tasks(threads, used, spill, NULL, shared, err));
    const mmb_run_merge merge = {last->memory, last->memory_size, UINT64_MAX};
    return mmb_runs_merge(&shared->runs, &merge, visit, context, err);
}
