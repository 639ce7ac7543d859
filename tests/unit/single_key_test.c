/* Under every kind and setting, a key by itself has the answer that it has in a batch. */
#include "support.h"

#include "kinds/ask.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

SCRATCH_SUITE(single_key);

enum {
    KEYS = 4000,
    ROOM = 200,
    MALFORMED_EVERY = 101,
};

static char texts[KEYS][ROOM];
static mmb_key keys[KEYS];
static mmb_answer expected[KEYS];

/* Most are usual, and the rest have the spellings that the quick steps pass on. */
static void spell(mmb_params params, unsigned i, char *text)
{
    const bool is_dense = mmb_kind_has(params.kind, MMB_TRAIT_HAS_SPAN);
    const uint64_t value =
        is_dense ? i * 499U : i * 0x9E3779B97F4A7C15U >> (i % 63 + 1) << 12 >> 1 | i;
    const char *blank = i % 7 == 0 ? " " : "";
    if (params.keys == MMB_KEYS_INT || params.keys == MMB_KEYS_UINT)
        snprintf(text, ROOM, "%s%.*" PRIu64, blank, (int)(1 + i % 22), value);
    else if (params.keys == MMB_KEYS_IP && i % 5 == 0 && (!is_dense || i % 2))
        snprintf(text, ROOM, "2001:db8::%x", i);
    else if (params.keys == MMB_KEYS_IP)
        snprintf(text, ROOM, "%s0.%u.%u.7", blank, i / 256, i % 256);
    else if (params.keys == MMB_KEYS_HEX)
        snprintf(text, ROOM, i % 3 ? "%s%032X" : "%s00000000-0000-0000-0000-%012x", blank, i);
    else if (mmb_rule_has_names(params.keys))
        snprintf(text, ROOM, "%s%.*u.%s", blank, (int)(1 + i % 60), i, i % 3 ? "example" : "Org.");
    else
        snprintf(text, ROOM, "%s%c%.*u", blank, i % 3 ? 'k' : 'K', (int)(i % 150), i);
}

/* The even keys are its members. */
static mmb_set *make_set(mmb_params params)
{
    unlink("set");
    mmb_builder *builder = NULL;
    mmb_set *writer = NULL;
    if (mmb_kind_has(params.kind, MMB_TRAIT_GROWS))
        writer = start_live("set", params);
    else
        builder = start_build("set", params, NULL);
    for (unsigned i = 0; i < KEYS; i++) {
        spell(params, i, texts[i]);
        keys[i] = text_key(texts[i]);
        if (i % 2 == 0)
            ASSERT_OK(writer ? mmb_add(writer, keys[i], &last_error)
                             : mmb_build_add(builder, keys[i], &last_error));
        else if (i % MALFORMED_EVERY == 0)
            keys[i] =
                i % 4 == 1 ? text_key("no such key!") : (mmb_key){texts[i], MMB_MAX_KEY_SIZE + 1};
    }
    if (writer)
        close_set(writer);
    else
        finish_build(builder);
    return open_set("set");
}

static void ask_singly(mmb_set *set, mmb_params params)
{
    for (size_t i = 0; i < KEYS; i++) {
        bool found = expected[i] != MMB_YES;
        const mmb_status status = mmb_has(set, keys[i], &found, NULL);
        if (status != (expected[i] == MMB_INVALID ? MMB_ERR_KEY : MMB_OK) ||
            found != (expected[i] == MMB_YES) || (i % 2 == 0 && !found))
            cr_assert_fail("%s, %s keys: '%s'", mmb_kind_name(params.kind),
                           mmb_key_rule_name(params.keys), texts[i]);
    }
}

static void check_setting(mmb_params params)
{
    mmb_set *set = make_set(params);
    ASSERT_STATUS(mmb_has_many(set, keys, KEYS, expected, &last_error), MMB_ERR_KEY);
    size_t absent = 0;
    for (size_t i = 0; i < KEYS; i++)
        absent += expected[i] == MMB_NO;
    cr_assert_gt(absent, KEYS / 3);
    close_set(set);

    /* The second time, every chunk has been checked. */
    set = open_set("set");
    cr_assert_neq(set->direct.has_key, mmb_ask_key);
    ask_singly(set, params);
    ask_singly(set, params);
    if (params.kind == MMB_BLOOM || params.kind == MMB_STATIC)
        cr_assert_neq(set->direct.has_hash, set->direct.has_unusual_hash);
    mmb_answer again[KEYS];
    ASSERT_STATUS(mmb_has_many(set, keys, KEYS, again, &last_error), MMB_ERR_KEY);
    cr_assert_arr_eq(again, expected, KEYS);

    copy_file("set", "copy", true);
    copy_file("copy", "set", true);
    for (size_t i = 0; i < 20; i++) {
        bool found = true;
        ASSERT_STATUS(mmb_has(set, keys[i], &found, &last_error), MMB_ERR_REPLACED);
        cr_assert_not(found);
    }
    close_set(set);
}

