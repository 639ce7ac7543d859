/* Merging exact sets, and bitmaps among them. Numbers go through cursors. Strings meet in a heap,
 * where each is taken for a change in how many of the inputs hold what follows it. */
#include "kinds/exact/exact.h"
#include "kinds/exact/spelling.h"
#include "kinds/exact/strings.h"
#include "kinds/exact/writer.h"
#include "kinds/runs/combine.h"
#include "kinds/runs/window.h"

#include <stdlib.h>

/* With no output, only the writer's totals are used. */
struct result {
    mmb_exact_writer writer;
    bool is_written;
};

static mmb_status count_numbers(mmb_run_cursor *cursor, mmb_totals *totals, mmb_error *err)
{
    for (;;) {
        mmb_segment segment;
        MMB_TRY(cursor->next(cursor, 0, &segment, err));
        if (!mmb_is_segment(&segment))
            return MMB_OK;
        totals->numbers += mmb_segment_members(&segment);
    }
}

static mmb_status merge_numbers(mmb_merging *merging, struct result *result, mmb_error *err)
{
    mmb_run_cursor **inputs = calloc(merging->count, sizeof(mmb_run_cursor *));
    if (!inputs)
        return MMB_FAIL_MEMORY(err);
    mmb_status status = MMB_OK;
    for (size_t i = 0; i < merging->count && status == MMB_OK; i++) {
        mmb_file *file = merging->inputs[i].file;
        status = mmb_kind_of(&file->header)->list->open_cursor(file, &inputs[i], err);
    }
    mmb_run_cursor *cursor = NULL;
    if (status == MMB_OK)
        status = mmb_combine(inputs, merging->count, merging->operation, &cursor, err);
    else
        for (size_t i = 0; i < merging->count; i++)
            mmb_run_cursor_close(inputs[i]);
    free(inputs);

    if (status == MMB_OK)
        status = result->is_written ? mmb_write_numbers(&result->writer, cursor, err)
                                    : count_numbers(cursor, &result->writer.running.totals, err);
    mmb_run_cursor_close(cursor);
    return status;
}

struct input {
    mmb_string_cursor cursor;
    mmb_ancestors ancestors;
};

/* Which inputs hold a key. */
struct holders {
    size_t count;
    bool first;
};

struct string_merge {
    const mmb_merging *merging;
    struct input *inputs;

    /* The inputs that have a string in hand, with the smallest at the top. */
    struct input **heap;
    size_t heap_size;
    struct input **taken;

    /* Under `domain`, the holders of each name above the latest. Under `ip`, the first is those of
     * the addresses from the last boundary on. */
    mmb_ancestors ancestors;
    struct holders holders[MMB_MAX_LABELS];
};

static bool precedes(const struct input *a, const struct input *b)
{
    return mmb_compare_strings(a->cursor.string, b->cursor.string) < 0;
}

/* Moves the input to its next string, and if there is one puts it in the heap. */
static mmb_status advance(struct string_merge *merge, struct input *input, mmb_error *err)
{
    MMB_TRY(mmb_next_string(&input->cursor, err));
    if (!input->cursor.string.data)
        return MMB_OK;
    size_t at = merge->heap_size++;
    for (; at > 0 && precedes(input, merge->heap[(at - 1) / 2]); at = (at - 1) / 2)
        merge->heap[at] = merge->heap[(at - 1) / 2];
    merge->heap[at] = input;
    return MMB_OK;
}

static struct input *take_smallest(struct string_merge *merge)
{
    struct input **heap = merge->heap;
    struct input *smallest = heap[0];
    struct input *sinking = heap[--merge->heap_size];
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < merge->heap_size; at = child) {
        child += child + 1 < merge->heap_size && precedes(heap[child + 1], heap[child]);
        if (!precedes(heap[child], sinking))
            break;
        heap[at] = heap[child];
    }
    heap[at] = sinking;
    return smallest;
}

/* Whether the input holds what its string stands for, or else ceases to there. */
static bool begins_to_hold(struct input *input, mmb_key_rule rule)
{
    if (rule == MMB_KEYS_DOMAIN)
        return mmb_count_ancestors(&input->ancestors, input->cursor.string) % 2 == 0;
    return rule != MMB_KEYS_IP || input->cursor.next % 2 == 1;
}

static bool is_in_result(const mmb_merging *merging, struct holders holders)
{
    switch (merging->operation) {
    case MMB_UNION:
        return holders.count > 0;
    case MMB_INTERSECTION:
        return holders.count == merging->count;
    case MMB_DIFFERENCE:
        return holders.first && holders.count == 1;
    default:
        return holders.count % 2 == 1;
    }
}

