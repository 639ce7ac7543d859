/* Building and merging into memory, and saving what was made there. */
#include "support.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

SCRATCH_SUITE(memory);

enum {
    COUNT = 60000
};

static int64_t *values_below(uint64_t seed, size_t count, uint64_t bound)
{
    int64_t *values = random_ints(seed, count);
    for (size_t i = 0; i < count; i++)
        values[i] = (int64_t)((uint64_t)values[i] % bound);
    return values;
}

static mmb_set *build_in_memory(mmb_params params, const int64_t *values, size_t count)
{
    mmb_builder *builder;
    mmb_set *set;
    ASSERT_OK(mmb_build_start_in_memory(&params, NULL, &builder, &last_error));
    ASSERT_OK(mmb_build_add_ints(builder, values, count, &last_error));
    ASSERT_OK(mmb_build_finish_in_memory(builder, &set, &last_error));
    return set;
}

static void write_buffer(const char *path, mmb_buffer *buffer)
{
    FILE *file = fopen(path, "we");
    cr_assert_eq(fwrite(buffer->data, 1, buffer->size, file), buffer->size);
    cr_assert_eq(fclose(file), 0);
    mmb_buffer_free(buffer);
}

static void assert_saves_as(mmb_set *set, const char *path)
{
    mmb_buffer buffer;
    unlink("saved");
    ASSERT_OK(mmb_save(set, "saved", NULL, &last_error));
    cr_assert(same_bytes("saved", path));
    ASSERT_OK(mmb_save_buffer(set, NULL, &buffer, &last_error));
    write_buffer("saved", &buffer);
    cr_assert(same_bytes("saved", path));
}

Test(memory, a_build_gives_the_file_of_the_same_keys_and_needs_no_folder)
{
    setenv("TMPDIR", "missing", 1);
    for (size_t k = 0; mmb_traits_at(k); k++) {
        const mmb_traits *traits = mmb_traits_at(k);
        if (!(traits->flags & MMB_TRAIT_NATIVE))
            continue;
        /* The immutable kinds get more than a spool would keep in memory. */
        const bool adds = traits->flags & MMB_TRAIT_ADDS;
        const size_t counts[] = {0, adds ? COUNT : 10 * COUNT};
        for (size_t c = 0; c < COUNT_OF(counts); c++) {
            const size_t count = counts[c];
            int64_t *values = values_below(k, count + 1, adds ? SAMPLE_SPAN / 2 : INT64_MAX);
            mmb_set *set = build_in_memory(params_of_kind(traits->kind), values, count);
            cr_assert_eq(count_found(set, values, count), count);
            assert_verifies(set);
            unlink("built");
            build_ints("built", params_of_kind(traits->kind), values, count);
            if (!(traits->flags & MMB_TRAIT_GROWS))
                assert_saves_as(set, "built");
            close_set(set);
            free(values);
        }
    }
}

Test(memory, a_build_ends_as_it_began)
{
    const mmb_params params = params_of_kind(MMB_EXACT);
    mmb_builder *builder;
    mmb_set *set;
    ASSERT_OK(mmb_build_start_in_memory(&params, NULL, &builder, &last_error));
    ASSERT_STATUS(mmb_build_finish(builder, &last_error), MMB_ERR_ARGUMENT);
    ASSERT_STATUS(mmb_build_finish_in_memory(start_build("set", params, NULL), &set, &last_error),
                  MMB_ERR_ARGUMENT);
    cr_assert(!set && count_entries(".") == 0);
}

/* Holds a merge of handles, and its count, to the merge of the files "a", "b" and "c". */
static void check_merge(mmb_set *const sets[3], mmb_set_operation operation)
{
    static const char *const paths[] = {"a", "b", "c"};
    unlink("merged");
    const mmb_status expected = mmb_merge("merged", paths, 3, operation, NULL, &last_error);
    mmb_set *result;
    mmb_wide_count count;
    ASSERT_STATUS(mmb_merge_sets(sets, 3, operation, NULL, &result, &last_error), expected);
    ASSERT_STATUS(mmb_merge_sets_count(sets, 3, operation, NULL, &count, &last_error), expected);
    if (expected != MMB_OK) {
        cr_assert_null(result);
        return;
    }
    mmb_wide_count counts[4];
    ASSERT_OK(mmb_merge_wide_counts(paths, 3, operation, NULL, counts, &last_error));
    cr_assert_str_eq(count.digits, counts[3].digits);
    assert_verifies(result);
    assert_saves_as(result, "merged");
    close_set(result);
}

