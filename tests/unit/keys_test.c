/* Which spellings are one key, which are different keys, and which are no key at all. */
#include "support.h"

#include <ctype.h>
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
    ASSERT_OK(mmb_check_key(params.keys, text_key(stored), &last_error));
    ASSERT_OK(mmb_check_key(params.keys, text_key(asked), &last_error));
    BUILD_TEXTS("set", params, stored);
    mmb_set *set = open_set("set");
    cr_assert(has_text(set, stored), "\"%s\" was lost", stored);
    bool found = has_text(set, asked);
    close_set(set);
    return found;
}

/* Checks, builds and queries must all refuse each text. */
static void assert_malformed(mmb_key_rule keys, const char *const *texts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        cr_expect_eq(mmb_check_key(keys, text_key(texts[i]), NULL), MMB_ERR_KEY, "passed \"%s\"",
                     texts[i]);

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

static void assert_refusal_says(mmb_key_rule keys, const char *text, const char *cause)
{
    ASSERT_STATUS(mmb_check_key(keys, text_key(text), &last_error), MMB_ERR_KEY);
    assert_message_has(cause);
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

Test(keys, unsigned_integers_reach_2_to_the_64)
{
    cr_expect(same_key(rule(MMB_KEYS_UINT), "18446744073709551615", " +0018446744073709551615 "));
    cr_expect_not(same_key(rule(MMB_KEYS_UINT), "18446744073709551615", "18446744073709551614"));
    cr_expect_eq((uint64_t)parse(MMB_KEYS_UINT, "18446744073709551615"), UINT64_MAX);
    cr_expect_eq((uint64_t)parse(MMB_KEYS_UINT, "10000000000000000000"), 10000000000000000000U);
    cr_expect_eq((uint64_t)parse(MMB_KEYS_UINT, "09223372036854775808"), (uint64_t)1 << 63);

    static const char *const texts[] = {"",
                                        "+",
                                        "-0",
                                        "-1",
                                        "1.0",
                                        "1844674407370955161x",
                                        "18446744073709551616",
                                        "018446744073709551616",
                                        "018446744073709551620",
                                        "36893488147419103232",
                                        "184467440737095516150"};
    assert_malformed(MMB_KEYS_UINT, texts, COUNT_OF(texts));

    const int64_t bits[] = {0, INT64_MIN, -1};
    build_ints("values", rule(MMB_KEYS_UINT), bits, COUNT_OF(bits));
    BUILD_TEXTS("texts", rule(MMB_KEYS_UINT), "0", "9223372036854775808", "18446744073709551615");
    cr_expect(same_bytes("values", "texts"));
}

Test(keys, an_integer_of_the_other_signedness_names_its_rule)
{
    assert_refusal_says(MMB_KEYS_UINT, "-1", "rule int");
    assert_refusal_says(MMB_KEYS_UINT, "18446744073709551616", "an unsigned 64-bit");
    assert_refusal_says(MMB_KEYS_INT, "9223372036854775808", "rule uint");
    assert_refusal_says(MMB_KEYS_INT, "18446744073709551615", "rule uint");
    assert_refusal_says(MMB_KEYS_INT, "18446744073709551616", "a signed 64-bit");
    cr_expect_null(strstr(last_error.message, "uint"));
    assert_refusal_says(MMB_KEYS_INT, "-9223372036854775809", "a signed 64-bit");
    cr_expect_null(strstr(last_error.message, "uint"));
}

Test(keys, a_block_of_one_is_its_address)
{
    cr_expect(same_key(rule(MMB_KEYS_IP), "192.0.2.1/32", "192.0.2.1"));
    cr_expect(same_key(rule(MMB_KEYS_IP), "192.0.2.1/255.255.255.255", "::ffff:192.0.2.1/128"));
    cr_expect(same_key(rule(MMB_KEYS_IP), "2001:db8::1", "2001:db8::1/128"));

    static const char *const texts[] = {"/32",
                                        "192.0.2.1/",
                                        "192.0.2.1/31",
                                        "192.0.2.1/33",
                                        "192.0.2.1/128",
                                        "192.0.2.1/32/32",
                                        "192.0.2.1/255.255.255.254",
                                        "2001:db8::1/32",
                                        "2001:db8::1/255.255.255.255",
                                        "::ffff:192.0.2.1/32"};
    assert_malformed(MMB_KEYS_IP, texts, COUNT_OF(texts));
}

Test(keys, ranges_and_blocks_are_read)
{
    static const struct {
        mmb_key_rule rule;
        const char *text;
        mmb_range range;
    } cases[] = {
        {MMB_KEYS_INT, " -7 ", {-7, -7}},
        {MMB_KEYS_INT, "-7 - -3", {-7, -3}},
        {MMB_KEYS_UINT, "+5-9223372036854775807", {5, INT64_MAX}},
        {MMB_KEYS_IP, "192.0.2.1-192.0.2.9", {0xC0000201, 0xC0000209}},
        {MMB_KEYS_IP, "192.0.2.1/32", {0xC0000201, 0xC0000201}},
        {MMB_KEYS_IP, "192.0.2.67/30", {0xC0000240, 0xC0000243}},
        {MMB_KEYS_IP, "192.0.2.0/255.255.255.0", {0xC0000200, 0xC00002FF}},
        {MMB_KEYS_IP, "192.0.2.67/255.255.255.252", {0xC0000240, 0xC0000243}},
        {MMB_KEYS_IP, "::ffff:192.0.2.0/120", {0xC0000200, 0xC00002FF}},
        {MMB_KEYS_IP, "10.1.2.3/8", {0x0A000000, 0x0AFFFFFF}},
        {MMB_KEYS_IP, "224.0.0.0/3", {0xE0000000, UINT32_MAX}},
        {MMB_KEYS_IP, "0.0.0.0/0", {0, UINT32_MAX}},
        {MMB_KEYS_IP, "0.0.0.0/0.0.0.0", {0, UINT32_MAX}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        mmb_range range;
        ASSERT_OK(mmb_parse_range(cases[i].rule, text_key(cases[i].text), &range, &last_error));
        cr_expect_arr_eq(&range, &cases[i].range, sizeof range, "%s", cases[i].text);
    }
}

Test(keys, a_refused_range_names_its_cause)
{
    static const struct {
        mmb_key_rule rule;
        mmb_status status;
        const char *text;
        const char *cause;
    } cases[] = {
        {MMB_KEYS_IP, MMB_ERR_KEY, "185.3.132.0/2",
         "/8 with host bits set; the download may have been cut short"},
        {MMB_KEYS_IP, MMB_ERR_KEY, "11.0.0.0/7", "cut short"},
        {MMB_KEYS_IP, MMB_ERR_KEY, "0.0.0.1/0", "cut short"},
        {MMB_KEYS_IP, MMB_ERR_KEY, "185.3.132.0/192.0.0.0", "cut short"},
        {MMB_KEYS_IP, MMB_ERR_KEY, "::ffff:185.3.132.0/98", "cut short"},
        {MMB_KEYS_IP, MMB_ERR_KEY, "::ffff:185.3.132.0/12", "cut short"},
        {MMB_KEYS_IP, MMB_ERR_KEY, "2001:db8::/3", "wider than /16"},
        {MMB_KEYS_IP, MMB_ERR_KEY, "2001::/15", "cut short"},
        {MMB_KEYS_IP, MMB_ERR_KEY, "::1/0", "cut short"},
        {MMB_KEYS_IP, MMB_ERR_RANGE, "2001:db8::/16", "IPv6"},
        {MMB_KEYS_IP, MMB_ERR_RANGE, "2000::/3", "IPv6"},
        {MMB_KEYS_IP, MMB_ERR_RANGE, "::/0", "IPv6"},
        {MMB_KEYS_IP, MMB_ERR_RANGE, "2001:db8::1", "IPv6"},
        {MMB_KEYS_IP, MMB_ERR_RANGE, "2001:db8::1/128", "IPv6"},
        {MMB_KEYS_IP, MMB_ERR_RANGE, "2001:db8::1-2001:db8::9", "IPv6"},
        {MMB_KEYS_IP, MMB_ERR_KEY, "2001:db8::1-nine", "not an IP address"},
        {MMB_KEYS_IP, MMB_ERR_KEY, "192.0.2.0/255.0.255.0", "not contiguous"},
        {MMB_KEYS_IP, MMB_ERR_KEY, "192.0.2.0/0.0.0.255", "not contiguous"},
        {MMB_KEYS_IP, MMB_ERR_KEY, "192.0.2.0/255.255.2", "not an IP address"},
        {MMB_KEYS_IP, MMB_ERR_KEY, "192.0.2.1-192.0.2.9/32", "not an IP address"},
        {MMB_KEYS_UINT, MMB_ERR_RANGE, "9223372036854775808", "outside the span"},
        {MMB_KEYS_UINT, MMB_ERR_RANGE, "5-18446744073709551615", "outside the span"},
        {MMB_KEYS_UINT, MMB_ERR_KEY, "18446744073709551615-5", "ends before it starts"},
        {MMB_KEYS_UINT, MMB_ERR_KEY, "-5-5", "not an integer"},
        {MMB_KEYS_HOST, MMB_ERR_ARGUMENT, "1-2", "int, uint and ip"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        mmb_range range;
        const mmb_key key = text_key(cases[i].text);
        cr_expect_eq(mmb_parse_range(cases[i].rule, key, &range, NULL), cases[i].status, "%s",
                     cases[i].text);
        ASSERT_STATUS(mmb_parse_range(cases[i].rule, key, &range, &last_error), cases[i].status);
        assert_message_has(cases[i].cause);
    }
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

Test(keys, a_uuid_is_its_digits)
{
    const char *uuid = "123E4567-e89b-12d3-a456-426614174000";
    cr_expect(same_key(rule(MMB_KEYS_HEX), uuid, "123e4567e89b12d3a456426614174000"));
    cr_expect_not(same_key(rule(MMB_KEYS_HEX), uuid, "123e4567-e89b-12d3-a456-426614174001"));

    static const char *const texts[] = {"ab-cd-ef",
                                        "123e4567e89b-12d3-a456-4266141740-00",
                                        "123e456-7e89b-12d3-a456-426614174000",
                                        "123e4567-e89b-12d3-a456-42661417400g",
                                        "123e4567-e89b-12d3-a456-4266141740--",
                                        "123e4567-e89b-12d3-a456-42661417400000",
                                        "{123e4567-e89b-12d3-a456-426614174000}"};
    assert_malformed(MMB_KEYS_HEX, texts, COUNT_OF(texts));
}

Test(keys, hosts_ignore_case_and_the_last_dot)
{
    cr_expect(same_key(rule(MMB_KEYS_HOST), "ads.example", " ADS.Example. "));
    cr_expect(same_key(rule(MMB_KEYS_HOST), "_a-.-B_.192.0.2.1", "_A-.-b_.192.0.2.1."));
    cr_expect(same_key(rule(MMB_KEYS_HOST), "A.", "a"));
    cr_expect_not(same_key(rule(MMB_KEYS_HOST), "ads.example", "www.ads.example"));
    cr_expect_not(same_key(rule(MMB_KEYS_HOST), "a-b.example", "a_b.example"));
}

Test(keys, a_refused_host_names_its_cause)
{
    static const char *const cases[][2] = {
        {"", "no label"},
        {".", "no label"},
        {".example", "empty label"},
        {"ads..example", "empty label"},
        {"ads.example..", "empty label"},
        {"b\303\274cher.example", "punycode"},
        {"https://ads.example/", "is a URL"},
        {"ads.example/banner", "slash"},
        {"*.example", "wildcard"},
        {"ann@ads.example", "mail"},
        {"ads.example:443", "NAME:PORT"},
        {"0.0.0.0 ads.example", "blank"},
        {"||ads.example^", "only letters"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_malformed(MMB_KEYS_HOST, cases[i], 1);
        assert_refusal_says(MMB_KEYS_HOST, cases[i][0], cases[i][1]);
    }
}

Test(keys, a_label_has_63_bytes_and_a_host_253)
{
    char name[256] = "";
    memset(name, 'a', 253);
    name[63] = name[127] = name[191] = '.';
    ASSERT_OK(mmb_check_key(MMB_KEYS_HOST, text_key(name), &last_error));
    name[253] = '.';
    ASSERT_OK(mmb_check_key(MMB_KEYS_HOST, text_key(name), &last_error));
    name[253] = 'a';
    assert_refusal_says(MMB_KEYS_HOST, name, "more than 253");

    name[127] = 'a';
    name[128] = '\0';
    assert_refusal_says(MMB_KEYS_HOST, name, "more than 63");
    assert_refusal_says(MMB_KEYS_HOST, name + 64, "more than 63");
}

static uint64_t hash_in(mmb_set *set, mmb_key key)
{
    mmb_explanation explanation = MMB_EXPLANATION_INIT;
    ASSERT_OK(mmb_explain(set, key, &explanation, &last_error));
    return explanation.hash;
}

static bool fits_a_host(const char *name, size_t size, size_t at)
{
    if (name[at] == '.')
        return at > 0;
    if (name[at] == ' ' || (name[at] >= '\t' && name[at] <= '\r'))
        return size > 1 && (at == 0 || at == size - 1);
    return isalnum((unsigned char)name[at]) || name[at] == '-' || name[at] == '_';
}

/* The check loads a name in pieces that depend on its size. */
Test(keys, every_byte_of_a_host_is_checked_and_folded)
{
    BUILD_TEXTS("set", rule(MMB_KEYS_HOST), "a");
    mmb_set *set = open_set("set");
    for (size_t size = 1; size <= 50; size++) {
        char *name = malloc(size);
        cr_assert_not_null(name);
        const mmb_key key = {name, size};
        const uint64_t hash = hash_in(set, (mmb_key){memset(name, 'z', size), size});
        for (size_t at = 0; at < size; at++) {
            size_t wrong = 0;
            for (int byte = 0; byte < 256; byte++) {
                name[at] = (char)byte;
                wrong += (mmb_check_key(MMB_KEYS_HOST, key, NULL) == MMB_OK) !=
                         fits_a_host(name, size, at);
            }
            if (at > 0) {
                name[at - 1] = name[at] = '.';
                wrong += mmb_check_key(MMB_KEYS_HOST, key, NULL) == MMB_OK;
                name[at - 1] = 'z';
            }
            name[at] = 'Z';
            wrong += hash_in(set, key) != hash;
            name[at] = 'z';
            cr_assert_eq(wrong, 0, "byte %zu of %zu", at, size);
        }
        free(name);
    }
    close_set(set);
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
