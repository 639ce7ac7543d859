/* Merging: which sets can be, and the locks and files around a kind's own work. */
#include "core/wide.h"
#include "format/describe.h"
#include "sets/set.h"

#include <mmbits/merge.h>
#include <stdlib.h>

static mmb_status check_request(mmb_merging *merging, size_t count, mmb_set_operation operation,
                                const mmb_build_options *options, mmb_error *err)
{
    *merging = (mmb_merging){.operation = operation};
    if (count == 0)
        return MMB_FAIL(err, MMB_ERR_ARGUMENT, "a merge needs at least one input");
    if (operation < MMB_UNION || operation > MMB_XOR)
        return MMB_FAIL(err, MMB_ERR_ARGUMENT, "unknown set operation %d", (int)operation);
    return mmb_resolve_build_options(options, &merging->options, err);
}

/* Every kind has these two, ahead of its own. */
static void spell_kind(const mmb_header *header, uint64_t word, mmb_field *field)
{
    (void)word;
    MMB_PRINT(field->value, "%s", header->schema->traits.noun);
}

static void spell_key_rule(const mmb_header *header, uint64_t word, mmb_field *field)
{
    (void)word;
    MMB_PRINT(field->value, "%s%s", mmb_key_rule_name(header->hasher.rule),
              header->hasher.ignore_case ? " ignoring case" : "");
}

static const mmb_field_spec common_fields[] = {
    {AT_KIND, 1, "kind", spell_kind, false},
    {AT_KEY_RULE, 1, "key rule", spell_key_rule, false},
    {AT_REQUIRED_FLAGS, 4, "key rule", spell_key_rule, false},
    {0},
};

/* Names the first of these fields in which some input differs from the first. */
static mmb_status compare_fields(const mmb_merging *merging, const mmb_field_spec *spec,
                                 mmb_error *err)
{
    const mmb_file *first = merging->inputs[0].file;
    const mmb_kind_table *kind = mmb_kind_of(&first->header);
    for (; spec->name; spec++) {
        for (size_t at = spec->offset; at < spec->offset + spec->size;) {
            const mmb_field ours = mmb_spell_field(&first->header, first->header.bytes, spec, at);
            for (size_t i = 1; i < merging->count; i++) {
                const mmb_file *other = merging->inputs[i].file;
                if (memcmp(first->header.bytes + at, other->header.bytes + at, ours.size) != 0)
                    return MMB_FAIL(
                        err, MMB_ERR_MISMATCH, "%s and %s differ in %s: %s against %s%s",
                        first->path, other->path, ours.name, ours.value,
                        mmb_spell_field(&other->header, other->header.bytes, spec, at).value,
                        kind->advise_merge ? kind->advise_merge(merging, spec).text : "");
            }
            at += ours.size;
        }
    }
    return MMB_OK;
}

/* The header of an input whose kind can merge them all by their members, if there is one. */
static const mmb_header *model_for_members(const mmb_merging *merging)
{
    const mmb_header *model = NULL;
    for (size_t i = 0; i < merging->count; i++) {
        const mmb_header *header = &merging->inputs[i].file->header;
        if (!mmb_kind_has(header->schema->traits.kind, MMB_TRAIT_LISTS | MMB_TRAIT_SUBTRACTS))
            return NULL;
        if (mmb_kind_of(header)->merge_members)
            model = header;
    }
    return model;
}

/* The inputs of a merge: one of the two arrays. */
struct inputs {
    const char *const *paths;
    mmb_set *const *sets;
    size_t count;
    bool is_saved; /* The one set is to be stored. */
};

static mmb_status lock_inputs(mmb_merging *merging, struct inputs inputs, mmb_error *err)
{
    merging->inputs = calloc(inputs.count, sizeof *merging->inputs);
    if (!merging->inputs)
        return MMB_FAIL_MEMORY(err);
    const mmb_wait wait = merging->options.wait;
    for (size_t i = 0; i < inputs.count; i++) {
        mmb_locked_file *locked = &merging->inputs[merging->count++];
        MMB_TRY(inputs.sets ? mmb_lock_set(inputs.sets[i], wait, locked, err)
                            : mmb_locked_open(locked, inputs.paths[i], wait, err));
    }
    return inputs.is_saved ? mmb_recheck_set(inputs.sets[0], merging->inputs, err) : MMB_OK;
}

