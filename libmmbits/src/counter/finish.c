/* From the partitions to the answer, in the order that was promised.
 *
 * Hashed keys come out of their tables in no order. Where one is promised they pass through a sort:
 * for the top, as the inverted count and then the key; for numbers, as the key and then its weight.
 * Numbers whose weights nobody needs are sorted more quickly, if they all fit a list.
 * Narrow values are in order already, and go between the negative numbers and the rest. */
#include "counter/counter.h"
#include "counter/numbers.h"
#include "spill/sorter.h"

#include <stdlib.h>

enum {
    /* As mmb_hashed_job and mmb_sorter need, in units of mmb_buffer_for. */
    BUFFERS_PER_WORKER = 4,
    BUFFERS_PER_SORTER = 4,
};

struct finish {
    mmb_counter *counter;
    bool for_top;
    bool sorts;
    size_t worker_memory; /* For all of them. */
    bool narrow_is_due;

    pthread_mutex_t mutex; /* Guards these while the tables deliver. */
    mmb_number_list list;  /* Once a key has to go to the sorter, so do these. */
    mmb_sorter sorter;
    mmb_emitter emitter;
};

static unsigned workers_for(const struct finish *finish, size_t each)
{
    return (unsigned)mmb_max(
        mmb_min(finish->counter->options.threads, finish->worker_memory / each), 1);
}

/* The weight of every key of the answer, as far as the caller can tell. Zero if they differ. */
static uint64_t common_weight(const mmb_counter_options *options)
{
    if (options->question == MMB_ASK_SETS)
        return options->operation == MMB_INTERSECTION ? 3 : options->operation == MMB_DIFFERENCE;
    return options->question == MMB_ASK_OCCURS && !(options->flags & MMB_COUNTER_COUNTS);
}

static mmb_status sort_by_key(struct finish *finish, mmb_key key, uint64_t weight, mmb_error *err)
{
    return mmb_sorter_add(&finish->sorter, key, (mmb_key){&weight, sizeof weight}, err);
}

static mmb_status give_up_list(struct finish *finish, mmb_error *err)
{
    const uint64_t weight = common_weight(&finish->counter->options);
    for (size_t i = 0; i < finish->list.count; i++) {
        const uint64_t key = __builtin_bswap64(finish->list.numbers[i]);
        MMB_TRY(sort_by_key(finish, (mmb_key){&key, sizeof key}, weight, err));
    }
    mmb_number_list_free(&finish->list);
    return MMB_OK;
}

static mmb_status take_record(struct finish *finish, mmb_record record, mmb_error *err)
{
    if (!finish->sorts)
        return mmb_emit_key(&finish->emitter, record.key, record.weight, err);
    mmb_number_list *list = &finish->list;
    if (list->count < list->capacity && record.key.size == MMB_VALUE_KEY_SIZE) {
        list->numbers[list->count++] = __builtin_bswap64(mmb_load64(record.key.data));
        return MMB_OK;
    }
    if (list->capacity > 0)
        MMB_TRY(give_up_list(finish, err));
    if (!finish->for_top)
        return sort_by_key(finish, record.key, record.weight, err);
    const uint64_t rank = __builtin_bswap64(~record.weight);
    return mmb_sorter_add(&finish->sorter, (mmb_key){&rank, sizeof rank}, record.key, err);
}

static mmb_status take_table(void *context, const uint8_t *records, size_t size, mmb_error *err)
{
    struct finish *finish = context;
    mmb_status status = MMB_OK;
    pthread_mutex_lock(&finish->mutex);
    for (const uint8_t *end = records + size; records < end && status == MMB_OK;) {
        mmb_record record;
        records = mmb_read_record(records, &record);
        if (mmb_is_wanted(&finish->counter->options, record.weight))
            status = take_record(finish, record, err);
    }
    if (status == MMB_OK)
        status = mmb_emitter_flush(&finish->emitter, err);
    pthread_mutex_unlock(&finish->mutex);
    return status;
}

static mmb_status emit_narrow_if_due(struct finish *finish, mmb_error *err)
{
    mmb_counter *counter = finish->counter;
    if (!finish->narrow_is_due)
        return MMB_OK;
    finish->narrow_is_due = false;
    return mmb_narrow_finish(counter->narrow, counter->partitions, counter->workspaces.count,
                             workers_for(finish, MMB_NARROW_WORKER_MEMORY), &finish->emitter, err);
}

static bool follows_narrow(mmb_key_rule rule, int64_t value)
{
    return rule != MMB_KEYS_INT || value >= 0;
}

static mmb_status emit_sorted(void *context, mmb_key string, mmb_error *err)
{
    struct finish *finish = context;
    const uint8_t *bytes = string.data;
    const size_t key_size = string.size - sizeof(uint64_t);
    if (finish->for_top) {
        const mmb_key key = {bytes + sizeof(uint64_t), key_size};
        MMB_TRY(mmb_emit_key(&finish->emitter, key, ~__builtin_bswap64(mmb_load64(bytes)), err));
        /* The string is only borrowed. */
        return finish->emitter.of_values ? MMB_OK : mmb_emitter_flush(&finish->emitter, err);
    }

    const mmb_key_rule rule = finish->counter->hasher.rule;
    if (follows_narrow(rule, mmb_value_of_key(rule, bytes)))
        MMB_TRY(emit_narrow_if_due(finish, err));
    return mmb_emit_key(&finish->emitter, (mmb_key){bytes, key_size}, mmb_load64(bytes + key_size),
                        err);
}

