#include "exact_sample.h"

#include <arpa/inet.h>
#include <inttypes.h>

enum {
    MOST_GROUPS = 6,
    /* In all. They are enough for an index of three levels, and for a second chunk. */
    MOST_KEYS = 12000,
};

#define SIGN_BIT ((uint64_t)1 << 63)
#define IPV4_ADDRESSES ((uint128)1 << 32)
#define FIRST_MAPPED ((uint128)0xFFFF << 32)

struct draft {
    struct exact_sample *sample;
    struct choices *choices;
    mmb_builder *builder;
};

struct point point_of(mmb_key_rule rule, mmb_wide_value value, bool is_ipv6)
{
    if (!is_ipv6) {
        REQUIRE(value.high == 0);
        return (struct point){false, rule == MMB_KEYS_INT ? value.low ^ SIGN_BIT : value.low};
    }
    const uint128 address = (uint128)value.high << 64 | value.low;
    REQUIRE(rule == MMB_KEYS_IP && address - FIRST_MAPPED >= IPV4_ADDRESSES);
    return (struct point){true, address < FIRST_MAPPED ? address + IPV4_ADDRESSES : address};
}

struct asked_key key_at(mmb_key_rule rule, struct point point)
{
    struct asked_key key = {.point = point};
    if (rule == MMB_KEYS_INT) {
        snprintf(key.text, sizeof key.text, "%" PRId64, (int64_t)(point.number ^ SIGN_BIT));
    } else if (rule == MMB_KEYS_UINT) {
        snprintf(key.text, sizeof key.text, "%" PRIu64, (uint64_t)point.number);
    } else {
        if (point.is_ipv6 && point.number < FIRST_MAPPED + IPV4_ADDRESSES)
            point.number -= IPV4_ADDRESSES;
        uint8_t bytes[16];
        for (unsigned i = point.is_ipv6 ? 16 : 4; i-- > 0; point.number >>= 8)
            bytes[i] = (uint8_t)point.number;
        REQUIRE(inet_ntop(point.is_ipv6 ? AF_INET6 : AF_INET, bytes, key.text, sizeof key.text));
    }
    key.size = strlen(key.text);
    return key;
}

static void ask_later(struct exact_sample *sample, struct asked_key key, bool was_added)
{
    key.was_added = was_added;
    if (sample->asked_count < MOST_ASKED)
        sample->asked[sample->asked_count++] = key;
}

static uint128 highest_number(mmb_key_rule rule, bool is_ipv6)
{
    if (is_ipv6)
        return ~(uint128)0;
    return rule == MMB_KEYS_IP ? UINT32_MAX : UINT64_MAX;
}

/* Evenly spaced ranges of one length. Groups that overlap give the uneven ones. */
static void add_ranges(struct draft *draft, size_t count)
{
    const mmb_key_rule rule = draft->sample->rule;
    const uint8_t manner = choose_byte(draft->choices);
    const bool is_ipv6 = rule == MMB_KEYS_IP && manner & 1;
    const uint128 lowest = is_ipv6 ? IPV4_ADDRESSES : 0;
    const uint128 highest = highest_number(rule, is_ipv6);
    const unsigned scale = is_ipv6 && manner & 2 ? 64 : 0;

    uint128 first = choose_number(draft->choices) & highest;
    if (is_ipv6)
        first |= (uint128)choose_number(draft->choices) << 64;
    first = first < lowest ? lowest : first;
    const uint128 extent = (uint128)choose_number(draft->choices) << scale;
    const uint128 gap = (uint128)choose_number(draft->choices) << scale;

    for (size_t i = 0; i < count; i++) {
        const uint128 last = extent < highest - first ? first + extent : highest;
        const struct asked_key low = key_at(rule, (struct point){is_ipv6, first});
        const struct asked_key high = key_at(rule, (struct point){is_ipv6, last});
        char text[2 * MOST_KEY_SIZE];
        snprintf(text, sizeof text, "%s-%s", low.text, high.text);
        REQUIRE(mmb_build_add(draft->builder, key_of(text), NULL) == MMB_OK);

        if (i == 0 || i == count / 2 || i == count - 1) {
            ask_later(draft->sample, i == 0 ? low : high, true);
            if (first > lowest)
                ask_later(draft->sample, key_at(rule, (struct point){is_ipv6, first - 1}), false);
            if (last < highest)
                ask_later(draft->sample, key_at(rule, (struct point){is_ipv6, last + 1}), false);
        }
        if (highest - last < 2 || gap > highest - last - 2)
            break;
        first = last + 2 + gap;
    }
}