/* Takes the smallest string from every input that has it. The result has it too if its own
 * membership changes there. */
static mmb_status merge_smallest(struct string_merge *merge, struct result *result, mmb_error *err)
{
    const mmb_key_rule rule = result->writer.hasher.rule;
    const mmb_key string = merge->heap[0]->cursor.string;
    const size_t above =
        rule == MMB_KEYS_DOMAIN ? mmb_count_ancestors(&merge->ancestors, string) : 0;
    struct holders before = {0};
    if (above > 0 || rule == MMB_KEYS_IP)
        before = merge->holders[above > 0 ? above - 1 : 0];

    struct holders after = before;
    size_t taken = 0;
    do {
        struct input *input = merge->taken[taken++] = take_smallest(merge);
        after.count = begins_to_hold(input, rule) ? after.count + 1 : after.count - 1;
        after.first ^= input == merge->inputs;
    } while (merge->heap_size > 0 && !precedes(merge->taken[0], merge->heap[0]));
    merge->holders[above] = after;

    if (is_in_result(merge->merging, before) != is_in_result(merge->merging, after)) {
        if (result->is_written)
            MMB_TRY(mmb_write_string(&result->writer, string, err));
        else
            mmb_total_string(&result->writer.running.totals, rule, string);
    }
    while (taken > 0)
        MMB_TRY(advance(merge, merge->taken[--taken], err));
    return MMB_OK;
}

static mmb_status merge_all(struct string_merge *merge, struct result *result, mmb_error *err)
{
    for (size_t i = 0; i < merge->merging->count; i++) {
        mmb_file *file = merge->merging->inputs[i].file;
        if (mmb_kind_of(&file->header) != &mmb_exact_kind)
            continue;
        MMB_TRY(mmb_open_strings(file, 0, &merge->inputs[i].cursor, err));
        MMB_TRY(advance(merge, &merge->inputs[i], err));
    }
    while (merge->heap_size > 0)
        MMB_TRY(merge_smallest(merge, result, err));
    return MMB_OK;
}

static mmb_status merge_strings(const mmb_merging *merging, struct result *result, mmb_error *err)
{
    struct string_merge merge = {.merging = merging,
                                 .inputs = calloc(merging->count, sizeof(struct input)),
                                 .heap = calloc(merging->count, sizeof(struct input *)),
                                 .taken = calloc(merging->count, sizeof(struct input *))};
    const mmb_status status = merge.inputs && merge.heap && merge.taken
                                  ? merge_all(&merge, result, err)
                                  : MMB_FAIL_MEMORY(err);
    for (size_t i = 0; merge.inputs && i < merging->count; i++)
        mmb_close_strings(&merge.inputs[i].cursor);
    free(merge.inputs);
    free(merge.heap);
    free(merge.taken);
    return status;
}

static mmb_status merge_members(mmb_merging *merging, struct result *result, mmb_error *err)
{
    if (mmb_rule_has_values(merging->header.hasher.rule))
        MMB_TRY(merge_numbers(merging, result, err));
    return merge_strings(merging, result, err);
}

mmb_status mmb_exact_merge(mmb_merging *merging, mmb_output *output, mmb_wide_count *count,
                           mmb_error *err)
{
    const mmb_build_options *options = &merging->options;
    const mmb_hasher hasher = merging->header.hasher;
    struct result result = {.writer.hasher = hasher, .is_written = output};
    if (output)
        mmb_exact_writer_init(&result.writer, hasher, output, options->temp_dir, options->memory);

    mmb_status status = merge_members(merging, &result, err);
    if (status == MMB_OK && output)
        status = mmb_exact_writer_finish(&result.writer, (unsigned)options->threads, err);
    *count = mmb_count_of_totals(&result.writer.running.totals, hasher.rule);
    mmb_exact_writer_free(&result.writer);
    return status;
}

mmb_status mmb_exact_merge_transient(mmb_merging *merging, mmb_output *output, mmb_file *file,
                                     mmb_error *err)
{
    struct result result = {.is_written = true};
    mmb_exact_writer_init(&result.writer, merging->header.hasher, output, merging->options.temp_dir,
                          merging->options.memory);
    result.writer.is_transient = true;
    mmb_status status = merge_members(merging, &result, err);
    if (status == MMB_OK)
        status = mmb_exact_writer_open(&result.writer, file, err);
    mmb_exact_writer_free(&result.writer);
    return status;
}
