/* What must hold of every kind in the registry, and other tools' filters as sets. */
#include "support.h"

#include "kinds/kind.h"

#include <mmbits/mmbits.h>
#include <stdio.h>

SCRATCH_SUITE(kinds);

/* Each holds the integer 7, as a long or as its digit. */
static const uint8_t guava[] = {1, 3, 0, 0, 0, 1, 1, 4, 0, 0, 0x10, 0, 0, 0x80};
static const uint64_t dcso[] = {1,  10, 0x3FD0000000000000, 2,
                                64, 1,  UINT64_MAX - 1,     0x6174616461746164};

static void write_bytes(const char *path, const void *bytes, size_t size)
{
    FILE *file = fopen(path, "wbe");
    cr_assert(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0);
}

static mmb_status open_as(const char *path, uint32_t flags, mmb_key_rule keys, mmb_set **set)
{
    const mmb_open_options options = {.struct_size = sizeof options, .flags = flags, .keys = keys};
    return mmb_open(path, &options, set, &last_error);
}

/* Makes a file that is named for the kind and holds the key "7", and opens it, to write if it can.
 */
static mmb_set *open_sample(const mmb_traits *traits)
{
    const mmb_params params = {.struct_size = sizeof params,
                               .kind = traits->kind,
                               .keys = traits->flags & MMB_TRAIT_LISTS ? MMB_KEYS_INT : 0,
                               .window_milliseconds =
                                   traits->flags & MMB_TRAIT_FORGETS ? 86400000 : 0};
    if (traits->kind == MMB_DCSO_FILTER)
        write_bytes(traits->name, dcso, sizeof dcso);
    else if (traits->kind == MMB_GUAVA_FILTER)
        write_bytes(traits->name, guava, sizeof guava);
    else
        BUILD_TEXTS(traits->name, params, "7");

    mmb_set *set;
    ASSERT_OK(open_as(traits->name, traits->flags & MMB_TRAIT_ADDS ? MMB_OPEN_WRITE : 0,
                      traits->flags & MMB_TRAIT_NEEDS_KEY_RULE ? MMB_KEYS_INT : 0, &set));
    return set;
}

static void check_trait(const mmb_traits *traits, mmb_trait trait, mmb_status status)
{
    cr_assert_eq(status, traits->flags & trait ? MMB_OK : MMB_ERR_ARGUMENT, "%s, trait %#x: %s",
                 traits->name, trait, last_error.message);
    if (status != MMB_OK)
        assert_message_has(traits->noun);
}

Test(kinds, traits_and_operations_agree)
{
    const mmb_traits *traits;
    for (size_t i = 0; (traits = mmb_traits_at(i)); i++) {
        const mmb_kind_table *kind = mmb_table_of(traits->kind);
        cr_assert_eq(mmb_kind_traits(traits->kind), traits);
        cr_assert_str_eq(mmb_kind_name(traits->kind), traits->name);
        cr_assert(traits->noun && traits->summary && mmb_key_rule_name(traits->default_keys));
        cr_assert(kind->ask && kind->schema.fields);

        const struct {
            mmb_trait trait;
            bool supplied;
        } pairs[] = {
            {MMB_TRAIT_NATIVE,
             kind->schema.read_fields && kind->resolve_params && kind->write_fields && kind->build},
            {MMB_TRAIT_NATIVE, !kind->is_overwritten && !kind->count_cells && !traits->native_kind},
            {MMB_TRAIT_LISTS, kind->list},
            {MMB_TRAIT_TAKES_RANGES, kind->build && kind->build->add_range && kind->count_runs},
            {MMB_TRAIT_ADDS, kind->change},
            {MMB_TRAIT_UNITES, kind->merge || kind->merge_members},
            {MMB_TRAIT_HAS_CELLS, kind->place},
            {MMB_TRAIT_GROWS, kind->stages && kind->schema.check_record},
            {MMB_TRAIT_GROWS, !kind->count_members},
        };
        for (size_t j = 0; j < COUNT_OF(pairs); j++)
            cr_assert_eq(mmb_kind_has(traits->kind, pairs[j].trait), pairs[j].supplied,
                         "%s, trait %#x", traits->name, pairs[j].trait);
        cr_assert_eq(mmb_kind_has(traits->kind, MMB_TRAIT_ADDS | MMB_TRAIT_TAKES_RANGES),
                     kind->change_range != NULL);
    }
    cr_assert_eq(mmb_kind_traits(MMB_KIND_DEFAULT)->kind, MMB_BLOOM);
    cr_assert(!mmb_kind_name(MMB_KIND_DEFAULT) && !mmb_kind_traits(200) && !mmb_kind_has(200, 0));
}

