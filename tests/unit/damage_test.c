/* Whatever is damaged in a sealed file, verifying fails, and no call gives a wrong answer. */
#include "staged_support.h"
#include "static_support.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

SCRATCH_SUITE(damage);

enum {
    PAGE = 4096,
    CHUNK = 65536,
    MAX_PROBES = 4096
};

/* A file, and what it answered when it was whole. */
typedef struct subject {
    int fd;
    size_t size;
    bool is_exact;
    uint64_t count;
    size_t probe_count;
    int64_t probes[MAX_PROBES]; /* Ascending. Every other one is a member. */
    mmb_answer answers[MAX_PROBES];
} subject;

static subject file;

static void study_subject(size_t members, int64_t (*member_at)(size_t))
{
    for (size_t i = 0; i < members; i++) {
        file.probes[2 * i] = member_at(i);
        file.probes[2 * i + 1] = member_at(i) + 1;
    }
    file.probe_count = 2 * members;
    file.size = size_of_file("set");
    file.fd = open("set", O_RDWR);
    cr_assert_geq(file.fd, 0);
    mmb_set *set = open_set("set");
    file.count = count_members(set);
    ASSERT_OK(mmb_has_ints(set, file.probes, file.probe_count, file.answers, &last_error));
    assert_verifies(set);
    close_set(set);
}

static void make_subject(mmb_params params, size_t members, int64_t (*member_at)(size_t))
{
    mmb_builder *builder = start_build("set", params, NULL);
    for (size_t i = 0; i < members; i++)
        ASSERT_OK(mmb_build_add_ints(builder, &(int64_t){member_at(i)}, 1, &last_error));
    finish_build(builder);
    file.is_exact = mmb_kind_has(params.kind, MMB_TRAIT_EXACT);
    study_subject(members, member_at);
}

static bool right_or_refused(mmb_status status, bool right)
{
    return status == MMB_OK ? right : status == MMB_ERR_DAMAGED;
}

static bool batch_is_honest(mmb_set *set)
{
    mmb_answer answers[MAX_PROBES];
    mmb_status status = mmb_has_ints(set, file.probes, file.probe_count, answers, NULL);
    return right_or_refused(status, !status && !memcmp(answers, file.answers, file.probe_count));
}

static bool single_queries_are_honest(mmb_set *set)
{
    bool honest = true;
    for (size_t i = 0; honest && i < file.probe_count; i += file.probe_count / 8 | 1) {
        bool found = false;
        mmb_status status = mmb_has_int(set, file.probes[i], &found, NULL);
        honest = right_or_refused(status, found == file.answers[i]);
    }
    return honest;
}

static bool count_is_honest(mmb_set *set)
{
    uint64_t count = 0;
    mmb_status status = mmb_count(set, &count, NULL);
    return right_or_refused(status, count == file.count);
}

static bool range_counts_are_honest(mmb_set *set)
{
    uint64_t count = 0;
    mmb_status status = mmb_count_range(set, (mmb_range)MMB_ALL_VALUES, &count, NULL);
    if (!right_or_refused(status, count == file.count))
        return false;
    const mmb_range all_but_the_ends = {file.probes[1], file.probes[file.probe_count - 3]};
    status = mmb_count_range(set, all_but_the_ends, &count, NULL);
    return right_or_refused(status, count == file.count - 2);
}

/* The members are never neighbours, so each is also a run. */
static bool listing_is_honest(mmb_set *set, bool as_runs)
{
    mmb_range remaining = MMB_ALL_VALUES;
    for (size_t listed = 0;; listed++) {
        mmb_range run = {0, 0};
        size_t count = 0;
        mmb_status status = as_runs ? mmb_list_ranges(set, &remaining, &run, 1, &count, NULL)
                                    : mmb_list(set, &remaining, &run.low, 1, &count, NULL);
        if (status != MMB_OK || count == 0)
            return right_or_refused(status, listed == file.count);
        if (listed == file.count || run.low != file.probes[2 * listed] ||
            (as_runs && run.high != run.low))
            return false;
    }
}

