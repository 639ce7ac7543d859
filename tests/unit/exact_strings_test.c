/* Exact sets of text, domains and IPv6. */
#include "support.h"

#include <stdio.h>
#include <stdlib.h>

SCRATCH_SUITE(exact_strings);

static mmb_params exact(mmb_key_rule rule)
{
    return (mmb_params){.struct_size = sizeof(mmb_params), .kind = MMB_EXACT, .keys = rule};
}

/* The keys, each followed by a comma. */
static const char *listed(const char *path)
{
    static char text[1024];
    mmb_set *set = open_set(path);
    mmb_listing *listing;
    mmb_listed_key keys[16];
    size_t count;
    ASSERT_OK(mmb_listing_open(set, &listing, &last_error));
    ASSERT_OK(mmb_listing_next_keys(listing, keys, COUNT_OF(keys), &count, &last_error));
    char *end = text;
    *end = '\0';
    for (size_t i = 0; i < count; i++)
        end += sprintf(end, "%s%.*s,", keys[i].is_exception ? "-" : "", (int)keys[i].key.size,
                       (const char *)keys[i].key.data);
    mmb_listing_close(listing);
    assert_verifies(set);
    close_set(set);
    return text;
}

static mmb_match match_of(const char *path, const char *text)
{
    mmb_set *set = open_set(path);
    const mmb_key key = text_key(text);
    mmb_answer answer;
    mmb_match match;
    ASSERT_OK(mmb_which_many(set, &key, 1, &answer, &match, &last_error));
    cr_assert_eq(answer, MMB_YES, "%s", text);
    close_set(set);
    return match;
}

Test(exact_strings, keys_are_listed_once_in_their_canonical_spelling)
{
    BUILD_TEXTS("text", exact(MMB_KEYS_TEXT), " b ", "", "ab", "B", "a", "b");
    cr_assert_str_eq(listed("text"), ",B,a,ab,b,");
    BUILD_TEXTS("hex", exact(MMB_KEYS_HEX), "FF00", "00112233-4455-6677-8899-AABBCCDDEEFF", "ff00");
    cr_assert_str_eq(listed("hex"), "00112233445566778899aabbccddeeff,ff00,");
    BUILD_TEXTS("host", exact(MMB_KEYS_HOST), "B.example.", "-a.example");
    cr_assert_str_eq(listed("host"), "-a.example,b.example,");
    cr_assert(file_has("host", "-A.example") && !file_has("host", "www.b.example"));
}

static mmb_key url(char *room, uint64_t number)
{
    const int size = sprintf(room, "https://%s%lu", number % 5 ? "example.org/page/" : "", number);
    return (mmb_key){room, (size_t)size};
}

Test(exact_strings, a_build_that_spills_has_the_same_bytes_and_finds_just_its_keys)
{
    const uint64_t count = 300000;
    char room[64];
    for (uint64_t memory = 0; memory <= MMB_MIN_MEMORY; memory += MMB_MIN_MEMORY) {
        const mmb_build_options options = {.struct_size = sizeof options, .memory = memory};
        mmb_builder *builder =
            start_build(memory ? "spilled" : "roomy", exact(MMB_KEYS_TEXT), &options);
        mmb_status status = MMB_OK;
        for (uint64_t i = 0; i < count + memory / 1000 && status == MMB_OK; i++)
            status = mmb_build_add(builder, url(room, 2 * ((i + memory) % count)), &last_error);
        ASSERT_OK(status);
        finish_build(builder);
    }
    cr_assert(same_bytes("roomy", "spilled"));

    mmb_set *set = open_set("spilled");
    for (uint64_t i = 0; i < 2 * count; i += 3) {
        bool found;
        if (mmb_has(set, url(room, i), &found, NULL) != MMB_OK || found != (i % 2 == 0))
            cr_assert_fail("%s", room);
    }
    cr_assert_eq(count_members(set), count);
    assert_verifies(set);
    close_set(set);
}

Test(exact_strings, a_key_may_fill_whole_chunks_with_zeros)
{
    const mmb_key key = {calloc(1, 300000), 300000};
    mmb_builder *builder = start_build("set", exact(MMB_KEYS_BYTES), NULL);
    ASSERT_OK(mmb_build_add(builder, key, &last_error));
    finish_build(builder);

    bool found;
    for (int damaged = 0; damaged < 2; damaged++) {
        mmb_set *set = open_set("set");
        ASSERT_STATUS(mmb_has(set, key, &found, &last_error), damaged ? MMB_ERR_DAMAGED : MMB_OK);
        cr_assert_neq(found, damaged);
        close_set(set);
        flip_bits("set", 150000, 1);
    }
    free((void *)key.data);
}

