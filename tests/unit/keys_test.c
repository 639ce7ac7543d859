/* Which spellings are one key, which are different keys, and which are no key at all. */
#include "support.h"

#include <stdlib.h>
#include <string.h>

SCRATCH_SUITE(keys);

/* With one key in such a filter, a false positive is out of the question. */
static mmb_params rule(mmb_key_rule keys)
{
    return bloom_params(keys, 100, 1e-9);
}

static bool same_key(mmb_params params, const char *stored, const char *asked)
{
    BUILD_TEXTS("set", params, stored);
    mmb_set *set = open_set("set");
    cr_assert(has_text(set, stored), "\"%s\" was lost", stored);
    bool found = has_text(set, asked);
    close_set(set);
    return found;
}

/* Builds and queries must both refuse each text. */
static void assert_malformed(mmb_key_rule keys, const char *const *texts, size_t count)
{
    mmb_builder *builder = start_build("empty", rule(keys), NULL);
    for (size_t i = 0; i < count; i++)
        cr_expect_eq(mmb_build_add(builder, text_key(texts[i]), NULL), MMB_ERR_KEY, "added \"%s\"",
                     texts[i]);
    finish_build(builder);

    mmb_set *set = open_set("empty");
    cr_expect_eq(count_members(set), 0);
    bool found = false;
    for (size_t i = 0; i < count; i++)
        cr_expect_eq(mmb_has(set, text_key(texts[i]), &found, NULL), MMB_ERR_KEY, "answered \"%s\"",
                     texts[i]);
    close_set(set);
}

static int64_t parse(mmb_key_rule keys, const char *text)
{
    int64_t value = 0;
    ASSERT_OK(mmb_parse_value(keys, text_key(text), &value, &last_error));
    return value;
}

Test(keys, text_ignores_only_surrounding_blanks)
{
    cr_expect(same_key(rule(MMB_KEYS_TEXT), "a b", " \ta b\t "));
    cr_expect(same_key(rule(MMB_KEYS_TEXT), "  a", "a"));
    cr_expect_not(same_key(rule(MMB_KEYS_TEXT), "a b", "a  b"));
    cr_expect_not(same_key(rule(MMB_KEYS_TEXT), "a", "A"));
    cr_expect_not(same_key(rule(MMB_KEYS_TEXT), "7", "007"));
    cr_expect_not(same_key(rule(MMB_KEYS_TEXT), "a", "a\xc2\xa0"));
}

Test(keys, ignoring_case_folds_only_ascii_letters)
{
    mmb_params params = rule(MMB_KEYS_TEXT);
    params.ignore_case = 1;
    cr_expect(same_key(params, "Example.ORG-az", " eXAMPLE.org-AZ"));
    cr_expect_not(same_key(params, "@", "`"));
    cr_expect_not(same_key(params, "[", "{"));
    cr_expect_not(same_key(params, "\xc3\x89", "\xc3\xa9"));
}

Test(keys, case_is_ignored_to_the_end_of_a_long_key)
{
    static char upper[70001];
    static char lower[sizeof upper];
    memset(upper, 'F', sizeof upper - 1);
    memset(lower, 'f', sizeof lower - 1);
    mmb_params text = rule(MMB_KEYS_TEXT);
    text.ignore_case = 1;
    cr_expect(same_key(text, upper, lower));
    lower[sizeof lower - 2] = 'e';
    cr_expect_not(same_key(text, upper, lower));
}

Test(keys, bytes_are_exact)
{
    cr_expect_not(same_key(rule(MMB_KEYS_BYTES), "a", "a "));
    cr_expect_not(same_key(rule(MMB_KEYS_BYTES), "a", "A"));

    const mmb_key keys[] = {{"a\0b", 3}, {"a\0c", 3}, {"a\0", 2}, {"a", 1}};
    mmb_builder *builder = start_build("set", rule(MMB_KEYS_BYTES), NULL);
    ASSERT_OK(mmb_build_add(builder, keys[0], &last_error));
    finish_build(builder);

    mmb_set *set = open_set("set");
    const mmb_answer expected[] = {MMB_YES, MMB_NO, MMB_NO, MMB_NO};
    mmb_answer answers[COUNT_OF(keys)];
    ASSERT_OK(mmb_has_many(set, keys, COUNT_OF(keys), answers, &last_error));
    cr_expect_arr_eq(answers, expected, sizeof expected);
    close_set(set);
}