Test(kinds, a_call_works_or_is_refused_as_the_traits_say)
{
    const mmb_traits *traits;
    for (size_t i = 0; (traits = mmb_traits_at(i)); i++) {
        mmb_set *set = open_sample(traits);
        const mmb_key key = text_key("7");
        mmb_error *err = &last_error;
        mmb_range range = MMB_ALL_VALUES;
        mmb_explanation explanation = MMB_EXPLANATION_INIT;
        mmb_state state;
        uint64_t number;
        int64_t value = 7;
        size_t count;
        uint8_t tally;
        mmb_stage stages[MMB_MAX_STAGES] = {MMB_STAGE_INIT};

        cr_assert(has_text(set, "7"), "%s", traits->name);
        cr_assert_gt(count_members(set), 0);
        cr_assert_eq(count_saturated(set), 0);
        check_trait(traits, MMB_TRAIT_NATIVE, mmb_verify(set, NULL, NULL, &state, err));
        check_trait(traits, MMB_TRAIT_HAS_CELLS | MMB_TRAIT_GROWS,
                    mmb_explain(set, key, &explanation, err));
        check_trait(traits, MMB_TRAIT_HAS_CELLS, mmb_count_bits_set(set, 0, 64, &number, err));
        check_trait(traits, MMB_TRAIT_LISTS, mmb_count_range(set, range, &number, err));
        check_trait(traits, MMB_TRAIT_LISTS, mmb_tally_of(set, &value, 1, &tally, err));
        check_trait(traits, MMB_TRAIT_LISTS, mmb_list(set, &range, &value, 1, &count, err));
        check_trait(traits, MMB_TRAIT_LISTS, mmb_bounds(set, &range, err));
        check_trait(traits, MMB_TRAIT_GROWS, mmb_get_stages(set, stages, &count, err));
        check_trait(traits, MMB_TRAIT_ADDS, mmb_add(set, key, err));
        check_trait(traits, MMB_TRAIT_REMOVES, mmb_remove(set, key, NULL, err));
        check_trait(traits,
                    traits->flags & MMB_TRAIT_ADDS ? MMB_TRAIT_TAKES_RANGES : MMB_TRAIT_ADDS,
                    mmb_add_range(set, (mmb_range){1, 2}, err));
        check_trait(traits, MMB_TRAIT_ADDS, mmb_sync(set, err));
        close_set(set);

        if (!(traits->flags & MMB_TRAIT_NATIVE))
            continue;
        const char *twice[] = {traits->name, traits->name};
        uint64_t counts[3];
        ASSERT_OK(mmb_merge_counts(twice, 1, MMB_UNION, NULL, counts, err));
        check_trait(traits, MMB_TRAIT_UNITES,
                    mmb_merge_counts(twice, 2, MMB_UNION, NULL, counts, err));
        check_trait(traits, MMB_TRAIT_INTERSECTS,
                    mmb_merge_counts(twice, 2, MMB_INTERSECTION, NULL, counts, err));
        check_trait(traits, MMB_TRAIT_SUBTRACTS,
                    mmb_merge_counts(twice, 2, MMB_XOR, NULL, counts, err));
    }
}

Test(kinds, a_refusal_names_a_kind_that_can)
{
    mmb_set *set = open_sample(mmb_kind_traits(MMB_BLOOM));
    ASSERT_STATUS(mmb_remove(set, text_key("7"), NULL, &last_error), MMB_ERR_ARGUMENT);
    assert_message_has("bloom: a Bloom filter cannot remove keys; a counting filter can");
    ASSERT_STATUS(mmb_add_range(set, (mmb_range){1, 2}, &last_error), MMB_ERR_ARGUMENT);
    assert_message_has("cannot take a range; a read-only exact set can");
    mmb_stage stages[MMB_MAX_STAGES] = {MMB_STAGE_INIT};
    ASSERT_STATUS(mmb_get_stages(set, stages, &(size_t){0}, &last_error), MMB_ERR_ARGUMENT);
    assert_message_has("cannot show stages; a growing filter can");
    close_set(set);
}

Test(kinds, a_dcso_filter_is_described_as_any_set_is)
{
    mmb_set *set = open_sample(mmb_kind_traits(MMB_DCSO_FILTER));
    mmb_params params = MMB_PARAMS_INIT;
    ASSERT_OK(mmb_get_params(set, &params));
    cr_assert(params.kind == MMB_DCSO_FILTER && params.keys == MMB_KEYS_BYTES &&
              params.capacity == 10 && params.fpr == 0.25);
    const mmb_info info = info_of(set);
    cr_assert(info.format_version == 0 && info.hash_count == 2 && info.bits == 64 &&
              info.bits_set == 63 && info.file_size == sizeof dcso);

    uint64_t value;
    cr_assert_str_eq(mmb_get_field(set, 1, &value), "data size");
    cr_assert_eq(value, 8);
    cr_assert_null(mmb_get_field(set, 2, &value));
    ASSERT_STATUS(mmb_create("new", &params, &last_error), MMB_ERR_ARGUMENT);
    close_set(set);
}

