#include "sets/mismatch.h"

#include "core/error.h"
#include "kinds/bloom/sizing.h"

#include <inttypes.h>
#include <stdio.h>

/* What must be equal, with the causes ahead of their effects. */
enum field {
    FIELD_KIND,
    FIELD_KEY_RULE,
    FIELD_SPAN,
    FIELD_SEED,
    FIELD_FPR,
    FIELD_SIZE,
    FIELD_HASHING,
    FIELD_COUNT,
};

static const char *const field_names[FIELD_COUNT] = {
    "kind", "key rule", "span", "seed", "error rate", "size", "hash count, line seeds or limit"};

struct field_text {
    char text[80];
};

/* The stored checksum will not do: it also covers optional flags and bytes that readers ignore. */
static uint64_t digest_parameters(mmb_header header)
{
    header.intersected = false;
    mmb_header_derive(&header);
    return header.checksum;
}

/* Two headers agree on a field exactly if they spell it alike. */
static struct field_text spell(const mmb_header *header, enum field field)
{
    const mmb_key_rule rule = header->hasher.rule;
    struct field_text out = {""};
    const size_t room = sizeof out.text;
    if (field == FIELD_KIND)
        snprintf(out.text, room, "%s", mmb_kind_noun(header->kind));
    else if (field == FIELD_KEY_RULE)
        snprintf(out.text, room, "%s%s", mmb_key_rule_name(rule),
                 header->hasher.ignore_case ? " ignoring case" : "");
    else if (field == FIELD_SPAN && !mmb_is_filter(header->kind))
        snprintf(out.text, room, "%s:%s", mmb_spell_value(rule, header->base).text,
                 mmb_spell_value(rule, mmb_value_at(header, header->positions - 1)).text);
    else if (field == FIELD_SEED)
        snprintf(out.text, room, "%" PRIu64, header->hasher.seed);
    else if (field == FIELD_FPR)
        snprintf(out.text, room, "%.15g", header->fpr);
    else if (field == FIELD_SIZE)
        snprintf(out.text, room, "%" PRIu64 " bits for a capacity of %" PRIu64, header->positions,
                 header->capacity);
    else if (field == FIELD_HASHING)
        snprintf(out.text, room, "digest %016" PRIx64, digest_parameters(*header));
    return out;
}

mmb_advice mmb_advise_capacity(const mmb_locked_file *inputs, size_t count)
{
    uint64_t keys = 0;
    uint64_t largest = 0;
    for (const mmb_locked_file *input = inputs; input < inputs + count; input++) {
        const mmb_header *header = &input->file.header;
        if (!mmb_is_filter(header->kind))
            continue;
        keys += mmb_estimate_keys(header, input->cells_set);
        largest = mmb_max(largest, header->capacity);
    }

    /* The margin is for the error of the estimates. */
    mmb_advice advice;
    snprintf(advice.text, sizeof advice.text, "; one capacity of %" PRIu64 " covers all the parts",
             mmb_max(keys + mmb_divide_up(keys, 32), largest));
    return advice;
}

static mmb_status fail_mismatch(const mmb_locked_file *inputs, size_t count, size_t odd,
                                enum field field, mmb_error *err)
{
    const mmb_advice advice =
        field == FIELD_SIZE ? mmb_advise_capacity(inputs, count) : (mmb_advice){""};
    const mmb_file *first = &inputs[0].file;
    const mmb_file *other = &inputs[odd].file;
    return MMB_FAIL(err, MMB_ERR_MISMATCH, "%s and %s differ in %s: %s against %s%s", first->path,
                    other->path, field_names[field], spell(&first->header, field).text,
                    spell(&other->header, field).text, advice.text);
}

static mmb_status check_operation(const mmb_file *file, mmb_set_operation operation, mmb_error *err)
{
    const mmb_kind kind = file->header.kind;
    if (operation == MMB_UNION || kind == MMB_BITMAP)
        return MMB_OK;
    if (kind != MMB_BLOOM)
        return MMB_FAIL(err, MMB_ERR_ARGUMENT,
                        "%s: a %s merges only by union, which sums the counts", file->path,
                        mmb_kind_noun(kind));
    if (operation != MMB_INTERSECTION)
        return MMB_FAIL(err, MMB_ERR_ARGUMENT,
                        "%s: a Bloom filter merges only by union or intersection; clearing one "
                        "key's bits would lose other keys",
                        file->path);
    return MMB_OK;
}

mmb_status mmb_check_mergeable(const mmb_locked_file *inputs, size_t count,
                               mmb_set_operation operation, mmb_error *err)
{
    const mmb_header *first = &inputs[0].file.header;
    for (enum field field = 0; field < FIELD_COUNT; field++)
        for (size_t i = 1; i < count; i++)
            if (strcmp(spell(first, field).text, spell(&inputs[i].file.header, field).text) != 0)
                return fail_mismatch(inputs, count, i, field, err);
    return check_operation(&inputs[0].file, operation, err);
}
