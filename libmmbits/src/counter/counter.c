/* Making a counter, dividing its budget, and ending its first side. */
#include "counter/counter.h"

#include "core/structs.h"

#include <mmbits/system.h>
#include <stdlib.h>

#define LEAST_MEMORY (16 * MMB_MIB)
#define DEFAULT_TOP 10

/* An arena this small still gives each of its partitions a block. */
#define SMALLEST_ARENA (6 * MMB_MIB)
#define LARGEST_COMBINING_TABLE (8 * MMB_MIB)
#define MOST_HASHED_PARTITIONS 512

static mmb_status resolve_question(mmb_counter_options *options, mmb_error *err)
{
    const mmb_question question = options->question;
    if (question > MMB_ASK_SETS || (question == MMB_ASK_SETS && (options->operation < MMB_UNION ||
                                                                 options->operation > MMB_XOR)))
        return MMB_FAIL(err, MMB_ERR_ARGUMENT,
                        "mmb_counter_options: unknown question or operation");
    if ((question != MMB_ASK_OCCURS && (options->least || options->most)) ||
        (question != MMB_ASK_TOP && options->top) ||
        (question != MMB_ASK_SETS && options->operation) ||
        (question == MMB_ASK_SETS && options->flags & MMB_COUNTER_COUNTS))
        return MMB_FAIL(err, MMB_ERR_ARGUMENT,
                        "mmb_counter_options sets a field that belongs to another question");

    options->least = mmb_max(options->least, 1);
    options->most = options->most ? options->most : UINT64_MAX;
    options->top = options->top ? options->top : DEFAULT_TOP;
    if (options->least > options->most)
        return MMB_FAIL(err, MMB_ERR_ARGUMENT, "the least count is above the most");
    return MMB_OK;
}

static mmb_status resolve(const mmb_counter_options *given, mmb_counter_options *options,
                          mmb_error *err)
{
    static const char name[] = "mmb_counter_options";
    MMB_TRY(mmb_import_struct(options, sizeof *options, given, name, err));
    MMB_TRY(
        mmb_check_flags(options->flags, MMB_COUNTER_IGNORE_CASE | MMB_COUNTER_COUNTS, name, err));
    if (options->keys == MMB_KEYS_DEFAULT)
        options->keys = MMB_KEYS_TEXT;
    if (!mmb_key_rule_name(options->keys))
        return MMB_FAIL(err, MMB_ERR_ARGUMENT, "%s: unknown key rule", name);
    MMB_TRY(mmb_refuse_domains(options->keys, err));
    if (options->flags & MMB_COUNTER_IGNORE_CASE && options->keys != MMB_KEYS_TEXT)
        return MMB_FAIL(err, MMB_ERR_ARGUMENT, "only text keys can ignore case");
    MMB_TRY(resolve_question(options, err));

    const uint64_t budget = mmb_memory_budget(options->memory);
    const uint64_t wanted = options->memory ? options->memory : budget;
    if (options->memory_kept > wanted / 2 || wanted - options->memory_kept < LEAST_MEMORY)
        return MMB_FAIL(err, MMB_ERR_ARGUMENT,
                        "a counter needs at least 16 MiB of memory, and half of the budget");
    options->memory = budget;
    options->memory_kept = mmb_min(options->memory_kept, budget / 2);
    options->threads = mmb_thread_count(options->threads);

    /* A small job needs no folder, so only one that the caller chose is checked now. */
    if (options->temp_dir)
        return mmb_check_scratch_folder(options->temp_dir, err);
    options->temp_dir = mmb_temp_dir();
    return MMB_OK;
}

/* Whether the answer never depends on telling 3 from more. */
static bool two_bits_suffice(const mmb_counter_options *options)
{
    if (!mmb_rule_has_values(options->keys) || options->question == MMB_ASK_TOP)
        return false;
    if (options->question == MMB_ASK_SETS || options->most < 3)
        return true;
    return options->most == UINT64_MAX && options->least <= 3 &&
           !(options->flags & MMB_COUNTER_COUNTS);
}

/* While keys go in, an eighth of the memory is for combining repeats, and the rest for the arenas
 * and any slabs. Finishing makes do with what those have not used. */
