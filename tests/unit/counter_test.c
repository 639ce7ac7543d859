/* The exact counter's contract, and partitions that have to be split again. */
#include "core/hash.h"
#include "support.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>

SCRATCH_SUITE(counter);

#define LEAST_MEMORY ((uint64_t)16 << 20)
#define NEW_COUNTER(...)                                                                           \
    new_counter((mmb_counter_options){.struct_size = sizeof(mmb_counter_options), __VA_ARGS__})

static mmb_counter *new_counter(mmb_counter_options options)
{
    mmb_counter *counter;
    ASSERT_OK(mmb_counter_new(&options, &counter, &last_error));
    return counter;
}

#define ADD(counter, side, ...) add_texts(counter, side, (const char *[]){__VA_ARGS__, NULL})
static void add_texts(mmb_counter *counter, unsigned side, const char *const *texts)
{
    for (; *texts; texts++) {
        const mmb_key key = text_key(*texts);
        ASSERT_OK(mmb_counter_add_many(counter, side, &key, 1, &last_error));
    }
}

/* Writes #VALUE or KEY, then *COUNT and /SIDES where the answer has them. */
static bool print_part(void *stream, const mmb_counted *part)
{
    for (size_t i = 0; i < part->count; i++) {
        if (part->values)
            (void)fprintf(stream, "#%lld", (long long)part->values[i]);
        if (part->keys)
            (void)fwrite(part->keys[i].data, 1, part->keys[i].size, stream);
        if (part->counts)
            (void)fprintf(stream, "*%llu", (unsigned long long)part->counts[i]);
        if (part->sides)
            (void)fprintf(stream, "/%d", part->sides[i]);
        (void)fputc(' ', stream);
    }
    return true;
}

/* Frees the counter. */
static void assert_answer(mmb_counter *counter, const char *expected)
{
    char answer[256] = "";
    FILE *stream = fmemopen(answer, sizeof answer, "w");
    cr_assert_not_null(stream);
    ASSERT_OK(mmb_counter_finish(counter, print_part, stream, &last_error));
    cr_assert_eq(fclose(stream), 0);
    cr_assert_str_eq(answer, expected);
    mmb_counter_free(counter);
}

Test(counter, no_keys_give_no_answer)
{
    assert_answer(NEW_COUNTER(.keys = MMB_KEYS_TEXT), "");
    assert_answer(NEW_COUNTER(.keys = MMB_KEYS_INT, .question = MMB_ASK_TOP), "");
    mmb_counter_free(NULL);
}

Test(counter, top_gives_ten_by_default_with_ties_in_key_order)
{
    mmb_counter *counter = NEW_COUNTER(.question = MMB_ASK_TOP, .flags = MMB_COUNTER_IGNORE_CASE);
    ADD(counter, 0, "k", "j", "i", "h", "g", "f", "e", "d", "c", "B", "a", " K ");
    cr_assert_eq(mmb_counter_spilled(counter), 0);
    assert_answer(counter, "k*2 a*1 b*1 c*1 d*1 e*1 f*1 g*1 h*1 i*1 ");
}

Test(counter, occurs_gives_counts_only_when_asked)
{
    for (uint32_t flags = 0; flags <= MMB_COUNTER_COUNTS; flags += MMB_COUNTER_COUNTS) {
        mmb_counter *counter =
            NEW_COUNTER(.keys = MMB_KEYS_INT, .flags = flags, .least = 2, .most = 3);
        ADD(counter, 0, "7", "007", "1", "9", "9", "9", "9", "-5", "-5");
        ASSERT_OK(mmb_counter_add_ints(counter, 0, &(int64_t){7}, 1, &last_error));
        assert_answer(counter, flags ? "#-5*2 #7*3 " : "#-5 #7 ");
    }
}

Test(counter, set_operations_give_sides_and_put_ipv6_last)
{
    const char *const answers[] = {[MMB_UNION] = "#1/1 #2/3 #3/2 ::1/3 ::2/2 ",
                                   [MMB_INTERSECTION] = "#2/3 ::1/3 ",
                                   [MMB_DIFFERENCE] = "#1/1 ",
                                   [MMB_XOR] = "#1/1 #3/2 ::2/2 "};
    for (mmb_set_operation operation = MMB_UNION; operation <= MMB_XOR; operation++) {
        mmb_counter *counter =
            NEW_COUNTER(.keys = MMB_KEYS_IP, .question = MMB_ASK_SETS, .operation = operation);
        ADD(counter, 1, "::2", "0.0.0.3", "0:0::1");
        ADD(counter, 0, "::1", "0.0.0.2", "0.0.0.1", "0.0.0.1");
        ADD(counter, 1, "::ffff:0.0.0.2");
        assert_answer(counter, answers[operation]);
    }
}

