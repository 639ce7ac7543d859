/* What is the same for every kind: refusals, and the way between parameters and a header. */
#include "kinds/kind.h"

#include "core/structs.h"
#include "core/wide.h"

#include <inttypes.h>
#include <time.h>

static const char *ability(mmb_trait trait)
{
    static const struct {
        mmb_trait trait;
        const char *phrase;
    } abilities[] = {
        {MMB_TRAIT_NATIVE, "be built or verified"},
        {MMB_TRAIT_LISTS, "list its keys, or count some of them"},
        {MMB_TRAIT_TAKES_RANGES, "take a range"},
        {MMB_TRAIT_ADDS, "be changed"},
        {MMB_TRAIT_REMOVES, "remove keys"},
        {MMB_TRAIT_UNITES, "be merged"},
        {MMB_TRAIT_INTERSECTS, "be intersected"},
        {MMB_TRAIT_SUBTRACTS, "give a difference or xor"},
        {MMB_TRAIT_HAS_CELLS, "show its cells"},
        {MMB_TRAIT_GROWS, "show stages"},
    };
    for (size_t i = 0; i < MMB_LENGTH(abilities); i++)
        if (abilities[i].trait == trait)
            return abilities[i].phrase;
    return "do that";
}

/* The first kind that has the trait. It is better if it is as exact as `like`, and after that if it
 * has a span only when `like` does. */
static const char *noun_of_able_kind(const mmb_traits *like, mmb_trait trait)
{
    const char *best = "later release";
    int best_score = 0;
    const mmb_traits *each;
    for (size_t i = 0; (each = mmb_traits_at(i)); i++) {
        const uint32_t differences = each->flags ^ like->flags;
        const int score =
            1 + (differences & MMB_TRAIT_EXACT ? 0 : 2) + !(differences & MMB_TRAIT_HAS_SPAN);
        if (each->flags & trait && score > best_score) {
            best = each->noun;
            best_score = score;
        }
    }
    return best;
}

mmb_status mmb_require(const mmb_kind_table *kind, mmb_trait trait, const char *path,
                       mmb_error *err)
{
    const mmb_traits *traits = &kind->schema.traits;
    if (traits->flags & trait)
        return MMB_OK;
    if (kind->explained_traits & trait)
        return MMB_FAIL(err, MMB_ERR_ARGUMENT, "%s: a %s cannot %s: %s", path, traits->noun,
                        ability(trait), kind->refusal_reason);
    return MMB_FAIL(err, MMB_ERR_ARGUMENT, "%s: a %s cannot %s; a %s can", path, traits->noun,
                    ability(trait), noun_of_able_kind(traits, trait));
}

mmb_status mmb_count_members(const mmb_file *file, uint64_t cells_set, uint64_t *count,
                             mmb_error *err)
{
    const mmb_kind_table *kind = mmb_kind_of(&file->header);
    if (!kind->stages) {
        *count = kind->count_members(&file->header, cells_set);
        return MMB_OK;
    }
    mmb_stage stages[MMB_MAX_STAGES];
    mmb_info info;
    MMB_TRY(kind->stages->survey(file, stages, &(size_t){0}, &info, err));
    *count = info.count;
    return MMB_OK;
}

mmb_status mmb_wide_members(const mmb_locked_file *locked, mmb_wide_count *count, mmb_error *err)
{
    const mmb_header *header = &locked->file->header;
    const mmb_kind_table *kind = mmb_kind_of(header);
    if (kind->count_wide) {
        *count = kind->count_wide(header);
        return MMB_OK;
    }
    uint64_t members;
    MMB_TRY(mmb_count_members(locked->file, locked->cells_set, &members, err));
    *count = mmb_widen_count(members);
    return MMB_OK;
}

bool mmb_has_ipv6(const mmb_header *header)
{
    const mmb_kind_table *kind = mmb_kind_of(header);
    mmb_info info = MMB_INFO_INIT;
    if (kind->describe)
        kind->describe(header, &info);
    return info.ipv6_ranges > 0;
}