static mmb_status emit_numbers(void *context, const uint64_t *numbers, size_t count, mmb_error *err)
{
    struct finish *finish = context;
    const mmb_key_rule rule = finish->counter->hasher.rule;
    const uint64_t weight = common_weight(&finish->counter->options);
    for (size_t i = 0; i < count; i++) {
        const int64_t value = (int64_t)(numbers[i] ^ mmb_sign_bit(rule));
        if (finish->narrow_is_due && follows_narrow(rule, value))
            MMB_TRY(emit_narrow_if_due(finish, err));
        MMB_TRY(mmb_emit_value(&finish->emitter, value, weight, err));
    }
    return MMB_OK;
}

/* Sorting gets as much memory as the workers. A list takes half of that from the sorter, and if it
 * holds the whole answer, the other half too. Beside narrow addresses, all others are IPv6. */
static mmb_status prepare_to_sort(struct finish *finish, mmb_error *err)
{
    const mmb_counter *counter = finish->counter;
    size_t memory = finish->worker_memory;
    if (common_weight(&counter->options) &&
        !(counter->narrow && counter->hasher.rule == MMB_KEYS_IP)) {
        memory /= 2;
        MMB_TRY(mmb_number_list_init(&finish->list, memory, err));
    }
    return mmb_sorter_init(&finish->sorter, memory,
                           finish->for_top ? counter->options.top : UINT64_MAX, counter->temp_dir,
                           err);
}

static mmb_status emit_in_order(struct finish *finish, mmb_error *err)
{
    if (finish->list.capacity == 0)
        return mmb_sorter_finish(&finish->sorter, emit_sorted, finish, err);
    mmb_sorter_free(&finish->sorter);
    return mmb_number_list_visit(&finish->list, (unsigned)finish->counter->options.threads,
                                 emit_numbers, finish, err);
}

static mmb_status answer(struct finish *finish, mmb_error *err)
{
    mmb_counter *counter = finish->counter;
    if (counter->semijoin.slots)
        return mmb_semijoin_finish(&counter->semijoin, &finish->emitter, err);

    const unsigned workspaces = counter->workspaces.count;
    size_t longest = 0;
    bool has_hashed_keys = false;
    for (unsigned i = 0; i < workspaces; i++) {
        mmb_table_free(&counter->each[i].table);
        longest = mmb_max(longest, counter->each[i].longest_key);
        has_hashed_keys |= counter->each[i].hashed_records > 0;
    }
    finish->sorts =
        has_hashed_keys && (finish->for_top || mmb_rule_has_values(counter->hasher.rule));

    /* Records stay in memory unless their room is needed to work on them. */
    const size_t buffer = mmb_buffer_for(longest);
    const size_t needed = (BUFFERS_PER_WORKER + BUFFERS_PER_SORTER) * buffer + MMB_MIB;
    for (unsigned i = 0; i < workspaces && mmb_counter_memory_left(counter) < needed; i++)
        MMB_TRY(mmb_partitions_release(&counter->partitions[i], err));
    finish->worker_memory = mmb_counter_memory_left(counter) / (finish->sorts ? 2 : 1);
    if (finish->sorts)
        MMB_TRY(prepare_to_sort(finish, err));

    if (has_hashed_keys) {
        const unsigned workers = workers_for(finish, BUFFERS_PER_WORKER * buffer);
        mmb_hashed_job job = {.partitions = counter->partitions,
                              .workspace_count = workspaces,
                              .partition_count = counter->hashed_count,
                              .of_sides = counter->options.question == MMB_ASK_SETS,
                              .workers = workers,
                              .worker_memory = finish->worker_memory / workers,
                              .temp_dir = counter->temp_dir,
                              .deliver = take_table,
                              .context = finish};
        const mmb_status status = mmb_count_hashed(&job, err);
        counter->spilled_later += job.spilled;
        MMB_TRY(status);
    }
    if (finish->sorts)
        MMB_TRY(emit_in_order(finish, err));
    MMB_TRY(emit_narrow_if_due(finish, err));
    return mmb_emitter_flush(&finish->emitter, err);
}

mmb_status mmb_counter_finish(mmb_counter *counter, mmb_counted_callback *receive, void *context,
                              mmb_error *err)
{
    MMB_TRY(mmb_check_unfinished(counter, err));
    MMB_TRY(mmb_workspaces_check(&counter->workspaces, err));
    counter->finished = true;

    struct finish *finish = calloc(1, sizeof *finish);
    if (!finish)
        return MMB_FAIL_MEMORY(err);
    finish->counter = counter;
    finish->for_top = counter->options.question == MMB_ASK_TOP;
    finish->narrow_is_due = counter->narrow != NULL;
    finish->emitter.options = &counter->options;
    finish->emitter.receive = receive;
    finish->emitter.context = context;
    pthread_mutex_init(&finish->mutex, NULL);

    mmb_error why;
    const bool failed = answer(finish, &why) != MMB_OK && !finish->emitter.declined;
    counter->spilled_later += finish->sorter.runs.file.size;
    mmb_number_list_free(&finish->list);
    mmb_sorter_free(&finish->sorter);
    pthread_mutex_destroy(&finish->mutex);
    free(finish);
    return failed ? mmb_pass_error(err, &why) : MMB_OK;
}