static bool values_are_honest(mmb_set *set)
{
    return listing_is_honest(set, false);
}

static bool runs_are_honest(mmb_set *set)
{
    return listing_is_honest(set, true);
}

/* Each member was added once. */
static bool tallies_are_honest(mmb_set *set)
{
    uint8_t tallies[MAX_PROBES];
    mmb_status status = mmb_tally_of(set, file.probes, file.probe_count, tallies, NULL);
    return right_or_refused(status, !status && !memcmp(tallies, file.answers, file.probe_count));
}

static bool list_by_tally_is_honest(mmb_set *set)
{
    int64_t values[MAX_PROBES];
    mmb_range remaining = MMB_ALL_VALUES;
    size_t count = 0;
    mmb_status status = mmb_list_by_tally(set, 1, 1, &remaining, values, MAX_PROBES, &count, NULL);
    bool right = status == MMB_OK && count == file.count;
    for (size_t i = 0; right && i < count; i++)
        right = values[i] == file.probes[2 * i];
    return right_or_refused(status, right);
}

static bool saturation_is_honest(mmb_set *set)
{
    uint64_t count = 0;
    mmb_status status = mmb_count_saturated(set, &count, NULL);
    return right_or_refused(status, count == 0);
}

static bool verify_fails(mmb_set *set)
{
    mmb_state state = MMB_SEALED;
    return mmb_verify(set, NULL, NULL, &state, NULL) == MMB_ERR_DAMAGED;
}

static const struct {
    const char *name;
    bool (*holds)(mmb_set *set);
    bool needs_exact;
} checks[] = {
    {"verifying", verify_fails, false},
    {"a batch", batch_is_honest, false},
    {"a query", single_queries_are_honest, false},
    {"the count", count_is_honest, false},
    {"a range's count", range_counts_are_honest, true},
    {"listing", values_are_honest, true},
    {"listing runs", runs_are_honest, true},
    {"tallies", tallies_are_honest, true},
    {"listing by tally", list_by_tally_is_honest, true},
    {"the saturated count", saturation_is_honest, false},
};

/* All checks share a handle, but damage at the next offset meets another of them first. */
static void assert_damage_is_caught(size_t offset)
{
    mmb_set *set = NULL;
    mmb_status status = mmb_open("set", NULL, &set, NULL);
    if (status != MMB_OK) {
        cr_assert(status == MMB_ERR_DAMAGED ||
                      (status == MMB_ERR_FOREIGN && offset < MMB_MAGIC_SIZE),
                  "damage at %zu opens with status %d", offset, status);
        return;
    }
    for (size_t turn = 0; turn < COUNT_OF(checks); turn++) {
        size_t i = (offset + turn) % COUNT_OF(checks);
        if (file.is_exact || !checks[i].needs_exact)
            cr_assert(checks[i].holds(set), "%s missed damage at %zu", checks[i].name, offset);
    }
    close_set(set);
}

static void read_at(size_t offset, void *bytes, size_t size)
{
    cr_assert_eq(pread(file.fd, bytes, size, (off_t)offset), (ssize_t)size);
}

static void write_at(size_t offset, const void *bytes, size_t size)
{
    cr_assert_eq(pwrite(file.fd, bytes, size, (off_t)offset), (ssize_t)size);
}

static void check_overwrite(size_t offset, const void *bytes, size_t size)
{
    static char saved[CHUNK];
    read_at(offset, saved, size);
    if (memcmp(saved, bytes, size) == 0)
        return;
    write_at(offset, bytes, size);
    assert_damage_is_caught(offset);
    write_at(offset, saved, size);
}

static void check_flip(size_t offset, unsigned mask)
{
    flip_bits("set", offset, mask);
    assert_damage_is_caught(offset);
    flip_bits("set", offset, mask);
}

/* A byte that holds something also has each of its bits flipped alone. */
static void check_bytes(size_t from, size_t to, size_t stride)
{
    uint64_t random = from;
    for (size_t offset = from; offset < to; offset += stride) {
        check_flip(offset, (unsigned)(next_random(&random) % 255) + 1);
        uint8_t byte = 0;
        read_at(offset, &byte, 1);
        for (unsigned bit = 0; byte != 0 && bit < 8; bit++)
            check_flip(offset, 1u << bit);
    }
}

