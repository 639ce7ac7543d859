/* What is the same for every kind: refusals, and the way between parameters and a header. */
#include "kinds/kind.h"

#include "core/structs.h"
#include "core/wide.h"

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
    };
    for (size_t i = 0; i < MMB_LENGTH(abilities); i++)
        if (abilities[i].trait == trait)
            return abilities[i].phrase;
    return "do that";
}

/* The first kind that has the trait, and if possible is as exact as `like`. */
static const char *noun_of_able_kind(const mmb_traits *like, mmb_trait trait)
{
    const mmb_traits *best = NULL;
    const mmb_traits *each;
    for (size_t i = 0; (each = mmb_traits_at(i)); i++) {
        if (each->flags & trait && !((each->flags ^ like->flags) & MMB_TRAIT_EXACT))
            return each->noun;
        if (each->flags & trait && !best)
            best = each;
    }
    return best ? best->noun : "later release";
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

mmb_wide_count mmb_wide_members(const mmb_header *header, uint64_t cells_set)
{
    const mmb_kind_table *kind = mmb_kind_of(header);
    return kind->count_wide ? kind->count_wide(header)
                            : mmb_widen_count(kind->count_members(header, cells_set));
}

mmb_status mmb_resolve_params(const mmb_params *given, mmb_params *params, mmb_error *err)
{
    MMB_TRY(mmb_import_struct(params, sizeof *params, given, "mmb_params", err));
    if (params->kind == MMB_KIND_DEFAULT && params->keys == MMB_KEYS_DOMAIN)
        params->kind = MMB_EXACT;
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
    if (!kind->schema.takes_domains)
        MMB_TRY(mmb_refuse_domains(params->keys, err));
    return kind->resolve_params(params, err);
}

mmb_status mmb_header_of_params(const mmb_params *params, mmb_header *header, mmb_error *err)
{
    const mmb_kind_table *kind = mmb_table_of(params->kind);
    mmb_header_start(header, &kind->schema, mmb_hasher_of(params));
    MMB_TRY(kind->write_fields(params, header, err));
    mmb_header_finish(header);
    return MMB_OK;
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
