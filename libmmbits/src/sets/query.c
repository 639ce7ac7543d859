/* The calls that ask about keys and list members. */
#include "core/structs.h"
#include "sets/set.h"

mmb_status mmb_has(mmb_set *set, mmb_key key, bool *found, mmb_error *err)
{
    return set->direct.has_key(set, key, found, err);
}

mmb_status mmb_has_int(mmb_set *set, int64_t value, bool *found, mmb_error *err)
{
    return set->direct.has_int(set, value, found, err);
}

mmb_status mmb_has_many(mmb_set *set, const mmb_key *keys, size_t count, mmb_answer *answers,
                        mmb_error *err)
{
    return mmb_ask(set, mmb_key_batch(keys, count), answers, err);
}

mmb_status mmb_has_ints(mmb_set *set, const int64_t *values, size_t count, mmb_answer *answers,
                        mmb_error *err)
{
    return mmb_ask(set, mmb_value_batch(values, count), answers, err);
}

static mmb_status explain(mmb_set *set, mmb_batch key, mmb_explanation *explanation, mmb_error *err)
{
    if (set->kind->stages)
        return set->kind->stages->explain(set, key, explanation, err);
    MMB_TRY(mmb_require_of(set, MMB_TRAIT_HAS_CELLS, err));
    if (!set->kind->place(&set->file.header, key, explanation))
        return mmb_invalid_key(set->file.header.hasher.rule, key, 0, err);
    return mmb_read_key_cells(&set->file, explanation, err);
}

mmb_status mmb_explain(mmb_set *set, mmb_key key, mmb_explanation *explanation, mmb_error *err)
{
    mmb_explanation ours = {.struct_size = sizeof ours, .cell_bits = set->file.header.cell_bits};
    MMB_TRY(mmb_conclude(set, explain(set, mmb_key_batch(&key, 1), &ours, err), err));
    return mmb_export_struct(explanation, &ours, sizeof ours, "mmb_explanation", err);
}

mmb_status mmb_tally_of(mmb_set *set, const int64_t *values, size_t count, uint8_t *tallies,
                        mmb_error *err)
{
    const mmb_batch batch = mmb_value_batch(values, count);
    MMB_TRY(mmb_require_of(set, MMB_TRAIT_LISTS, err));
    return mmb_conclude(set, set->kind->list->tally_of(&set->file, batch, tallies, err), err);
}

mmb_status mmb_count_range(mmb_set *set, mmb_range range, uint64_t *count, mmb_error *err)
{
    MMB_TRY(mmb_require_of(set, MMB_TRAIT_LISTS, err));
    return mmb_conclude(set, set->kind->list->count_range(&set->file, range, count, err), err);
}

mmb_status mmb_bounds(mmb_set *set, mmb_range *bounds, mmb_error *err)
{
    *bounds = (mmb_range){1, 0};
    MMB_TRY(mmb_require_of(set, MMB_TRAIT_LISTS, err));
    return mmb_conclude(set, set->kind->list->bounds(&set->file, bounds, err), err);
}

/* Stores either values or ranges. A listing that fails stores none, and does not move on. */
static mmb_status list(mmb_set *set, unsigned least, unsigned most, mmb_range *remaining,
                       int64_t *values, mmb_range *ranges, size_t capacity, size_t *count,
                       mmb_error *err)
{
    const mmb_list_operations *own = set->kind->list;
    mmb_range rest = *remaining;
    size_t stored = *count = 0;
    MMB_TRY(mmb_require_of(set, MMB_TRAIT_LISTS, err));
    const mmb_status status =
        ranges ? own->list_ranges(&set->file, &rest, ranges, capacity, &stored, err)
               : own->list_by_tally(&set->file, least, most, &rest, values, capacity, &stored, err);
    MMB_TRY(mmb_conclude(set, status, err));
    *remaining = rest;
    *count = stored;
    return MMB_OK;
}

mmb_status mmb_list(mmb_set *set, mmb_range *remaining, int64_t *values, size_t capacity,
                    size_t *count, mmb_error *err)
{
    return list(set, 1, MMB_TALLY_MORE, remaining, values, NULL, capacity, count, err);
}

mmb_status mmb_list_by_tally(mmb_set *set, unsigned least, unsigned most, mmb_range *remaining,
                             int64_t *values, size_t capacity, size_t *count, mmb_error *err)
{
    return list(set, least, most, remaining, values, NULL, capacity, count, err);
}

mmb_status mmb_list_ranges(mmb_set *set, mmb_range *remaining, mmb_range *ranges, size_t capacity,
                           size_t *count, mmb_error *err)
{
    return list(set, 1, MMB_TALLY_MORE, remaining, NULL, ranges, capacity, count, err);
}