Test(exact_strings, a_difference_frees_a_name_beneath_a_blocked_one)
{
    const mmb_params domains = {.struct_size = sizeof domains, .keys = MMB_KEYS_DOMAIN};
    BUILD_TEXTS("blocked", domains, "Ads.Example.", "x.ads.example", "ads-x.example", "-free.test");
    BUILD_TEXTS("allowed", domains, "good.ads.example", "-bad.good.ads.example");
    cr_assert_str_eq(listed("blocked"), "ads.example,ads-x.example,");
    ASSERT_OK(mmb_merge("merged", (const char *[]){"blocked", "allowed"}, 2, MMB_DIFFERENCE, NULL,
                        &last_error));
    cr_assert_str_eq(listed("merged"),
                     "ads.example,-good.ads.example,bad.good.ads.example,ads-x.example,");
    BUILD_TEXTS("built", domains, "+ads-x.example", "bad.good.ads.example", "good.ads.example",
                "-good.ads.example", "ads.example");
    cr_assert(same_bytes("merged", "built"));

    cr_assert(!file_has("merged", "example") && !file_has("merged", "bads.example"));
    cr_assert(!file_has("merged", "a.good.ads.example"));
    cr_assert_str_eq(match_of("merged", "a.b.ADS.example").key.data, "ADS.example");
    cr_assert_str_eq(match_of("merged", "a.bad.good.ads.example").key.data, "bad.good.ads.example");
}

Test(exact_strings, nothing_else_takes_domains)
{
    mmb_params params = bloom_params(MMB_KEYS_DOMAIN, 100, 0);
    params.kind = MMB_BLOOM;
    ASSERT_STATUS(mmb_create("filter", &params, &last_error), MMB_ERR_ARGUMENT);
    assert_message_has("only an exact set takes the key rule domain");
}

static void assert_count(const char *path, const char *digits)
{
    mmb_set *set = open_set(path);
    mmb_wide_count count;
    ASSERT_OK(mmb_count_wide(set, &count, &last_error));
    cr_assert_str_eq(count.digits, digits);
    assert_verifies(set);
    close_set(set);
}

Test(exact_strings, no_ipv6_block_holds_ipv4)
{
    BUILD_TEXTS("ipv6", exact(MMB_KEYS_IP), "::/0");
    cr_assert(file_has("ipv6", "::") &&
              file_has("ipv6", "ffff:ffff:ffff:ffff:ffff:ffff:ffff:ffff"));
    cr_assert(!file_has("ipv6", "1.2.3.4") && !file_has("ipv6", "::ffff:1.2.3.4"));
    assert_count("ipv6", "340282366920938463463374607427473244160");

    BUILD_TEXTS("halves", exact(MMB_KEYS_IP), "::/80", "::1:0:0:0-8000::", "8000::/1");
    cr_assert(same_bytes("ipv6", "halves"));
    BUILD_TEXTS("both", exact(MMB_KEYS_IP), "::/0", "::ffff:0:0/96");
    assert_count("both", "340282366920938463463374607431768211456");
}

Test(exact_strings, a_block_comes_back_as_it_was_given)
{
    static const struct {
        const char *block;
        const char *address;
        unsigned length;
    } cases[] = {{"::/0", "1::", 0},
                 {"::/80", "::1", 80},
                 {"::fffe:0:0/95", "::fffe:0:1", 95},
                 {"::fffe:ffff:ffff", "::fffe:ffff:ffff", 128},
                 {"2001:db8::/127", "2001:db8::1", 127},
                 {"0.0.0.0/0", "255.255.255.255", 0},
                 {"::ffff:10.0.0.0/104", "10.1.1.1", 8}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        mmb_cidr_block blocks[MMB_MAX_CIDR_BLOCKS];
        ASSERT_OK(try_build("set", exact(MMB_KEYS_IP), MMB_BUILD_FORCE, cases[i].block));
        const mmb_match match = match_of("set", cases[i].address);
        cr_assert_eq(mmb_cidr_blocks(&match.range, blocks), 1, "%s", cases[i].block);
        cr_assert_eq(blocks[0].prefix_length, cases[i].length, "%s", cases[i].block);
    }
}

Test(exact_strings, a_range_keeps_to_one_family_and_ascends)
{
    ASSERT_STATUS(try_build("set", exact(MMB_KEYS_IP), 0, "1.2.3.4-2001:db8::"), MMB_ERR_KEY);
    assert_message_has("one end in IPv4 and the other in IPv6");
    ASSERT_STATUS(try_build("set", exact(MMB_KEYS_IP), 0, "::2-::1"), MMB_ERR_KEY);
    assert_message_has("ends before it starts");
}