Test(keys, integers_go_by_value)
{
    cr_expect(same_key(rule(MMB_KEYS_INT), "007", " 7 "));
    cr_expect(same_key(rule(MMB_KEYS_INT), "-0", "0"));
    cr_expect(same_key(rule(MMB_KEYS_INT), "000000000000000000000000000012", "12"));
    cr_expect_not(same_key(rule(MMB_KEYS_INT), "010", "8"));
    cr_expect_not(same_key(rule(MMB_KEYS_INT), "-1", "1"));
    cr_expect_not(same_key(rule(MMB_KEYS_INT), "9007199254740992", "9007199254740993"));
}

Test(keys, integers_of_every_length_parse)
{
    static const char digits[] = "1234567890123456789";
    int64_t expected = 0;
    for (size_t size = 1; size < sizeof digits; size++) {
        expected = expected * 10 + (digits[size - 1] - '0');
        /* A copy of the exact size lets a sanitizer see a read past the key. */
        char *copy = malloc(size);
        cr_assert_not_null(copy);
        memcpy(copy, digits, size);
        int64_t value = 0;
        ASSERT_OK(mmb_parse_value(MMB_KEYS_INT, (mmb_key){copy, size}, &value, &last_error));
        cr_expect_eq(value, expected);
        free(copy);
    }
    cr_expect_eq(parse(MMB_KEYS_INT, "9223372036854775807"), INT64_MAX);
    cr_expect_eq(parse(MMB_KEYS_INT, "-9223372036854775808"), INT64_MIN);
}

Test(keys, malformed_integers_are_refused)
{
    static const char *const texts[] = {"",
                                        " ",
                                        "-",
                                        "--1",
                                        "1-",
                                        "1 2",
                                        "1.0",
                                        "1e3",
                                        "0x10",
                                        "1,000",
                                        "1234567:",
                                        "/2345678",
                                        "9223372036854775808",
                                        "-9223372036854775809",
                                        "18446744073709551615",
                                        "18446744073709551617",
                                        "99999999999999999999999"};
    assert_malformed(MMB_KEYS_INT, texts, COUNT_OF(texts));
}

Test(keys, addresses_go_by_value)
{
    cr_expect(same_key(rule(MMB_KEYS_IP), "192.0.2.1", "::ffff:192.0.2.1"));
    cr_expect(same_key(rule(MMB_KEYS_IP), "::FFFF:c000:201", " 192.0.2.1 "));
    cr_expect(same_key(rule(MMB_KEYS_IP), "2001:db8::1", "2001:0DB8:0:0:0:0:0:0001"));
    cr_expect_not(same_key(rule(MMB_KEYS_IP), "192.0.2.1", "::192.0.2.1"));
    cr_expect_not(same_key(rule(MMB_KEYS_IP), "2001:db8::1", "2001:db9::1"));
    cr_expect_not(same_key(rule(MMB_KEYS_IP), "2001:db8::1", "2001:db8::2"));

    cr_expect_eq(parse(MMB_KEYS_IP, "1.2.3.4"), 0x01020304);
    cr_expect_eq(parse(MMB_KEYS_IP, "0.0.0.0"), 0);
    cr_expect_eq(parse(MMB_KEYS_IP, "255.255.255.255"), UINT32_MAX);
    int64_t value = 0;
    ASSERT_STATUS(mmb_parse_value(MMB_KEYS_IP, text_key("2001:db8::1"), &value, &last_error),
                  MMB_ERR_RANGE);
}

Test(keys, malformed_addresses_are_refused)
{
    static const char *const texts[] = {"",
                                        "192.0.2",
                                        "192.0.2.",
                                        ".0.2.1",
                                        "192..2.1",
                                        "192.0.2.1.5",
                                        "192.0.2.256",
                                        "192.0.2.1001870",
                                        "192.0.2.4294967297",
                                        "3221225985",
                                        "0xc0.0.2.1",
                                        "192.0.2.1:80",
                                        "192.0.2.-1",
                                        "example.org",
                                        "2001:db8::1::2",
                                        "2001:db8",
                                        "2001:db8::g"};
    assert_malformed(MMB_KEYS_IP, texts, COUNT_OF(texts));
}

Test(keys, digests_match_in_either_case)
{
    cr_expect(same_key(rule(MMB_KEYS_HEX), "00abcdef19", " 00ABCDEF19 "));
    cr_expect_not(same_key(rule(MMB_KEYS_HEX), "00ab", "ab"));
    cr_expect_not(same_key(rule(MMB_KEYS_HEX), "ab", "ba"));

    static const char *const texts[] = {"", "a", "abc", "ag", "a@", "a`", "0:", "0xab", "ab  cd"};
    assert_malformed(MMB_KEYS_HEX, texts, COUNT_OF(texts));
}