static mmb_status open_inputs(mmb_merging *merging, struct inputs inputs, mmb_error *err)
{
    static const mmb_trait needed[] = {[MMB_UNION] = MMB_TRAIT_UNITES,
                                       [MMB_INTERSECTION] = MMB_TRAIT_INTERSECTS,
                                       [MMB_DIFFERENCE] = MMB_TRAIT_SUBTRACTS,
                                       [MMB_XOR] = MMB_TRAIT_SUBTRACTS};
    MMB_TRY(lock_inputs(merging, inputs, err));
    const size_t count = merging->count;

    /* No parameters would make these merge, so the refusal comes ahead of any that differ. */
    const bool is_snapshot = count == 1 && merging->operation == MMB_UNION;
    for (size_t i = 0; i < count && !is_snapshot; i++) {
        const mmb_kind_table *kind = mmb_kind_of(&merging->inputs[i].file->header);
        if (!mmb_has_trait(kind, MMB_TRAIT_UNITES))
            MMB_TRY(
                mmb_require(kind, needed[merging->operation], merging->inputs[i].file->path, err));
    }

    const mmb_header *model = model_for_members(merging);
    if (model) {
        MMB_TRY(compare_fields(merging, common_fields + 1, err));
    } else {
        model = &merging->inputs[0].file->header;
        MMB_TRY(compare_fields(merging, common_fields, err));
        MMB_TRY(compare_fields(merging, model->schema->fields, err));
    }
    if (!is_snapshot)
        MMB_TRY(mmb_require(mmb_kind_of(model), needed[merging->operation],
                            merging->inputs[0].file->path, err));
    mmb_header_start_like(&merging->header, model->schema, model);
    mmb_finish_new_header(&merging->header);
    return MMB_OK;
}

static mmb_status release_inputs(mmb_merging *merging, mmb_status status, mmb_error *err)
{
    for (size_t i = 0; i < merging->count; i++)
        status = mmb_locked_release(&merging->inputs[i], status, err);
    return status;
}

static mmb_status merge_and_release(mmb_merging *merging, mmb_output *output, mmb_wide_count *count,
                                    mmb_error *err)
{
    const mmb_kind_table *kind = mmb_kind_of(&merging->header);
    mmb_status status;
    if (kind->snapshot) {
        status = kind->snapshot(merging, output, err);
        if (status == MMB_OK && !output)
            status = mmb_wide_members(&merging->inputs[0], count, err);
    } else if (kind->merge_members) {
        status = kind->merge_members(merging, output, count, err);
    } else {
        uint64_t members = MMB_NO_COUNT;
        status = kind->merge(merging, output, &members, err);
        *count = mmb_widen_count(members);
    }
    return release_inputs(merging, status, err);
}

static void close_inputs(mmb_merging *merging)
{
    for (size_t i = 0; i < merging->count; i++)
        mmb_locked_close(&merging->inputs[i]);
    free(merging->inputs);
}

/* For a merge with no target to lock first. Close the inputs whatever this returns. */
static mmb_status begin_merge(mmb_merging *merging, struct inputs inputs,
                              mmb_set_operation operation, const mmb_build_options *options,
                              mmb_error *err)
{
    MMB_TRY(check_request(merging, inputs.count, operation, options, err));
    return open_inputs(merging, inputs, err);
}

static mmb_status limit_to_inputs(const mmb_merging *merging, mmb_output *output, mmb_error *err)
{
    for (size_t i = 0; i < merging->count; i++)
        MMB_TRY(mmb_output_limit_to_set(output, &merging->inputs[i], err));
    return MMB_OK;
}

static mmb_status write_result(mmb_merging *merging, mmb_output *output, mmb_error *err)
{
    const mmb_params params = mmb_params_of_header(&merging->header);
    MMB_TRY(mmb_output_check_target(output, &params, &merging->options, err));
    MMB_TRY(limit_to_inputs(merging, output, err));
    /* Only a union is empty just for want of input, as after a failed download. */
    output->guards_members &= merging->operation == MMB_UNION;
    mmb_wide_count count;
    MMB_TRY(merge_and_release(merging, output, &count, err));
    return mmb_output_publish(output, err);
}

static mmb_status merge_to_path(const char *path, struct inputs inputs, mmb_set_operation operation,
                                const mmb_build_options *options, mmb_error *err)
{
    mmb_merging merging;
    MMB_TRY(check_request(&merging, inputs.count, operation, options, err));

    /* The target comes first: if it is an input too, nobody may replace it once it is read. */
    mmb_output output;
    mmb_status status = mmb_output_begin(&output, path, &merging.options.wait, err);
    if (status == MMB_OK)
        status = open_inputs(&merging, inputs, err);
    if (status == MMB_OK)
        status = write_result(&merging, &output, err);
    close_inputs(&merging);
    mmb_output_end(&output);
    return status;
}