Test(memory, handles_of_every_kind_merge_as_their_files_do)
{
    for (size_t k = 0; mmb_traits_at(k); k++) {
        const mmb_kind kind = mmb_traits_at(k)->kind;
        if (!mmb_kind_has(kind, MMB_TRAIT_NATIVE))
            continue;
        mmb_set *sets[3];
        for (size_t i = 0; i < 3; i++) {
            const char path[] = {(char)('a' + i), 0};
            int64_t *values = values_below(i, COUNT / 2, COUNT);
            unlink(path);
            build_ints(path, params_of_kind(kind), values, COUNT / 2);
            sets[i] =
                i == 1 ? build_in_memory(params_of_kind(kind), values, COUNT / 2) : open_set(path);
            free(values);
        }
        for (mmb_set_operation operation = MMB_UNION; operation <= MMB_XOR; operation++)
            check_merge(sets, operation);
        for (size_t i = 0; i < 3; i++)
            close_set(sets[i]);
    }
}

Test(memory, a_merge_reads_the_open_file_and_its_result_outlives_that)
{
    BUILD_TEXTS("a", params_of_kind(MMB_EXACT), "1-10");
    BUILD_TEXTS("b", params_of_kind(MMB_BITMAP), "6-20");
    mmb_set *sets[] = {open_set("a"), open_set("b")};
    BUILD_TEXTS("a", params_of_kind(MMB_EXACT), "100");
    cr_assert_eq(unlink("b"), 0);

    mmb_set *result;
    ASSERT_OK(mmb_merge_sets(sets, 2, MMB_INTERSECTION, NULL, &result, &last_error));
    close_set(sets[0]);
    close_set(sets[1]);
    cr_assert(count_members(result) == 5 && has_int(result, 6) && !has_int(result, 5));
    close_set(result);
}

Test(memory, a_writer_can_be_an_input_and_then_goes_on)
{
    mmb_set *writer = start_live("live", sample_params(MMB_BITMAP));
    add_int(writer, 1);
    mmb_set *const twice[] = {writer, writer};
    mmb_set *result;
    ASSERT_OK(mmb_merge_sets(twice, 2, MMB_UNION, NULL, &result, &last_error));
    add_int(writer, 2);
    cr_assert(count_members(result) == 1 && count_members(writer) == 2);
    close_set(result);
    close_set(writer);

    writer = open_with("live", MMB_OPEN_EXCLUSIVE);
    ASSERT_STATUS(mmb_merge_sets(&writer, 1, MMB_UNION, NULL, &result, &last_error),
                  MMB_ERR_ARGUMENT);
    assert_message_has("exclusively");
    close_set(writer);
}

Test(memory, an_input_that_is_damaged_or_overwritten_gives_no_result)
{
    static const mmb_kind kinds[] = {MMB_EXACT, MMB_BITMAP, MMB_BLOOM};
    int64_t *values = values_below(1, COUNT, SAMPLE_SPAN);
    for (size_t k = 0; k < COUNT_OF(kinds); k++) {
        unlink("set");
        build_ints("set", params_of_kind(kinds[k]), values, COUNT);
        flip_bits("set", size_of_file("set") / 2, 1);
        mmb_set *set = open_set("set");
        mmb_set *result;
        mmb_wide_count count;
        ASSERT_STATUS(mmb_merge_sets(&set, 1, MMB_UNION, NULL, &result, &last_error),
                      MMB_ERR_DAMAGED);
        ASSERT_STATUS(mmb_merge_sets_count(&set, 1, MMB_UNION, NULL, &count, &last_error),
                      MMB_ERR_DAMAGED);

        unlink("other");
        BUILD_TEXTS("other", bloom_params(MMB_KEYS_TEXT, 1000000, 0), "x");
        copy_file("other", "set", false);
        ASSERT_STATUS(mmb_merge_sets(&set, 1, MMB_UNION, NULL, &result, &last_error),
                      MMB_ERR_REPLACED);
        close_set(set);
    }
    free(values);
}

Test(memory, damage_after_a_query_is_not_saved_under_new_checksums)
{
    static const mmb_kind kinds[] = {MMB_EXACT, MMB_BITMAP};
    int64_t *values = values_below(1, COUNT, COUNT);
    for (size_t k = 0; k < COUNT_OF(kinds); k++) {
        unlink("set");
        build_ints("set", params_of_kind(kinds[k]), values, COUNT);
        mmb_set *set = open_set("set");
        cr_assert_eq(count_found(set, values, COUNT), COUNT);
        flip_bits("set", 8192, 4);
        mmb_buffer buffer;
        ASSERT_STATUS(mmb_save(set, "copy", NULL, &last_error), MMB_ERR_DAMAGED);
        ASSERT_STATUS(mmb_save_buffer(set, NULL, &buffer, &last_error), MMB_ERR_DAMAGED);
        ASSERT_STATUS(mmb_export_roaring_buffer(set, MMB_ROARING, NULL, &buffer, &last_error),
                      MMB_ERR_DAMAGED);
        close_set(set);
    }
    free(values);
}