Test(keys, values_and_their_spellings_build_the_same_file)
{
    const int64_t values[] = {0, 0x01020304, UINT32_MAX};
    build_ints("values", rule(MMB_KEYS_INT), values, COUNT_OF(values));
    BUILD_TEXTS("texts", rule(MMB_KEYS_INT), "0", "16909060", "4294967295");
    cr_expect(same_bytes("values", "texts"));

    build_ints("ip-values", rule(MMB_KEYS_IP), values, COUNT_OF(values));
    BUILD_TEXTS("ip-texts", rule(MMB_KEYS_IP), "0.0.0.0", "1.2.3.4", "255.255.255.255");
    cr_expect(same_bytes("ip-values", "ip-texts"));
}

Test(keys, values_need_a_numeric_rule)
{
    const int64_t value = 7;
    mmb_builder *builder = start_build("never", rule(MMB_KEYS_TEXT), NULL);
    ASSERT_STATUS(mmb_build_add_ints(builder, &value, 1, &last_error), MMB_ERR_ARGUMENT);
    mmb_build_cancel(builder);

    BUILD_TEXTS("set", rule(MMB_KEYS_TEXT), "7");
    mmb_set *set = open_set("set");
    bool found = false;
    ASSERT_STATUS(mmb_has_int(set, value, &found, &last_error), MMB_ERR_ARGUMENT);
    close_set(set);
}

Test(keys, a_key_may_be_16_mib_and_no_more)
{
    char *bytes = calloc(MMB_MAX_KEY_SIZE + 1, 1);
    cr_assert_not_null(bytes);
    const mmb_key longest = {bytes, MMB_MAX_KEY_SIZE};
    const mmb_key too_long = {bytes, MMB_MAX_KEY_SIZE + 1};

    mmb_builder *builder = start_build("set", rule(MMB_KEYS_BYTES), NULL);
    ASSERT_OK(mmb_build_add(builder, longest, &last_error));
    ASSERT_STATUS(mmb_build_add(builder, too_long, &last_error), MMB_ERR_KEY);
    finish_build(builder);

    mmb_set *set = open_set("set");
    bool found = false;
    ASSERT_OK(mmb_has(set, longest, &found, &last_error));
    cr_expect(found);
    close_set(set);
    free(bytes);
}

/* The batch is long, so that the malformed key lies past any block that the library works in. */
static void check_batch_with_malformed_keys(const char *path, mmb_params params)
{
    enum {
        SIZE = 5000,
        FIRST_BAD = 4321
    };
    static mmb_key keys[SIZE];
    for (size_t i = 0; i < SIZE; i++)
        keys[i] = text_key(i < FIRST_BAD ? "1" : "3");
    keys[FIRST_BAD - 1] = text_key("2");
    keys[FIRST_BAD] = text_key("two");
    keys[SIZE - 1] = text_key("four");

    mmb_builder *builder = start_build(path, params, NULL);
    ASSERT_STATUS(mmb_build_add_many(builder, keys, SIZE, &last_error), MMB_ERR_KEY);
    cr_expect_eq(last_error.index, FIRST_BAD);
    finish_build(builder);

    static mmb_answer expected[SIZE];
    memset(expected, MMB_YES, FIRST_BAD);
    expected[FIRST_BAD] = expected[SIZE - 1] = MMB_INVALID;

    mmb_set *set = open_set(path);
    mmb_answer answers[SIZE];
    ASSERT_STATUS(mmb_has_many(set, keys, SIZE, answers, &last_error), MMB_ERR_KEY);
    cr_expect_eq(last_error.index, FIRST_BAD);
    assert_message_has("two");
    cr_expect_arr_eq(answers, expected, SIZE);
    close_set(set);
}

Test(keys, a_malformed_key_stops_an_add_but_not_a_query)
{
    check_batch_with_malformed_keys("filter", rule(MMB_KEYS_INT));
    check_batch_with_malformed_keys("bitmap", bitmap_params(0, 0));
}

Test(keys, messages_escape_control_characters)
{
    int64_t value = 0;
    ASSERT_STATUS(mmb_parse_value(MMB_KEYS_INT, text_key("a\x1b[2J\nb\x7f"), &value, &last_error),
                  MMB_ERR_KEY);
    cr_expect_null(strpbrk(last_error.message, "\x1b\n\x7f"));
}
