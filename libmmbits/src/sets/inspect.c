/* What a set is, how full, and how healthy. */
#include "core/structs.h"
#include "core/wide.h"
#include "sets/set.h"
#include "simd/cells.h"
#include "store/count.h"
#include "store/verify.h"

#include <mmbits/change.h>

const char *mmb_state_name(mmb_state state)
{
    static const char *const names[] = {
        [MMB_SEALED] = "sealed", [MMB_LIVE] = "live", [MMB_ABANDONED] = "abandoned"};
    return (size_t)state < MMB_LENGTH(names) ? names[state] : NULL;
}

mmb_status mmb_get_params(const mmb_set *set, mmb_params *params)
{
    const mmb_params ours = mmb_params_of_header(&set->file.header);
    return mmb_export_struct(params, &ours, sizeof ours, "mmb_params", NULL);
}

mmb_status mmb_check_params(const mmb_set *set, const mmb_params *given, mmb_error *err)
{
    mmb_params params;
    MMB_TRY(mmb_import_struct(&params, sizeof params, given, "mmb_params", err));
    return mmb_compare_params(&set->file.header, &params, set->file.path, err);
}

const char *mmb_get_field(const mmb_set *set, size_t index, uint64_t *value)
{
    for (const mmb_field_spec *field = set->kind->schema.fields; field->name; field++) {
        if (field->is_listed && index-- == 0) {
            *value = mmb_field_word(set->file.header.bytes, field->offset, field->size);
            return field->name;
        }
    }
    return NULL;
}

static mmb_status count_cells(const mmb_set *set, uint64_t *count, mmb_error *err)
{
    *count = set->kind->count_cells ? set->kind->count_cells(&set->file) : 0;
    return mmb_conclude(
        set, set->kind->count_cells ? MMB_OK : mmb_cells_set(&set->file, count, err), err);
}

mmb_status mmb_count(mmb_set *set, uint64_t *count, mmb_error *err)
{
    uint64_t cells_set;
    MMB_TRY(count_cells(set, &cells_set, err));
    uint64_t members;
    MMB_TRY(mmb_conclude(set, mmb_count_members(&set->file, cells_set, &members, err), err));
    if (members == MMB_NO_COUNT && set->kind->count_wide)
        return MMB_FAIL(err, MMB_ERR_RANGE, "%s: has %s members, which only a wide count holds",
                        set->file.path, set->kind->count_wide(&set->file.header).digits);
    if (members == MMB_NO_COUNT)
        return MMB_FAIL(err, MMB_ERR_ARGUMENT, "%s: has no count, since %s", set->file.path,
                        cells_set < set->file.header.positions
                            ? "an intersection keeps bits of keys that are not in it"
                            : "all of its positions are set");
    *count = members;
    return MMB_OK;
}

mmb_status mmb_count_wide(mmb_set *set, mmb_wide_count *count, mmb_error *err)
{
    if (set->kind->count_wide) {
        *count = set->kind->count_wide(&set->file.header);
        return mmb_conclude(set, MMB_OK, err);
    }
    uint64_t members;
    MMB_TRY(mmb_count(set, &members, err));
    *count = mmb_widen_count(members);
    return MMB_OK;
}

static mmb_info describe(const mmb_header *header, uint64_t cells_set)
{
    const mmb_kind_table *kind = mmb_kind_of(header);
    mmb_info info = {.format_version = MMB_FORMAT_VERSION,
                     .state = MMB_SEALED,
                     .bits = header->positions,
                     .bits_set = cells_set,
                     .count = kind->count_members(header, cells_set)};
    if (kind->describe)
        kind->describe(header, &info);
    return info;
}

static mmb_status describe_set(const mmb_set *set, mmb_info *info, mmb_error *err)
{
    if (set->kind->stages) {
        mmb_stage stages[MMB_MAX_STAGES];
        MMB_TRY(mmb_conclude(
            set, set->kind->stages->survey(&set->file, stages, &(size_t){0}, info, err), err));
        info->format_version = MMB_FORMAT_VERSION;
        return MMB_OK;
    }
    uint64_t cells_set;
    MMB_TRY(count_cells(set, &cells_set, err));
    *info = describe(&set->file.header, cells_set);
    return set->is_transient && mmb_rule_has_values(set->file.header.hasher.rule)
               ? set->kind->count_runs(&set->file, UINT64_MAX, &info->ranges, err)
               : MMB_OK;
}