Test(counter, the_count_goes_on_after_a_malformed_key)
{
    mmb_counter *counter = NEW_COUNTER(.keys = MMB_KEYS_HEX, .question = MMB_ASK_TOP);
    const mmb_key keys[] = {text_key("AB"), text_key("xy"), text_key("cd")};
    ASSERT_STATUS(mmb_counter_add_many(counter, 0, keys, 3, &last_error), MMB_ERR_KEY);
    cr_assert_eq(last_error.index, 1);
    ADD(counter, 0, "ab");
    assert_answer(counter, "ab*2 ");
}

Test(counter, the_count_goes_on_after_a_key_too_long_for_the_budget)
{
    static char long_key[LEAST_MEMORY / 8];
    memset(long_key, 'x', sizeof long_key);
    mmb_counter *counter = NEW_COUNTER(.memory = LEAST_MEMORY, .least = 2);
    const mmb_key keys[] = {
        text_key("a"), {long_key, LEAST_MEMORY / 16}, {long_key, sizeof long_key}, text_key("b")};
    ASSERT_STATUS(mmb_counter_add_many(counter, 0, keys, 4, &last_error), MMB_ERR_MEMORY);
    cr_assert_eq(last_error.index, 2);
    assert_message_has("32");
    ADD(counter, 0, "a", "b");
    assert_answer(counter, "a ");
}

Test(counter, misuse_is_refused)
{
    mmb_counter_options faulty[] = {
        {.memory = LEAST_MEMORY - 1}, {.memory = 6 * LEAST_MEMORY, .memory_kept = 4 * LEAST_MEMORY},
        {.question = MMB_ASK_SETS},   {.temp_dir = "missing"},
        {.least = 3, .most = 2},      {.keys = MMB_KEYS_INT, .flags = MMB_COUNTER_IGNORE_CASE},
        {.flags = 0x80000000U},
    };
    mmb_counter *counter;
    for (size_t i = 0; i < COUNT_OF(faulty); i++) {
        faulty[i].struct_size = sizeof faulty[i];
        cr_assert_neq(mmb_counter_new(&faulty[i], &counter, NULL), MMB_OK, "options %zu", i);
        cr_assert_null(counter);
    }

    counter = NEW_COUNTER(.keys = MMB_KEYS_TEXT);
    const mmb_key key = text_key("a");
    ASSERT_STATUS(mmb_counter_add_many(counter, 1, &key, 1, &last_error), MMB_ERR_ARGUMENT);
    cr_assert_neq(mmb_counter_add_ints(counter, 0, &(int64_t){7}, 1, NULL), MMB_OK);
    mmb_counter_free(counter);
}

enum {
    VALUES = 300000,
    ADDERS = 4,
    STEP = 28657, /* Takes half of the values past 32 bits. */
};

static void *add_values(void *counter)
{
    int64_t values[1000];
    for (int64_t next = VALUES; next > 0;) {
        for (size_t i = 0; i < COUNT_OF(values); i++)
            values[i] = --next * STEP;
        if (mmb_counter_add_ints(counter, 0, values, COUNT_OF(values), NULL) != MMB_OK)
            return NULL;
    }
    return counter;
}

struct tally {
    size_t right, wrong;
};

static bool check_values(void *context, const mmb_counted *part)
{
    struct tally *tally = context;
    for (size_t i = 0; i < part->count; i++) {
        const bool right =
            part->values[i] == (int64_t)tally->right * STEP && part->counts[i] == ADDERS;
        ++*(right ? &tally->right : &tally->wrong);
    }
    return true;
}

Test(counter, threads_may_add_at_once)
{
    mmb_counter *counter = NEW_COUNTER(.keys = MMB_KEYS_INT, .flags = MMB_COUNTER_COUNTS,
                                       .memory = LEAST_MEMORY, .temp_dir = ".");
    pthread_t threads[ADDERS];
    for (size_t i = 0; i < ADDERS; i++)
        cr_assert_eq(pthread_create(&threads[i], NULL, add_values, counter), 0);
    for (size_t i = 0; i < ADDERS; i++) {
        void *result;
        pthread_join(threads[i], &result);
        cr_assert_not_null(result);
    }
    struct tally tally = {0};
    ASSERT_OK(mmb_counter_finish(counter, check_values, &tally, &last_error));
    cr_assert(tally.right == VALUES && tally.wrong == 0);
    mmb_counter_free(counter);
}