static void check_zeroed_blocks(size_t block, size_t end)
{
    static const char zeros[CHUNK];
    for (size_t offset = 0; offset + block <= end; offset += block)
        check_overwrite(offset, zeros, block);
}

/* Copies each block of the stretch over the next, as a misdirected write would. */
static void check_misplaced_blocks(size_t block, size_t from, size_t to)
{
    static char bytes[CHUNK];
    for (size_t offset = from; offset + 2 * block <= to; offset += block) {
        read_at(offset, bytes, block);
        check_overwrite(offset + block, bytes, block);
    }
}

static int64_t close_together(size_t i)
{
    return (int64_t)i * 37;
}

/* Members in chunks 0, 1 and 3, and none in chunk 2. */
static int64_t around_an_empty_chunk(size_t i)
{
    return (int64_t)(i < 32 ? i : i + 16) * (PAGE * 8) + (int64_t)i;
}

static void check_large_subject(void)
{
    check_bytes(0, 2 * PAGE, 1);
    check_bytes(2 * PAGE, file.size, 251);
    check_bytes(file.size - 64, file.size, 1);
    check_zeroed_blocks(8, 2 * PAGE);
    check_zeroed_blocks(512, 2 * PAGE);
    check_zeroed_blocks(PAGE, file.size);
    check_misplaced_blocks(8, 0, 2 * PAGE);
    check_misplaced_blocks(CHUNK, file.size % CHUNK, file.size);
}

Test(damage, every_byte_of_a_small_filter)
{
    make_subject(bloom_params(MMB_KEYS_INT, 0, 1e-4), 50, close_together);
    check_bytes(0, file.size, 1);
}

Test(damage, every_byte_of_a_small_bitmap)
{
    make_subject(bitmap_params(-3, 1001), 25, close_together);
    check_bytes(0, file.size, 1);
}

Test(damage, bytes_pages_and_chunks_of_a_larger_filter)
{
    make_subject(bloom_params(MMB_KEYS_INT, 80000, 1e-3), 300, close_together);
    check_large_subject();
}

Test(damage, bytes_pages_and_chunks_of_a_bitmap_with_a_gap)
{
    make_subject(bitmap_params(0, 6UL * CHUNK * 8), 48, around_an_empty_chunk);
    check_large_subject();
}

Test(damage, every_byte_of_a_small_counting_filter)
{
    make_subject(with_counters(bloom_params(MMB_KEYS_INT, 0, 1e-4)), 50, close_together);
    check_bytes(0, file.size, 1);
}

Test(damage, every_byte_of_a_small_tally)
{
    make_subject(with_counters(bitmap_params(-3, 1001)), 25, close_together);
    check_bytes(0, file.size, 1);
}

Test(damage, bytes_pages_and_chunks_of_a_larger_counting_filter)
{
    make_subject(with_counters(bloom_params(MMB_KEYS_INT, 20000, 1e-3)), 300, close_together);
    check_large_subject();
}

Test(damage, bytes_pages_and_chunks_of_a_tally_with_a_gap)
{
    make_subject(with_counters(bitmap_params(0, 6UL * CHUNK * 8)), 48, around_an_empty_chunk);
    check_large_subject();
}

Test(damage, every_byte_of_a_small_static_filter)
{
    make_subject(static_params(MMB_KEYS_INT, 13), 50, close_together);
    check_bytes(0, file.size, 1);
}

Test(damage, bytes_pages_and_chunks_of_a_larger_static_filter)
{
    static int64_t values[40000];
    for (size_t i = 0; i < COUNT_OF(values); i++)
        values[i] = close_together(i);
    build_ints("set", static_params(MMB_KEYS_INT, 32), values, COUNT_OF(values));
    study_subject(300, close_together);
    check_bytes(PAGE, PAGE + 256, 1);
    check_bytes(PAGE, file.size, 251);
    check_bytes(file.size - 64, file.size, 1);
    check_zeroed_blocks(8, PAGE + 256);
    check_zeroed_blocks(PAGE, file.size);
    check_misplaced_blocks(8, PAGE, PAGE + 256);
    check_misplaced_blocks(CHUNK, PAGE, file.size);
}

