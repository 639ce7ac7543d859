/* A static filter of digests that have one length refuses a digest of another. */
#include "static_support.h"

#include "kinds/kind.h"

SCRATCH_SUITE(static_hex);

#define MD5 "d41d8cd98f00b204e9800998ecf8427e"
#define SHA1 "da39a3ee5e6b4b0d3255bfef95601890afd80709"
#define UUID "123E4567-e89b-12d3-a456-426614174000"

static mmb_params hex_params(void)
{
    return static_params(MMB_KEYS_HEX, 32);
}

static uint64_t digits_of(const char *path)
{
    mmb_set *set = open_set(path);
    const uint64_t digits = field_of(set, "hex digits");
    close_set(set);
    return digits;
}

static void assert_refused(mmb_set *set, const char *text)
{
    bool found = true;
    ASSERT_STATUS(mmb_has(set, text_key(text), &found, NULL), MMB_ERR_KEY);
    cr_assert_not(found);
    ASSERT_STATUS(mmb_has(set, text_key(text), &found, &last_error), MMB_ERR_KEY);
}

Test(static_hex, the_message_names_both_lengths)
{
    BUILD_TEXTS("set", hex_params(), SHA1);
    mmb_set *set = open_set("set");
    cr_assert(has_text(set, SHA1));
    assert_refused(set, " " MD5);
    assert_message_has("'" MD5 "' has 32 hex digits (as MD5, NTLM or a UUID), but every key of set "
                       "has 40 (as SHA-1)");
    assert_refused(set, UUID);
    assert_message_has("has 32 hex digits");
    assert_refused(set, "abcd");
    assert_message_has("has 4 hex digits, but");
    assert_refused(set, "abc");
    assert_message_has("is not a hex digest");
    assert_refused(set, "");
    assert_message_has("is not a hex digest");
    close_set(set);
}

Test(static_hex, hyphens_and_blanks_are_not_digits)
{
    BUILD_TEXTS("set", hex_params(), " \t" UUID "\r", MD5 "  ");
    cr_assert_eq(digits_of("set"), 32);
    mmb_set *set = open_set("set");
    cr_assert(has_text(set, "123e4567e89b12d3a456426614174000"));
    cr_assert(has_text(set, "   d41d8cd9-8f00-b204-e980-0998ECF8427E "));
    cr_assert_not(has_text(set, "00000000-0000-0000-0000-000000000000"));
    assert_refused(set, MD5 "abcd");
    close_set(set);
}

Test(static_hex, with_mixed_lengths_or_no_keys_any_length_may_be_asked)
{
    BUILD_TEXTS("mixed", hex_params(), MD5, SHA1, MD5);
    BUILD_TEXTS("empty", hex_params(), NULL);
    BUILD_TEXTS("text", static_params(MMB_KEYS_TEXT, 32), MD5);
    cr_assert(digits_of("mixed") == 0 && digits_of("empty") == 0 && digits_of("text") == 0);
    cr_assert(file_has("mixed", MD5) && file_has("mixed", SHA1));
    cr_assert(!file_has("mixed", "ab") && !file_has("empty", "ab") && !file_has("text", "ab"));
}

Test(static_hex, a_key_that_did_not_go_in_has_no_say_in_the_length)
{
    const mmb_key keys[] = {text_key(MD5), text_key("abc"), text_key(SHA1)};
    mmb_builder *builder = start_build("set", hex_params(), NULL);
    ASSERT_STATUS(mmb_build_add_many(builder, keys, COUNT_OF(keys), &last_error), MMB_ERR_KEY);
    finish_build(builder);
    cr_assert_eq(digits_of("set"), 32);
}

/* Each key goes to another workspace, as it would from another thread, and one stays unused. */
static uint64_t digits_from_threads(const char *first, const char *second, const char *third)
{
    const mmb_build_options options = limited_to(0, 4);
    const char *const texts[] = {first, second, third};
    mmb_builder *builder = start_build("set", hex_params(), &options);
    unsigned held[COUNT_OF(texts)];
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        ASSERT_OK(mmb_build_add(builder, text_key(texts[i]), &last_error));
        held[i] = mmb_workspace_take(&builder->workspaces);
    }
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        ASSERT_OK(mmb_workspace_leave(&builder->workspaces, held[i], MMB_OK, &last_error));
    finish_build(builder);
    cr_assert(file_has("set", first) && file_has("set", second) && file_has("set", third));
    return digits_of("set");
}

Test(static_hex, lengths_are_compared_across_threads)
{
    cr_assert_eq(digits_from_threads(MD5, UUID, MD5), 32);
    cr_assert_eq(digits_from_threads(SHA1, MD5, MD5), 0);
    cr_assert_eq(digits_from_threads(MD5, SHA1, MD5), 0);
    cr_assert_eq(digits_from_threads(MD5, MD5, SHA1), 0);
}

enum {
    BATCH = 70
};

/* The keys are members, but for a digest of another length and for one that is malformed. */
static void check_batch(mmb_set *set, size_t other_at, size_t malformed_at)
{
    mmb_key keys[BATCH];
    mmb_answer expected[BATCH];
    for (size_t i = 0; i < BATCH; i++) {
        keys[i] = text_key(MD5);
        expected[i] = MMB_YES;
    }
    keys[malformed_at] = text_key("xy");
    keys[other_at] = text_key(SHA1);
    expected[other_at] = expected[malformed_at] = MMB_INVALID;

    mmb_answer answers[BATCH];
    mmb_answer unexplained[BATCH];
    const bool other_is_first = other_at <= malformed_at;
    if (mmb_has_many(set, keys, BATCH, answers, &last_error) != MMB_ERR_KEY ||
        mmb_has_many(set, keys, BATCH, unexplained, NULL) != MMB_ERR_KEY ||
        memcmp(answers, expected, BATCH) != 0 || memcmp(unexplained, expected, BATCH) != 0 ||
        last_error.index != mmb_min(other_at, malformed_at) ||
        !strstr(last_error.message, other_is_first ? "has 40 hex digits" : "is not a hex digest"))
        cr_assert_fail("bad keys at %zu and %zu: %s", other_at, malformed_at, last_error.message);
}

Test(static_hex, a_batch_reports_its_first_bad_key_and_answers_the_rest)
{
    BUILD_TEXTS("set", hex_params(), MD5);
    mmb_set *set = open_set("set");
    for (size_t other_at = 0; other_at < BATCH; other_at++)
        for (size_t malformed_at = 0; malformed_at < BATCH; malformed_at++)
            check_batch(set, other_at, malformed_at);
    close_set(set);
}