static bool stop_at_once(void *calls, const mmb_counted *part)
{
    (void)part;
    ++*(size_t *)calls;
    return false;
}

Test(counter, the_callback_can_end_the_answer)
{
    mmb_counter *counter = NEW_COUNTER(.keys = MMB_KEYS_INT);
    cr_assert_not_null(add_values(counter));
    size_t calls = 0;
    ASSERT_OK(mmb_counter_finish(counter, stop_at_once, &calls, &last_error));
    cr_assert_eq(calls, 1);
    mmb_counter_free(counter);
}

Test(counter, a_failed_spill_leaves_no_answer)
{
    mmb_counter *counter =
        NEW_COUNTER(.keys = MMB_KEYS_INT, .memory = LEAST_MEMORY, .temp_dir = ".");
    cr_assert_neq(signal(SIGXFSZ, SIG_IGN), SIG_ERR);
    cr_assert_eq(setrlimit(RLIMIT_FSIZE, &(struct rlimit){1 << 20, 1 << 20}), 0);
    int rounds = 0;
    while (add_values(counter))
        cr_assert_lt(++rounds, 100, "nothing was spilled");
    size_t calls = 0;
    ASSERT_STATUS(mmb_counter_finish(counter, stop_at_once, &calls, &last_error), MMB_ERR_SYSTEM);
    cr_assert_eq(calls, 0);
    mmb_counter_free(counter);
}

/* The first partition of a key is in the top 10 bits of its hash, at most. These keys share it, and
 * are several times what a table holds at the least budget. */
enum {
    CROWD = 40000
};

struct crowded_key {
    uint32_t number, salt;
    char padding[192];
};

static uint64_t times_added(uint32_t number)
{
    return 1 + number % 3;
}

static void add_crowd(mmb_counter *counter)
{
    struct crowded_key bytes = {0};
    const mmb_key key = {&bytes, sizeof bytes};
    for (; bytes.number < CROWD; bytes.number++) {
        while (XXH3_64bits(&bytes, sizeof bytes) >> 54 != 0)
            bytes.salt++;
        for (uint64_t i = 0; i < times_added(bytes.number); i++)
            if (mmb_counter_add_many(counter, 0, &key, 1, &last_error) != MMB_OK)
                cr_assert_fail("%s", last_error.message);
    }
}

static bool check_crowd(void *context, const mmb_counted *part)
{
    static bool seen[CROWD];
    struct tally *tally = context;
    for (size_t i = 0; i < part->count; i++) {
        uint32_t number = CROWD;
        if (part->keys[i].size == sizeof(struct crowded_key))
            memcpy(&number, part->keys[i].data, sizeof number);
        const bool right =
            number < CROWD && !seen[number] && part->counts[i] == times_added(number);
        ++*(right ? &tally->right : &tally->wrong);
        if (right)
            seen[number] = true;
    }
    return true;
}

Test(counter, a_partition_that_outgrows_its_table_is_split_again)
{
    mmb_counter *counter = NEW_COUNTER(.keys = MMB_KEYS_BYTES, .flags = MMB_COUNTER_COUNTS,
                                       .memory = LEAST_MEMORY, .temp_dir = ".");
    add_crowd(counter);
    const uint64_t spilled_by_adds = mmb_counter_spilled(counter);
    struct tally tally = {0};
    ASSERT_OK(mmb_counter_finish(counter, check_crowd, &tally, &last_error));
    cr_assert_eq(tally.right, CROWD);
    cr_assert_eq(tally.wrong, 0);
    cr_assert_gt(mmb_counter_spilled(counter), spilled_by_adds);
    cr_assert_eq(count_entries("."), 0);
    mmb_counter_free(counter);
}

static mmb_counter *new_comparison(mmb_set_operation operation, mmb_key_rule rule, uint32_t flags)
{
    return NEW_COUNTER(.keys = rule, .flags = flags, .question = MMB_ASK_SETS,
                       .operation = operation, .memory = LEAST_MEMORY, .temp_dir = ".");
}

