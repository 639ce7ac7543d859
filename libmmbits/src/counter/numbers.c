#include "counter/numbers.h"

#include "core/bytes.h"
#include "core/system.h"
#include "core/threads.h"
#include "spill/radix.h"

enum {
    PART_BITS = 8,
    /* Fewer than this are not worth a thread. */
    MANY = 1 << 16,
};

mmb_status mmb_number_list_init(mmb_number_list *list, size_t memory, mmb_error *err)
{
    const size_t capacity = mmb_min(memory / sizeof *list->numbers, UINT32_MAX);
    *list = (mmb_number_list){.numbers =
                                  mmb_pages_new(capacity * sizeof *list->numbers, MMB_HUGE_PAGES),
                              .capacity = capacity};
    return list->numbers ? MMB_OK : MMB_FAIL_MEMORY(err);
}

void mmb_number_list_free(mmb_number_list *list)
{
    mmb_pages_free(list->numbers, list->capacity * sizeof *list->numbers);
    *list = (mmb_number_list){0};
}

struct parts {
    uint64_t *numbers;
    uint64_t *spare;
    uint32_t bounds[(1 << PART_BITS) + 1];
    mmb_number_visitor *visit;
    void *context;
};

static mmb_status sort_part(void *context, size_t index, unsigned worker, mmb_error *err)
{
    (void)worker;
    (void)err;
    const struct parts *parts = context;
    const uint32_t start = parts->bounds[index];
    mmb_radix_sort(parts->numbers + start, parts->spare + start, parts->bounds[index + 1] - start);
    return MMB_OK;
}

static mmb_status visit_part(void *context, size_t index, unsigned worker, mmb_error *err)
{
    (void)worker;
    const struct parts *parts = context;
    const uint32_t start = parts->bounds[index];
    return parts->visit(parts->context, parts->numbers + start, parts->bounds[index + 1] - start,
                        err);
}

mmb_status mmb_number_list_visit(mmb_number_list *list, unsigned threads, mmb_number_visitor *visit,
                                 void *context, mmb_error *err)
{
    if (list->count == 0)
        return MMB_OK;
    const size_t size = list->count * sizeof *list->numbers;
    struct parts parts = {mmb_pages_new(size, MMB_HUGE_PAGES), list->numbers, {0}, visit, context};
    if (!parts.numbers)
        return MMB_FAIL_MEMORY(err);
    const size_t count = mmb_radix_split(list->numbers, parts.numbers, (uint32_t)list->count,
                                         PART_BITS, parts.bounds + 1);
    const mmb_status status =
        mmb_run_tasks(count, list->count < MANY ? 1 : threads, sort_part, visit_part, &parts, err);
    mmb_pages_free(parts.numbers, size);
    return status;
}