mmb_status mmb_get_info(mmb_set *set, mmb_info *out, mmb_error *err)
{
    const mmb_file *file = &set->file;
    mmb_info info;
    MMB_TRY(describe_set(set, &info, err));
    if (mmb_has_trait(set->kind, MMB_TRAIT_NATIVE))
        MMB_TRY(mmb_conclude(set, mmb_file_liveness(file, &info.state, err), err));
    MMB_TRY(mmb_file_sizes(file, &info.file_size, &info.disk_size, err));
    return mmb_export_struct(out, &info, sizeof info, "mmb_info", err);
}

mmb_status mmb_count_bits_set(mmb_set *set, uint64_t first, uint64_t length, uint64_t *count,
                              mmb_error *err)
{
    const uint64_t positions = set->file.header.positions;
    MMB_TRY(mmb_require_of(set, MMB_TRAIT_HAS_CELLS, err));
    *count = 0;
    if (first >= positions || length == 0)
        return mmb_conclude(set, MMB_OK, err);
    const mmb_run run = {first, first + mmb_min(length, positions - first) - 1};
    return mmb_conclude(set, mmb_count_positions(&set->file, run, count, err), err);
}

static mmb_status count_saturated(mmb_file *file, uint64_t *count, mmb_error *err)
{
    const unsigned bits = file->header.cell_bits;
    *count = 0;
    if (!mmb_has_trait(mmb_kind_of(&file->header), MMB_TRAIT_COUNTS))
        return MMB_OK;

    mmb_file_state state;
    MMB_TRY(mmb_file_read_state(file, &state, err));
    mmb_file_expect_bulk(file);
    const uint64_t end = mmb_min(state.chunks * MMB_CHUNK_SIZE, file->header.payload_size);
    for (uint64_t start = 0, stop; start < end; start = stop) {
        bool has_bytes;
        MMB_TRY(mmb_touch_stretch(file, start, &has_bytes, &stop, err));
        for (uint64_t at = start; has_bytes && at < mmb_min(stop, end); at += sizeof(uint64_t)) {
            const uint64_t word = mmb_load64(file->payload + at);
            for (uint64_t full = mmb_cells_equal_to(word, mmb_cell_most(bits), bits); full;
                 full &= full - 1)
                ++*count;
        }
    }
    return MMB_OK;
}

mmb_status mmb_count_saturated(mmb_set *set, uint64_t *count, mmb_error *err)
{
    return mmb_conclude(set, count_saturated(&set->file, count, err), err);
}

mmb_status mmb_plan(const mmb_params *given, mmb_info *out, mmb_error *err)
{
    mmb_params params;
    mmb_header header;
    MMB_TRY(mmb_resolve_params(given, &params, err));
    MMB_TRY(mmb_header_of_params(&params, &header, err));

    mmb_info info = {.format_version = MMB_FORMAT_VERSION, .state = MMB_SEALED};
    if (!mmb_kind_of(&header)->stages)
        info = describe(&header, 0);
    info.file_size = mmb_file_length(&header, header.chunks);
    return mmb_export_struct(out, &info, sizeof info, "mmb_info", err);
}

/* A payload that breaks its kind's rules under good checksums can be trusted nowhere. */
static mmb_status verify_payload(mmb_set *set, mmb_finding_callback *report, void *context,
                                 mmb_error *err)
{
    const mmb_header *header = &set->file.header;
    const mmb_status status = mmb_conclude(set, set->kind->verify(&set->file, err), err);
    const mmb_finding finding = {header->payload_offset,
                                 header->payload_size,
                                 true,
                                 "the payload breaks the rules of its kind",
                                 {1, 0}};
    if (status == MMB_ERR_DAMAGED && report)
        report(context, &finding);
    return status;
}

mmb_status mmb_verify(mmb_set *set, mmb_finding_callback *report, void *context, mmb_state *state,
                      mmb_error *err)
{
    MMB_TRY(mmb_require_of(set, MMB_TRAIT_NATIVE, err));
    MMB_TRY(mmb_conclude(set, mmb_file_liveness(&set->file, state, err), err));
    if (set->is_transient)
        return MMB_OK;
    MMB_TRY(mmb_conclude(set, mmb_verify_file(&set->file, report, context, err), err));
    return set->kind->verify ? verify_payload(set, report, context, err) : MMB_OK;
}