Test(memory, a_saved_result_has_only_the_rights_that_all_its_inputs_give)
{
    static const struct {
        mode_t modes[2];
        gid_t second_group;
        mode_t expected;
    } cases[] = {{{0644, 0644}, 0, 0644},  {{0644, 0640}, 0, 0640},  {{0604, 0640}, 0, 0600},
                 {{0644, 0644}, 77, 0644}, {{0640, 0640}, 77, 0600}, {{0644, 0604}, 77, 0600}};
    umask(022);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        BUILD_TEXTS("a", params_of_kind(MMB_EXACT), "1");
        BUILD_TEXTS("b", params_of_kind(MMB_BITMAP), "2");
        cr_assert(chmod("a", cases[i].modes[0]) == 0 && chmod("b", cases[i].modes[1]) == 0);
        /* The cases of another group come last, and need root. */
        if (cases[i].second_group && chown("b", (uid_t)-1, cases[i].second_group) != 0)
            break;
        mmb_set *sets[] = {open_set("a"), open_set("b")};
        mmb_set *result;
        struct stat status;
        ASSERT_OK(mmb_merge_sets(sets, 2, MMB_UNION, NULL, &result, &last_error));
        ASSERT_OK(mmb_save(result, "saved", NULL, &last_error));
        cr_assert(stat("saved", &status) == 0 && unlink("saved") == 0);
        cr_assert_eq(status.st_mode & ALLPERMS, cases[i].expected, "case %zu", i);
        close_set(result);
        close_set(sets[0]);
        close_set(sets[1]);
    }
}

Test(memory, saving_replaces_only_what_a_merge_may)
{
    mmb_set *empty = build_in_memory(params_of_kind(MMB_EXACT), NULL, 0);
    write_text_file("notes", "my notes\n");
    BUILD_TEXTS("list", params_of_kind(MMB_EXACT), "1");
    ASSERT_STATUS(mmb_save(empty, "notes", NULL, &last_error), MMB_ERR_EXISTS);
    ASSERT_STATUS(mmb_save(empty, "list", NULL, &last_error), MMB_ERR_EXISTS);
    const mmb_build_options force = {.struct_size = sizeof force, .flags = MMB_BUILD_FORCE};
    ASSERT_OK(mmb_save(empty, "list", &force, &last_error));
    cr_assert_not(file_has("list", "1"));
    close_set(empty);
}

static int64_t read_stream(void *file, void *bytes, size_t size)
{
    return (int64_t)fread(bytes, 1, size, file);
}

Test(memory, roaring_goes_out_as_to_a_file_and_comes_back)
{
    for (int is_wide = 0; is_wide < 2; is_wide++) {
        int64_t *values = values_below(3, 5 * COUNT, is_wide ? (uint64_t)1 << 40 : UINT32_MAX);
        build_ints("set", params_of_kind(MMB_EXACT), values, 5 * COUNT);
        free(values);
        unlink("expected");
        ASSERT_OK((is_wide ? mmb_export_roaring64 : mmb_export_roaring)("expected", "set", NULL,
                                                                        &last_error));
        mmb_set *set = open_set("set");
        mmb_buffer buffer;
        ASSERT_STATUS(mmb_export_roaring_buffer(set, MMB_DCSO, NULL, &buffer, &last_error),
                      MMB_ERR_ARGUMENT);
        ASSERT_OK(mmb_export_roaring_buffer(set, is_wide ? MMB_ROARING64 : MMB_ROARING, NULL,
                                            &buffer, &last_error));
        close_set(set);
        write_buffer("roaring", &buffer);
        cr_assert(same_bytes("roaring", "expected"));

        const mmb_stream stream = {"roaring", read_stream, fopen("roaring", "re")};
        ASSERT_OK(mmb_import_roaring_in_memory(&stream, MMB_KEYS_INT, NULL, &set, &last_error));
        cr_assert_eq(fclose(stream.context), 0);
        assert_saves_as(set, "set");
        close_set(set);
    }
}

Test(memory, roaring_that_no_memory_could_hold_is_refused_at_once)
{
    BUILD_TEXTS("set", params_of_kind(MMB_EXACT), "0-9000000000000000000");
    mmb_set *set = open_set("set");
    mmb_buffer buffer;
    cr_assert_neq(mmb_export_roaring_buffer(set, MMB_ROARING64, NULL, &buffer, &last_error),
                  MMB_OK);
    assert_message_has("bytes as Roaring");
    cr_assert_null(buffer.data);
    close_set(set);
}