Test(kinds, a_foreign_filter_that_cannot_be_opened_is_foreign_and_says_why)
{
    mmb_set *set;
    write_bytes("guava", guava, sizeof guava);
    ASSERT_STATUS(open_as("guava", 0, MMB_KEYS_DEFAULT, &set), MMB_ERR_FOREIGN);
    assert_message_has("does not record its funnel");
    ASSERT_STATUS(open_as("guava", MMB_OPEN_WRITE, MMB_KEYS_INT, &set), MMB_ERR_FOREIGN);
    assert_message_has("a Guava filter cannot be changed");
    ASSERT_STATUS(open_as("guava", 0, MMB_KEYS_IP, &set), MMB_ERR_ARGUMENT);

    write_bytes("short", dcso, 50);
    ASSERT_STATUS(open_as("short", 0, MMB_KEYS_DEFAULT, &set), MMB_ERR_FOREIGN);
    assert_message_has("truncated DCSO filter");
    write_text_file("text", "one\ntwo\n");
    ASSERT_STATUS(open_as("text", 0, MMB_KEYS_BYTES, &set), MMB_ERR_FOREIGN);
    assert_message_has("not an mmbits file");
    cr_assert_null(set);
}

Test(kinds, a_set_of_another_key_rule_is_refused)
{
    mmb_set *set = open_sample(mmb_kind_traits(MMB_BITMAP));
    close_set(set);
    ASSERT_STATUS(open_as("bitmap", 0, MMB_KEYS_IP, &set), MMB_ERR_MISMATCH);
    assert_message_has("holds int keys, not ip");
    ASSERT_STATUS(open_as("bitmap", 0, 99, &set), MMB_ERR_ARGUMENT);
}

Test(kinds, a_foreign_filter_is_refreshed_under_its_key_rule)
{
    static const uint8_t empty[sizeof guava] = {1, 3, 0, 0, 0, 1};
    mmb_set *set = open_sample(mmb_kind_traits(MMB_GUAVA_FILTER));
    mmb_set *fresh;
    ASSERT_OK(mmb_refresh(set, &fresh, &last_error));
    cr_assert_null(fresh);

    write_bytes("new", empty, sizeof empty);
    cr_assert_eq(rename("new", "guava"), 0);
    ASSERT_OK(mmb_refresh(set, &fresh, &last_error));
    cr_assert(has_int(set, 7) && !has_int(fresh, 7));
    close_set(set);
    close_set(fresh);
}

Test(kinds, a_native_set_is_not_refreshed_to_a_foreign_filter)
{
    close_set(open_sample(mmb_kind_traits(MMB_BLOOM)));
    mmb_set *set = open_set("bloom");
    mmb_set *fresh;
    write_bytes("new", dcso, sizeof dcso);
    cr_assert_eq(rename("new", "bloom"), 0);
    ASSERT_STATUS(mmb_refresh(set, &fresh, &last_error), MMB_ERR_FOREIGN);
    close_set(set);
}

Test(kinds, a_filters_name_is_only_for_messages_and_it_keeps_no_descriptor)
{
    const mmb_foreign_options options = {.struct_size = sizeof options, .name = "guava"};
    mmb_foreign *filter;
    mmb_set *fresh;
    ASSERT_STATUS(mmb_foreign_open("dcso", &options, &filter, &last_error), MMB_ERR_SYSTEM);
    assert_message_has("guava: No such file");

    write_bytes("guava", guava, sizeof guava);
    write_bytes("dcso", dcso, sizeof dcso);
    const size_t descriptors = count_entries("/proc/self/fd");
    ASSERT_OK(mmb_foreign_open("dcso", &options, &filter, &last_error));
    cr_assert_eq(count_entries("/proc/self/fd"), descriptors);
    ASSERT_STATUS(mmb_refresh(mmb_foreign_as_set(filter), &fresh, &last_error), MMB_ERR_ARGUMENT);
    mmb_foreign_close(filter);
}

static bool follower_finds_7(mmb_follower *follower, const char *next)
{
    bool found;
    cr_assert_eq(rename(next, "followed"), 0);
    mmb_follower_update(follower);
    ASSERT_OK(mmb_follower_has(follower, text_key("7"), &found, &last_error));
    return found;
}

Test(kinds, a_follower_moves_to_a_dcso_filter_only_from_another)
{
    static const uint64_t empty[] = {1, 10, 0x3FD0000000000000, 2, 64, 0, 0};
    mmb_follower *follower;
    BUILD_TEXTS("followed", bloom_params(MMB_KEYS_BYTES, 10, 0.01), "7");
    ASSERT_OK(mmb_follow("followed", NULL, &follower, &last_error));
    write_bytes("new", empty, sizeof empty);
    cr_assert(follower_finds_7(follower, "new"));
    mmb_follower_close(follower);

    ASSERT_OK(mmb_follow("followed", NULL, &follower, &last_error));
    write_bytes("new", dcso, sizeof dcso);
    cr_assert(follower_finds_7(follower, "new"));
    mmb_follower_close(follower);
}