static mmb_status divide_memory(mmb_counter *counter, mmb_error *err)
{
    const mmb_counter_options *options = &counter->options;
    const bool narrow = two_bits_suffice(options);
    const size_t memory = counter->memory;
    const size_t arenas = narrow ? mmb_max(memory / 4, SMALLEST_ARENA) : memory / 4 * 3;
    const size_t longest = mmb_rule_has_values(options->keys) ? 0 : counter->key_limit;
    unsigned workspaces = 1;
    while (workspaces < options->threads &&
           arenas / (workspaces + 1) >= mmb_max(SMALLEST_ARENA, 2 * longest))
        workspaces++;
    mmb_workspaces_init(&counter->workspaces, workspaces);

    counter->table_memory = mmb_min(memory / 8 / workspaces, LARGEST_COMBINING_TABLE);
    counter->hashed_count =
        mmb_min(mmb_partitions_for(arenas / workspaces) / (narrow ? 4 : 2), MOST_HASHED_PARTITIONS);
    for (unsigned i = 0; i < workspaces; i++)
        MMB_TRY(mmb_partitions_init(&counter->partitions[i],
                                    counter->hashed_count + (narrow ? MMB_NARROW_PARTITIONS : 0),
                                    arenas / workspaces, counter->temp_dir, err));
    if (!narrow)
        return MMB_OK;

    counter->narrow = malloc(sizeof *counter->narrow);
    if (!counter->narrow)
        return MMB_FAIL_MEMORY(err);
    return mmb_narrow_init(counter->narrow, counter->hashed_count, memory - memory / 8 - arenas,
                           options->question == MMB_ASK_SETS, err);
}

mmb_status mmb_counter_new(const mmb_counter_options *given, mmb_counter **out, mmb_error *err)
{
    *out = NULL;
    mmb_counter_options options;
    MMB_TRY(resolve(given, &options, err));

    mmb_counter *counter = aligned_alloc(_Alignof(mmb_counter), sizeof *counter);
    if (!counter)
        return MMB_FAIL_MEMORY(err);
    *counter = (mmb_counter){.options = options,
                             .hasher = {options.keys, options.flags & MMB_COUNTER_IGNORE_CASE, 0},
                             .temp_dir = strdup(options.temp_dir),
                             .memory = options.memory - options.memory_kept,
                             .key_limit = mmb_min(options.memory / 16, MMB_MAX_KEY_SIZE)};

    const mmb_status status =
        counter->temp_dir ? divide_memory(counter, err) : MMB_FAIL_MEMORY(err);
    if (status == MMB_OK)
        *out = counter;
    else
        mmb_counter_free(counter);
    return status;
}

void mmb_counter_free(mmb_counter *counter)
{
    if (!counter)
        return;
    mmb_semijoin_free(&counter->semijoin);
    for (unsigned i = 0; i < counter->workspaces.count; i++) {
        mmb_partitions_free(&counter->partitions[i]);
        mmb_table_free(&counter->each[i].table);
    }
    if (counter->narrow)
        mmb_narrow_free(counter->narrow);
    mmb_workspaces_destroy(&counter->workspaces);
    free(counter->narrow);
    free(counter->temp_dir);
    free(counter);
}

mmb_status mmb_check_unfinished(const mmb_counter *counter, mmb_error *err)
{
    return counter->finished ? MMB_FAIL(err, MMB_ERR_ARGUMENT, "the counter has finished") : MMB_OK;
}

size_t mmb_counter_memory_left(const mmb_counter *counter)
{
    size_t used = counter->narrow ? mmb_narrow_memory_used(counter->narrow) : 0;
    for (unsigned i = 0; i < counter->workspaces.count; i++)
        used += mmb_partitions_memory_used(&counter->partitions[i]);
    return counter->memory - used;
}

uint64_t mmb_counter_spilled(const mmb_counter *counter)
{
    uint64_t spilled = counter->spilled_later;
    for (unsigned i = 0; i < counter->workspaces.count; i++)
        spilled += counter->partitions[i].file.size;
    return spilled;
}

mmb_status mmb_counter_end_first_side(mmb_counter *counter, mmb_error *err)
{
    const mmb_counter_options *options = &counter->options;
    MMB_TRY(mmb_check_unfinished(counter, err));
    MMB_TRY(mmb_workspaces_check(&counter->workspaces, err));
    if (options->question != MMB_ASK_SETS || counter->first_side_ended ||
        counter->second_side_begun)
        return MMB_FAIL(err, MMB_ERR_ARGUMENT,
                        "only a set operation's side 0 can end: once, and before side 1 begins");
    counter->first_side_ended = true;

    /* Values get no semijoin: they come out in order, and narrow ones share the arenas. */
    if ((options->operation != MMB_INTERSECTION && options->operation != MMB_DIFFERENCE) ||
        mmb_rule_has_values(options->keys) || mmb_counter_spilled(counter) > 0)
        return MMB_OK;

    mmb_semijoin *join = &counter->semijoin;
    join->partitions = counter->partitions;
    join->workspace_count = counter->workspaces.count;
    join->folds_case = mmb_folds_case(&counter->hasher);
    for (unsigned i = 0; i < counter->workspaces.count; i++)
        join->record_count += counter->each[i].hashed_records;
    mmb_error why;
    if (mmb_semijoin_memory(join) > mmb_counter_memory_left(counter) - MMB_MIB ||
        mmb_semijoin_build(join, (unsigned)options->threads, &why) == MMB_OK)
        return MMB_OK;

    /* Half an index would take keys without a trace, so every workspace must refuse them. */
    for (unsigned i = 0; i < counter->workspaces.count; i++)
        *mmb_workspace_failure(&counter->workspaces, i) = why;
    return mmb_pass_error(err, &why);
}