mmb_status mmb_resolve_params(const mmb_params *given, mmb_params *params, mmb_error *err)
{
    MMB_TRY(mmb_import_struct(params, sizeof *params, given, "mmb_params", err));
    if (params->kind == MMB_KIND_DEFAULT && params->keys == MMB_KEYS_DOMAIN)
        params->kind = MMB_EXACT;
    if (params->kind == MMB_KIND_DEFAULT && params->window_milliseconds)
        params->kind = MMB_WINDOW;
    const mmb_traits *traits = mmb_kind_traits(params->kind);
    if (traits && params->keys == MMB_KEYS_DEFAULT)
        params->keys = traits->default_keys;
    if (!traits || !mmb_key_rule_name(params->keys))
        return MMB_FAIL(err, MMB_ERR_ARGUMENT, "mmb_params: unknown kind or key rule");
    if (params->ignore_case && params->keys != MMB_KEYS_TEXT)
        return MMB_FAIL(err, MMB_ERR_ARGUMENT, "only text keys can ignore case");

    params->kind = traits->kind;
    const mmb_kind_table *kind = mmb_table_of(params->kind);
    MMB_TRY(mmb_require(kind, MMB_TRAIT_NATIVE, "mmb_params", err));
    if (params->window_milliseconds && !mmb_has_trait(kind, MMB_TRAIT_FORGETS))
        return MMB_FAIL(err, MMB_ERR_ARGUMENT, "a %s has no window", traits->noun);
    if (!kind->schema.takes_domains)
        MMB_TRY(mmb_refuse_domains(params->keys, err));
    return kind->resolve_params(params, err);
}

mmb_status mmb_header_of_params(const mmb_params *params, mmb_header *header, mmb_error *err)
{
    const mmb_kind_table *kind = mmb_table_of(params->kind);
    mmb_header_start(header, &kind->schema, mmb_hasher_of(params));
    MMB_TRY(kind->write_fields(params, header, err));
    mmb_finish_new_header(header);
    return MMB_OK;
}

void mmb_finish_new_header(mmb_header *header)
{
    if (mmb_kind_of(header)->stages) {
        struct timespec now;
        clock_gettime(CLOCK_REALTIME, &now);
        mmb_store64(header->bytes + MMB_AT_MADE,
                    (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec);
    }
    mmb_header_finish(header);
}

mmb_params mmb_params_of_header(const mmb_header *header)
{
    mmb_params params = {.struct_size = sizeof params,
                         .kind = header->schema->traits.kind,
                         .keys = header->hasher.rule,
                         .ignore_case = header->hasher.ignore_case,
                         .seed = header->hasher.seed};
    if (mmb_kind_of(header)->get_params)
        mmb_kind_of(header)->get_params(header, &params);
    return params;
}

#define FAIL_DIFFERENT(name, format, ours, theirs)                                                 \
    MMB_FAIL(err, MMB_ERR_MISMATCH, "%s: its " name " is " format ", not " format, path, ours,     \
             theirs)

mmb_status mmb_compare_params(const mmb_header *header, const mmb_params *wanted, const char *path,
                              mmb_error *err)
{
    const mmb_params ours = mmb_params_of_header(header);
    const char *noun = header->schema->traits.noun;
    const mmb_traits *kind = mmb_kind_traits(wanted->kind);
    if (!kind || (wanted->keys && !mmb_key_rule_name(wanted->keys)))
        return MMB_FAIL(err, MMB_ERR_ARGUMENT, "mmb_params: unknown kind or key rule");

    if (wanted->kind && wanted->kind != ours.kind)
        return MMB_FAIL(err, MMB_ERR_MISMATCH, "%s: is a %s, not a %s", path, noun, kind->noun);
    if (wanted->keys && wanted->keys != ours.keys)
        return FAIL_DIFFERENT("key rule", "%s", mmb_key_rule_name(ours.keys),
                              mmb_key_rule_name(wanted->keys));
    if (wanted->ignore_case && !ours.ignore_case)
        return MMB_FAIL(err, MMB_ERR_MISMATCH, "%s: does not ignore case", path);
    if (wanted->window_milliseconds && !ours.window_milliseconds)
        return MMB_FAIL(err, MMB_ERR_MISMATCH, "%s: is a %s, which has no window", path, noun);
    if (wanted->window_milliseconds && wanted->window_milliseconds != ours.window_milliseconds)
        return FAIL_DIFFERENT("window", "%.15g s", (double)ours.window_milliseconds / 1000,
                              (double)wanted->window_milliseconds / 1000);
    if (wanted->capacity && wanted->capacity != ours.capacity)
        return FAIL_DIFFERENT("capacity", "%" PRIu64, ours.capacity, wanted->capacity);
    if (wanted->fpr != 0 && wanted->fpr != ours.fpr)
        return FAIL_DIFFERENT("error rate", "%.15g", ours.fpr, wanted->fpr);
    if (wanted->seed && wanted->seed != ours.seed)
        return FAIL_DIFFERENT("seed", "%#" PRIx64, ours.seed, wanted->seed);
    if (wanted->span && wanted->span != ours.span)
        return FAIL_DIFFERENT("span's length", "%" PRIu64, ours.span, wanted->span);
    if ((wanted->base || wanted->span) && wanted->base != ours.base)
        return FAIL_DIFFERENT("span's first value", "%" PRId64, ours.base, wanted->base);
    return MMB_OK;
}