/* The epoch and the first records, then a sample of the vacant ones, and then the table. */
static void check_directory_and_table(void)
{
    const size_t directory = 1024;
    const size_t record = 64;
    check_bytes(directory, directory + 4 * record, 1);
    check_bytes(directory + 4 * record, 2 * PAGE, 61);
    check_bytes(PAGE, PAGE + 32, 1);
    check_zeroed_blocks(record, 2 * PAGE);
    check_misplaced_blocks(record, directory, PAGE);
}

Test(damage, the_front_of_a_window_filter)
{
    make_subject(sample_params(MMB_WINDOW), 50, close_together);
    check_bytes(0, 1024, 7);
    check_directory_and_table();
}

Test(damage, the_front_and_the_chunks_of_a_growing_filter_of_two_stages)
{
    mmb_set *set = start_live("set", staged_params(MMB_GROWING, 1, 0.1));
    add_run(set, 100000, 60000);
    for (size_t i = 0; i < 300; i++)
        add_int(set, close_together(i));
    cr_assert_eq(stages_of(set).count, 2);
    close_set(set);
    study_subject(300, close_together);
    check_directory_and_table();
    check_bytes(2 * PAGE, file.size, 19997);
    check_misplaced_blocks(CHUNK, 2 * PAGE, file.size);
}

Test(damage, a_file_cut_short_does_not_open)
{
    make_subject(bitmap_params(0, 0), 48, around_an_empty_chunk);
    const size_t sizes[] = {file.size - 1, file.size - CHUNK, PAGE, 512, 511, MMB_MAGIC_SIZE};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        cr_assert_eq(ftruncate(file.fd, (off_t)sizes[i]), 0);
        mmb_set *set = NULL;
        ASSERT_STATUS(mmb_open("set", NULL, &set, &last_error), MMB_ERR_DAMAGED);
        cr_expect_null(set);
    }
}

Test(damage, bytes_after_the_end_are_damage)
{
    make_subject(bitmap_params(0, 0), 25, close_together);
    write_at(file.size, "\n", 1);
    assert_damage_is_caught(file.size);
}

static void keep_only_finding(void *context, const mmb_finding *finding)
{
    mmb_finding *kept = context;
    cr_expect_null(kept->cause, "more than one finding");
    *kept = *finding;
}

Test(damage, a_finding_names_the_bytes_and_values_and_the_rest_still_answers)
{
    make_subject(bitmap_params(0, 0), 48, around_an_empty_chunk);
    flip_bits("set", file.size - 1, 1);

    mmb_set *set = open_set("set");
    mmb_finding finding = {0};
    mmb_state state = MMB_LIVE;
    ASSERT_STATUS(mmb_verify(set, keep_only_finding, &finding, &state, &last_error),
                  MMB_ERR_DAMAGED);
    cr_expect(finding.damaged && finding.cause);
    cr_expect_eq(finding.offset, file.size - CHUNK);
    cr_expect_eq(finding.length, CHUNK);
    cr_expect_eq(finding.values.low, 3L * CHUNK * 8);
    cr_expect_eq(finding.values.high, 4L * CHUNK * 8 - 1);

    bool found = false;
    cr_expect(has_int(set, file.probes[0]));
    ASSERT_STATUS(mmb_has_int(set, finding.values.low, &found, &last_error), MMB_ERR_DAMAGED);
    close_set(set);
}

Test(damage, verifying_does_not_trust_an_earlier_check)
{
    make_subject(bitmap_params(0, 0), 25, close_together);
    mmb_set *set = open_set("set");
    cr_assert(has_int(set, 0));
    assert_verifies(set);
    flip_bits("set", file.size - 1, 1);
    cr_expect(verify_fails(set));
    close_set(set);
}