Test(counter, side_0_ends_once_and_before_side_1_begins)
{
    const mmb_key key = text_key("a");
    mmb_counter *counter = NEW_COUNTER(.question = MMB_ASK_TOP);
    ASSERT_STATUS(mmb_counter_end_first_side(counter, &last_error), MMB_ERR_ARGUMENT);
    mmb_counter_free(counter);

    counter = new_comparison(MMB_INTERSECTION, MMB_KEYS_TEXT, 0);
    ADD(counter, 1, "a");
    ASSERT_STATUS(mmb_counter_end_first_side(counter, &last_error), MMB_ERR_ARGUMENT);
    ADD(counter, 0, "a");
    assert_answer(counter, "a/3 ");

    counter = new_comparison(MMB_INTERSECTION, MMB_KEYS_TEXT, 0);
    ASSERT_OK(mmb_counter_end_first_side(counter, &last_error));
    ASSERT_STATUS(mmb_counter_end_first_side(counter, &last_error), MMB_ERR_ARGUMENT);
    ASSERT_STATUS(mmb_counter_add_many(counter, 0, &key, 1, &last_error), MMB_ERR_ARGUMENT);
    ADD(counter, 1, "a");
    assert_answer(counter, "");
}

Test(counter, a_semijoin_keeps_to_the_key_rule)
{
    const struct {
        mmb_key_rule rule;
        uint32_t flags;
        const char *first, *second, *answer;
    } cases[] = {
        {MMB_KEYS_TEXT, 0, " a", "a ", "a/3 "},
        {MMB_KEYS_TEXT, 0, "a", "A", ""},
        {MMB_KEYS_TEXT, MMB_COUNTER_IGNORE_CASE, "Ab", "aB", "ab/3 "},
        {MMB_KEYS_BYTES, 0, "a", "a ", ""},
        {MMB_KEYS_BYTES, 0, "", "", "/3 "},
        {MMB_KEYS_HEX, 0, "Ab", " aB", "ab/3 "},
        {MMB_KEYS_INT, 0, "07", "7", "#7/3 "},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        mmb_counter *counter = new_comparison(MMB_INTERSECTION, cases[i].rule, cases[i].flags);
        ADD(counter, 0, cases[i].first, cases[i].first);
        ASSERT_OK(mmb_counter_end_first_side(counter, &last_error));
        ADD(counter, 1, cases[i].second, cases[i].second);
        assert_answer(counter, cases[i].answer);
    }
}

struct ascending {
    mmb_key_rule rule;
    uint64_t count;
    uint64_t sum;
    uint64_t least; /* That the next may be, with the sign bit flipped if there is one. */
    uint8_t sides;
    bool is_wrong;
};

static bool check_ascending(void *context, const mmb_counted *part)
{
    struct ascending *seen = context;
    for (size_t i = 0; i < part->count; i++) {
        const uint64_t rank = (uint64_t)part->values[i] ^ (uint64_t)(seen->rule == MMB_KEYS_INT)
                                                              << 63;
        seen->is_wrong |= rank < seen->least || part->sides[i] != seen->sides;
        seen->least = rank + 1;
        seen->sum += (uint64_t)part->values[i];
    }
    seen->count += part->count;
    return true;
}

/* Some are of 32 bits, some lie close together, and the rest are anywhere. */
static int64_t mixed_value(uint64_t i)
{
    return (int64_t)(i % 8 == 0   ? i
                     : i % 8 == 1 ? ((uint64_t)1 << 60) + i
                                  : i * 0x9E3779B97F4A7C15U);
}

/* In the least memory, the largest answers outgrow the list of numbers. */
Test(counter, wide_integers_come_out_in_order_with_their_sides)
{
    const uint64_t counts[] = {3, 30, 300000, 1800000};
    for (size_t i = 0; i < 2 * COUNT_OF(counts); i++) {
        const bool intersects = i % 2;
        struct ascending seen = {.rule = i / 2 % 2 ? MMB_KEYS_INT : MMB_KEYS_UINT,
                                 .sides = intersects ? 3 : 1};
        mmb_counter *counter =
            NEW_COUNTER(.keys = seen.rule, .question = MMB_ASK_SETS,
                        .operation = intersects ? MMB_INTERSECTION : MMB_DIFFERENCE,
                        .memory = LEAST_MEMORY, .threads = 2);
        struct ascending wanted = {0};
        bool failed = false;
        for (uint64_t number = 0; number < counts[i / 2]; number++) {
            const int64_t value = mixed_value(number);
            const bool is_in_both = number % 3 == 0;
            for (unsigned side = 0; side <= is_in_both; side++)
                failed |= mmb_counter_add_ints(counter, side, &value, 1, NULL) != MMB_OK;
            wanted.count += is_in_both == intersects;
            wanted.sum += is_in_both == intersects ? (uint64_t)value : 0;
        }
        ASSERT_OK(mmb_counter_finish(counter, check_ascending, &seen, &last_error));
        cr_assert(!failed && !seen.is_wrong && seen.count == wanted.count && seen.sum == wanted.sum,
                  "case %zu", i);
        mmb_counter_free(counter);
    }
}