static void check_filters(mmb_kind kind)
{
    const mmb_key_rule rules[] = {MMB_KEYS_TEXT, MMB_KEYS_TEXT, MMB_KEYS_BYTES, MMB_KEYS_INT,
                                  MMB_KEYS_UINT, MMB_KEYS_IP,   MMB_KEYS_HEX,   MMB_KEYS_HOST};
    const double rates[] = {1e-2, 1e-4, 1e-6, 1e-9};
    for (size_t i = 0; i < 2 * COUNT_OF(rules); i++) {
        mmb_params params = bloom_params(rules[i / 2], 0, rates[i * 3 / 2 % COUNT_OF(rates)]);
        params.kind = kind;
        params.ignore_case = i < 2;
        params.seed = i % 2 * 0x123456789ABCDEF;
        params.capacity = mmb_kind_has(kind, MMB_TRAIT_GROWS) ? 50 : kind == MMB_STATIC ? 0 : 80000;
        params.window_milliseconds = kind == MMB_WINDOW ? 86400000 : 0;
        check_setting(params);
    }
}

Test(single_key, bloom_and_counting_filters)
{
    check_filters(MMB_BLOOM);
    check_filters(MMB_COUNTING);
}

Test(single_key, static_filters)
{
    check_filters(MMB_STATIC);
}

Test(single_key, growing_and_window_filters)
{
    check_filters(MMB_GROWING);
    check_filters(MMB_WINDOW);
}

Test(single_key, exact_sets_bitmaps_and_tallies)
{
    for (mmb_key_rule rule = 1; mmb_key_rule_name(rule); rule++) {
        check_setting((mmb_params){sizeof(mmb_params), .kind = MMB_EXACT, .keys = rule});
        if (!mmb_rule_has_values(rule))
            continue;
        check_setting((mmb_params){sizeof(mmb_params), .kind = MMB_BITMAP, .keys = rule});
        check_setting((mmb_params){sizeof(mmb_params), .kind = MMB_TALLY, .keys = rule});
    }
}

Test(single_key, a_value_that_is_no_address_is_refused_by_every_kind)
{
    for (size_t i = 0; mmb_traits_at(i); i++) {
        if (!(mmb_traits_at(i)->flags & MMB_TRAIT_NATIVE))
            continue;
        mmb_params params = params_of_kind(mmb_traits_at(i)->kind);
        params.keys = MMB_KEYS_IP;
        unlink("set");
        build_ints("set", params, &(int64_t){7}, 1);
        mmb_set *set = open_set("set");
        cr_assert(has_int(set, 7) && has_int(set, 7));
        bool found;
        cr_assert_neq(mmb_has_int(set, (int64_t)1 << 32 | 7, &found, NULL), MMB_OK);
        cr_assert_neq(mmb_has_int(set, -1, &found, NULL), MMB_OK);
        close_set(set);
    }
}

enum {
    CHUNK_VALUES = 1 << 19
};

/* Chunk 1 is empty, and chunk 3 is not in use. */
static mmb_set *open_bitmap_with_gaps(void)
{
    unlink("set");
    build_ints("set", bitmap_params(0, 4 * CHUNK_VALUES), (int64_t[]){1, 2 * CHUNK_VALUES}, 2);
    mmb_set *set = open_set("set");
    cr_assert_not(has_int(set, CHUNK_VALUES) || has_int(set, 3 * CHUNK_VALUES));
    return set;
}

Test(single_key, a_chunk_that_was_empty_shows_what_is_added_to_it)
{
    mmb_set *reader = open_bitmap_with_gaps();
    mmb_set *writer = open_with("set", MMB_OPEN_WRITE);
    for (int64_t value = CHUNK_VALUES; value < 4 * CHUNK_VALUES; value += 2 * CHUNK_VALUES) {
        cr_assert_not(has_int(reader, value) || has_int(reader, value));
        add_int(writer, value);
        cr_assert(has_int(reader, value));
    }
    close_set(writer);
    close_set(reader);
}

Test(single_key, an_empty_chunk_is_not_believed_once_its_entry_or_the_state_is_damaged)
{
    const size_t words[] = {MMB_TABLE_OFFSET + sizeof(uint64_t), MMB_STATE_OFFSET};
    for (size_t i = 0; i < 2 * COUNT_OF(words); i++) {
        mmb_set *set = open_bitmap_with_gaps();
        if (i % 2)
            zero_bytes("set", words[i / 2], sizeof(uint64_t));
        else
            flip_bits("set", words[i / 2] + 7, 1);
        bool found;
        ASSERT_STATUS(mmb_has_int(set, CHUNK_VALUES, &found, &last_error), MMB_ERR_DAMAGED);
        close_set(set);
    }
}

Test(single_key, a_bulk_writer_fills_a_filter_as_any_other_does)
{
    int64_t *values = random_ints(1, KEYS);
    const char *paths[] = {"plain", "bulk"};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        create_set(paths[i], bloom_params(MMB_KEYS_INT, 3000000, 1e-3));
        mmb_set *set = open_with(paths[i], MMB_OPEN_WRITE | (i ? MMB_OPEN_BULK : 0));
        cr_assert_eq(set->file.bulk, i && sysconf(_SC_PAGESIZE) == 4096);
        ASSERT_OK(mmb_add_ints(set, values, KEYS, &last_error));
        close_set(set);
    }
    cr_assert(same_bytes("plain", "bulk"));
    free(values);
}