mmb_status mmb_merge(const char *path, const char *const *inputs, size_t input_count,
                     mmb_set_operation operation, const mmb_build_options *options, mmb_error *err)
{
    return merge_to_path(path, (struct inputs){.paths = inputs, .count = input_count}, operation,
                         options, err);
}

mmb_status mmb_save(mmb_set *set, const char *path, const mmb_build_options *options,
                    mmb_error *err)
{
    return merge_to_path(path, (struct inputs){.sets = &set, .count = 1, .is_saved = true},
                         MMB_UNION, options, err);
}

static mmb_status open_result(mmb_merging *merging, mmb_output *output, mmb_set **result,
                              mmb_error *err)
{
    const mmb_kind_table *kind = mmb_kind_of(&merging->header);
    if (!kind->merge_transient) {
        MMB_TRY(write_result(merging, output, err));
        return mmb_open_output(output, result, err);
    }
    MMB_TRY(limit_to_inputs(merging, output, err));
    MMB_TRY(mmb_set_new(&(mmb_open_options){0}, result, err));
    (*result)->is_transient = true;
    const mmb_status status = kind->merge_transient(merging, output, &(*result)->file, err);
    (*result)->file.audience = output->audience;
    return mmb_set_finish_opening(release_inputs(merging, status, err), result, err);
}

mmb_status mmb_merge_sets(mmb_set *const *inputs, size_t input_count, mmb_set_operation operation,
                          const mmb_build_options *options, mmb_set **result, mmb_error *err)
{
    *result = NULL;
    mmb_merging merging;
    mmb_output output;
    mmb_output_begin_in_memory(&output);
    const struct inputs given = {.sets = inputs, .count = input_count};
    mmb_status status = begin_merge(&merging, given, operation, options, err);
    if (status == MMB_OK)
        status = open_result(&merging, &output, result, err);
    close_inputs(&merging);
    mmb_output_end(&output);
    return status;
}

mmb_status mmb_save_buffer(mmb_set *set, const mmb_build_options *options, mmb_buffer *buffer,
                           mmb_error *err)
{
    *buffer = (mmb_buffer){0};
    mmb_merging merging;
    mmb_output output;
    mmb_output_begin_in_memory(&output);
    const struct inputs given = {.sets = &set, .count = 1, .is_saved = true};
    mmb_status status = begin_merge(&merging, given, MMB_UNION, options, err);
    if (status == MMB_OK)
        status = write_result(&merging, &output, err);
    close_inputs(&merging);
    if (status == MMB_OK)
        *buffer = output.buffer;
    else
        mmb_output_end(&output);
    return status;
}

mmb_status mmb_merge_sets_count(mmb_set *const *inputs, size_t input_count,
                                mmb_set_operation operation, const mmb_build_options *options,
                                mmb_wide_count *count, mmb_error *err)
{
    mmb_merging merging;
    const struct inputs given = {.sets = inputs, .count = input_count};
    mmb_status status = begin_merge(&merging, given, operation, options, err);
    if (status == MMB_OK)
        status = merge_and_release(&merging, NULL, count, err);
    close_inputs(&merging);
    return status;
}

mmb_status mmb_merge_wide_counts(const char *const *inputs, size_t input_count,
                                 mmb_set_operation operation, const mmb_build_options *options,
                                 mmb_wide_count *counts, mmb_error *err)
{
    mmb_merging merging;
    const struct inputs given = {.paths = inputs, .count = input_count};
    mmb_status status = begin_merge(&merging, given, operation, options, err);
    for (size_t i = 0; status == MMB_OK && i < input_count; i++)
        status = mmb_wide_members(&merging.inputs[i], &counts[i], err);
    if (status == MMB_OK)
        status = merge_and_release(&merging, NULL, &counts[input_count], err);
    close_inputs(&merging);
    return status;
}

mmb_status mmb_merge_counts(const char *const *inputs, size_t input_count,
                            mmb_set_operation operation, const mmb_build_options *options,
                            uint64_t *counts, mmb_error *err)
{
    mmb_wide_count *wide = calloc(input_count + 1, sizeof *wide);
    if (!wide)
        return MMB_FAIL_MEMORY(err);
    mmb_status status = mmb_merge_wide_counts(inputs, input_count, operation, options, wide, err);
    for (size_t i = 0; i <= input_count && (status == MMB_OK || status == MMB_ERR_FULL); i++) {
        counts[i] = mmb_narrow_count(&wide[i]);
        if (counts[i] == MMB_NO_COUNT && wide[i].digits[0])
            status =
                MMB_FAIL(err, MMB_ERR_RANGE, "%s: has %s members, which only a wide count holds",
                         i < input_count ? inputs[i] : "the result", wide[i].digits);
    }
    free(wide);
    return status;
}