/* Few letters, so that groups often share a prefix or a domain. */
static size_t choose_stem(struct draft *draft, char *stem)
{
    const mmb_key_rule rule = draft->sample->rule;
    const char *letters = rule == MMB_KEYS_HEX ? "01af" : "a.-_";
    const mmb_key bytes = choose_key(draft->choices);
    const size_t size = bytes.size * (1 + choose_byte(draft->choices) % 7U);
    for (size_t i = 0; i < size; i++) {
        const uint8_t byte = ((const uint8_t *)bytes.data)[i % bytes.size];
        stem[i] = (char)(rule == MMB_KEYS_BYTES ? byte : letters[byte % 4]);
    }
    return rule == MMB_KEYS_HEX ? size / 2 * 2 : size;
}

/* The stem, and then others with a number after it, or for a domain before it. */
static struct asked_key numbered_key(mmb_key_rule rule, mmb_key stem, uint32_t number)
{
    struct asked_key key = {0};
    if (rule == MMB_KEYS_DOMAIN && number > 0)
        key.size = (size_t)sprintf(key.text, "%" PRIx32 ".", number);
    memcpy(key.text + key.size, stem.data, stem.size);
    key.size += stem.size;
    if (rule != MMB_KEYS_DOMAIN && number > 0)
        key.size += (size_t)sprintf(key.text + key.size, "%08" PRIx32, number);
    return key;
}

static void add_keys(struct draft *draft, size_t count)
{
    const mmb_key_rule rule = draft->sample->rule;
    const bool is_name = rule == MMB_KEYS_HOST || rule == MMB_KEYS_DOMAIN;
    char letters[MOST_KEY_SIZE];
    const mmb_key stem = {letters, choose_stem(draft, letters)};
    const uint32_t step = 2 + (uint32_t)choose_number(draft->choices);
    const uint8_t exceptions = choose_byte(draft->choices);

    for (uint32_t i = 0; i < count; i++) {
        const struct asked_key key = numbered_key(rule, stem, i * step);
        if (mmb_check_key(rule, (mmb_key){key.text, key.size}, NULL) != MMB_OK ||
            (is_name && key.text[key.size - 1] == '.'))
            continue;
        char text[1 + MOST_KEY_SIZE] = {exceptions >> i % 8 & 1 ? '-' : '+'};
        const size_t signs = rule == MMB_KEYS_DOMAIN;
        memcpy(text + signs, key.text, key.size);
        REQUIRE(mmb_build_add(draft->builder, (mmb_key){text, signs + key.size}, NULL) == MMB_OK);

        if (i == 0 || i == count / 2 || i == count - 1) {
            ask_later(draft->sample, key, rule != MMB_KEYS_DOMAIN);
            const struct asked_key near = numbered_key(rule, (mmb_key){key.text, key.size}, 1);
            if (mmb_check_key(rule, (mmb_key){near.text, near.size}, NULL) == MMB_OK)
                ask_later(draft->sample, near, false);
        }
    }
}

void exact_sample_build(struct exact_sample *sample, mmb_key_rule rule, const char *path,
                        struct choices *choices)
{
    mmb_params params = MMB_PARAMS_INIT;
    params.kind = MMB_EXACT;
    params.keys = rule;
    const mmb_build_options options = fuzz_build_options();
    struct draft draft = {.sample = sample, .choices = choices};
    sample->rule = rule;
    sample->asked_count = 0;
    REQUIRE(mmb_build_start(path, &params, &options, &draft.builder, NULL) == MMB_OK);

    size_t room = MOST_KEYS;
    for (unsigned n = choose_byte(choices) % (MOST_GROUPS + 1U); n > 0 && room > 0; n--) {
        /* A large set is slow, so few inputs ask for one. */
        const size_t wanted = choose_byte(choices);
        const size_t count = 1 + (wanted < 250 ? wanted : choose_number(choices)) % room;
        (has_numbers(rule) ? add_ranges : add_keys)(&draft, count);
        room -= count;
    }
    REQUIRE(mmb_build_finish(draft.builder, NULL) == MMB_OK);
}
