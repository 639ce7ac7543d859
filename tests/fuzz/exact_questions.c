#include "exact_questions.h"

enum {
    /* Prime, so that pages end at every place in a block. */
    PAGE = 37,
    /* Asking for each listed member is slow, so after these only some are asked for. */
    MOST_CONFIRMED = 200,
};

/* What the listing says of a key that is asked for. */
struct expectation {
    bool found;
    mmb_wide_range range;
    size_t match_size;
};

struct subject {
    mmb_set *set;
    enum health health;
    mmb_key_rule rule;
    const struct asked_key *asked;
    size_t asked_count;
    mmb_error err;

    /* From the listing. */
    struct expectation expected[MOST_ASKED];
    uint64_t entries[2]; /* Keys or ranges, by is_ipv6. */
    uint128 members[2];
    mmb_range bounds;
    bool is_wide; /* Some member is beyond an mmb_range. */
};

#define ASK(subject, call, ...)                                                                    \
    succeeded(call(__VA_ARGS__, &(subject)->err), &(subject)->err, (subject)->health)

static mmb_key key_from(const struct asked_key *key)
{
    return (mmb_key){key->text, key->size};
}

static bool same_range(const mmb_wide_range *a, const mmb_wide_range *b)
{
    return a->is_ipv6 == b->is_ipv6 && a->first.high == b->first.high &&
           a->first.low == b->first.low && a->last.high == b->last.high &&
           a->last.low == b->last.low;
}

static bool is_confirmed(const struct subject *subject)
{
    const uint64_t listed = subject->entries[0] + subject->entries[1];
    return listed < MOST_CONFIRMED || listed % 61 == 0;
}

static void confirm(const struct subject *subject, mmb_key key, bool expected)
{
    bool found;
    REQUIRE(mmb_has(subject->set, key, &found, NULL) == MMB_OK && found == expected);
}

static void confirm_point(const struct subject *subject, struct point point, bool expected)
{
    const struct asked_key key = key_at(subject->rule, point);
    confirm(subject, key_from(&key), expected);
}

/* `before` is the end of the last range, if there is one. */
static void take_range(struct subject *subject, const mmb_wide_range *range, struct point *before)
{
    const bool family = range->is_ipv6;
    const struct point first = point_of(subject->rule, range->first, family);
    const struct point last = point_of(subject->rule, range->last, family);
    REQUIRE(first.number <= last.number && (family || subject->entries[true] == 0));
    REQUIRE(subject->rule != MMB_KEYS_IP || family || last.number <= UINT32_MAX);
    if (subject->entries[family] > 0)
        REQUIRE(first.number > before->number && first.number - before->number > 1);

    if (is_confirmed(subject)) {
        confirm_point(subject, first, true);
        confirm_point(subject, last, true);
    }
    if (is_confirmed(subject) && subject->entries[family] > 0) {
        confirm_point(subject, (struct point){family, before->number + 1}, false);
        confirm_point(subject, (struct point){family, first.number - 1}, false);
    }
    for (size_t i = 0; i < subject->asked_count; i++) {
        const struct point point = subject->asked[i].point;
        if (point.is_ipv6 == family && first.number <= point.number && point.number <= last.number)
            subject->expected[i] = (struct expectation){.found = true, .range = *range};
    }

    if (subject->entries[family]++ == 0)
        subject->bounds.low = (int64_t)range->first.low;
    subject->bounds.high = (int64_t)range->last.low;
    subject->members[family] += last.number - first.number + 1;
    subject->is_wide |= family || (subject->rule == MMB_KEYS_UINT && last.number > INT64_MAX);
    *before = last;
}

static bool is_at_or_beneath(mmb_key key, mmb_key name)
{
    const char *text = key.data;
    return key.size >= name.size &&
           memcmp(text + key.size - name.size, name.data, name.size) == 0 &&
           (key.size == name.size || text[key.size - name.size - 1] == '.');
}

/* A name is listed before those beneath it, so the last that covers a key is the nearest. */
static void take_key(struct subject *subject, const mmb_listed_key *listed)
{
    const bool is_domain = subject->rule == MMB_KEYS_DOMAIN;
    REQUIRE(is_domain || !listed->is_exception);
    if (is_confirmed(subject))
        confirm(subject, listed->key, !listed->is_exception);
    for (size_t i = 0; i < subject->asked_count; i++) {
        if ((is_domain ? is_at_or_beneath : same_bytes)(key_from(&subject->asked[i]), listed->key))
            subject->expected[i] = (struct expectation){.found = !listed->is_exception,
                                                        .match_size = listed->key.size};
    }
    subject->entries[0]++;
    subject->members[0]++;
}

static void read_listing(struct subject *subject, mmb_listing *listing)
{
    struct point before = {0};
    for (size_t count = 1; count > 0;) {
        if (has_numbers(subject->rule)) {
            mmb_wide_range ranges[PAGE];
            ASK(subject, mmb_listing_next_ranges, listing, ranges, PAGE, &count);
            for (size_t i = 0; i < count; i++)
                take_range(subject, &ranges[i], &before);
        } else {
            mmb_listed_key keys[PAGE];
            ASK(subject, mmb_listing_next_keys, listing, keys, PAGE, &count);
            for (size_t i = 0; i < count; i++)
                take_key(subject, &keys[i]);
        }
    }
}

/* What a program would do next with the members: print keys, and cut ranges into blocks. */
bool skim_listing(mmb_listing *listing, mmb_key_rule rule, size_t pages)
{
    mmb_wide_range ranges[PAGE];
    mmb_listed_key keys[PAGE];
    mmb_cidr_block blocks[MMB_MAX_CIDR_BLOCKS];
    mmb_error err;
    for (size_t count; pages > 0; pages--) {
        const mmb_status status = has_numbers(rule)
                                      ? mmb_listing_next_ranges(listing, ranges, PAGE, &count, &err)
                                      : mmb_listing_next_keys(listing, keys, PAGE, &count, &err);
        if (!succeeded(status, &err, MAYBE_DAMAGED) || count == 0)
            return false;
        REQUIRE(count <= PAGE);
        for (size_t i = 0; i < count && !has_numbers(rule); i++)
            free(exact_copy(keys[i].key.data, keys[i].key.size));
        if (rule == MMB_KEYS_IP)
            REQUIRE(mmb_cidr_blocks(&ranges[count - 1], blocks) <= MMB_MAX_CIDR_BLOCKS);
    }
    return true;
}

static void compare_match(const struct subject *subject, size_t i, mmb_key key,
                          const mmb_match *match)
{
    const struct expectation *expected = &subject->expected[i];
    if (has_numbers(subject->rule)) {
        REQUIRE(same_range(&match->range, &expected->range));
    } else {
        const char *start = (const char *)key.data + key.size - expected->match_size;
        REQUIRE(match->key.size == expected->match_size);
        REQUIRE(match->key.data == start || key.size == 0);
    }
}

static void ask_keys(struct subject *subject)
{
    const size_t count = subject->asked_count;
    mmb_key keys[MOST_ASKED];
    mmb_answer answers[MOST_ASKED];
    mmb_answer with_matches[MOST_ASKED];
    mmb_match matches[MOST_ASKED];
    for (size_t i = 0; i < count; i++)
        keys[i] = (mmb_key){exact_copy(subject->asked[i].text, subject->asked[i].size),
                            subject->asked[i].size};
    ASK(subject, mmb_has_many, subject->set, keys, count, answers);
    ASK(subject, mmb_which_many, subject->set, keys, count, with_matches, matches);

    for (size_t i = 0; i < count; i++) {
        bool found;
        mmb_explanation explanation = MMB_EXPLANATION_INIT;
        ASK(subject, mmb_has, subject->set, keys[i], &found);
        const bool explained = mmb_explain(subject->set, keys[i], &explanation, NULL) == MMB_OK;
        if (subject->health == CONSISTENT) {
            REQUIRE(found == subject->expected[i].found);
            REQUIRE(answers[i] == found && with_matches[i] == found);
            REQUIRE(!explained || explanation.found == found);
            if (found)
                compare_match(subject, i, keys[i], &matches[i]);
        }
        free((void *)keys[i].data);
    }
}

static void ask_values(struct subject *subject)
{
    int64_t values[MOST_ASKED];
    size_t places[MOST_ASKED];
    size_t count = 0;
    for (size_t i = 0; i < subject->asked_count; i++) {
        const mmb_key key = key_from(&subject->asked[i]);
        if (mmb_parse_value(subject->rule, key, &values[count], NULL) == MMB_OK)
            places[count++] = i;
    }

    mmb_answer answers[MOST_ASKED];
    mmb_answer with_matches[MOST_ASKED];
    mmb_match matches[MOST_ASKED];
    uint8_t tallies[MOST_ASKED];
    ASK(subject, mmb_has_ints, subject->set, values, count, answers);
    ASK(subject, mmb_which_ints, subject->set, values, count, with_matches, matches);
    ASK(subject, mmb_tally_of, subject->set, values, count, tallies);
    for (size_t i = 0; i < count; i++) {
        bool found;
        ASK(subject, mmb_has_int, subject->set, values[i], &found);
        if (subject->health != CONSISTENT)
            continue;
        const struct expectation *expected = &subject->expected[places[i]];
        REQUIRE(found == expected->found && answers[i] == found && tallies[i] == found);
        REQUIRE(with_matches[i] == found);
        REQUIRE(!found || same_range(&matches[i].range, &expected->range));
    }
}

/* Whether a call succeeded, and has an answer that must be right. It may have found the members
 * beyond its types only if `may_overflow`. */
static bool answered(const struct subject *subject, mmb_status status, bool may_overflow)
{
    if (status != MMB_ERR_RANGE)
        return succeeded(status, &subject->err, subject->health) && subject->health == CONSISTENT;
    check_error(status, &subject->err);
    REQUIRE(may_overflow || subject->health != CONSISTENT);
    return false;
}

static void ask_totals(struct subject *subject)
{
    const uint128 total = subject->members[0] + subject->members[1];
    const bool carries = total < subject->members[0];
    mmb_info info = MMB_INFO_INIT;
    mmb_wide_count wide;
    uint64_t count;

    if (answered(subject, mmb_count_wide(subject->set, &wide, &subject->err), false))
        REQUIRE(((uint128)wide.words[1] << 64 | wide.words[0]) == total &&
                wide.words[2] == carries);
    if (answered(subject, mmb_count(subject->set, &count, &subject->err),
                 carries || total >= UINT64_MAX))
        REQUIRE(count == total && !carries);
    if (answered(subject, mmb_get_info(subject->set, &info, &subject->err), false) &&
        has_numbers(subject->rule)) {
        REQUIRE(info.ranges == subject->entries[0] + subject->entries[1]);
        REQUIRE(info.ipv6_ranges == subject->entries[1]);
        REQUIRE(subject->rule != MMB_KEYS_IP || info.ipv4_count == subject->members[0]);
    }
}

/* The calls that bitmaps have too. */
static void ask_narrow(struct subject *subject, mmb_range within)
{
    mmb_set *set = subject->set;
    mmb_error *err = &subject->err;
    const bool is_wide = subject->is_wide;
    const bool is_too_many = is_wide || subject->members[0] >= UINT64_MAX;
    mmb_range bounds;
    uint64_t total;
    if (answered(subject, mmb_bounds(set, &bounds, err), is_wide))
        REQUIRE(subject->entries[0] == 0
                    ? bounds.low > bounds.high
                    : bounds.low == subject->bounds.low && bounds.high == subject->bounds.high);
    if (answered(subject, mmb_count_range(set, (mmb_range)MMB_ALL_VALUES, &total, err),
                 is_too_many))
        REQUIRE(total == subject->members[0]);

    int64_t values[PAGE];
    mmb_range ranges[PAGE];
    mmb_range after_values = within;
    mmb_range after_ranges = within;
    size_t listed;
    size_t runs;
    uint64_t rest;
    const bool counted = answered(subject, mmb_count_range(set, within, &total, err), is_too_many);
    if (answered(subject, mmb_list(set, &after_values, values, PAGE, &listed, err), is_wide) &&
        counted)
        REQUIRE(mmb_count_range(set, after_values, &rest, NULL) == MMB_OK &&
                listed + rest == total);
    if (answered(subject, mmb_list_ranges(set, &after_ranges, ranges, PAGE, &runs, err), is_wide) &&
        counted) {
        REQUIRE(mmb_count_range(set, after_ranges, &rest, NULL) == MMB_OK);
        for (size_t i = 0; i < runs; i++)
            rest += (uint64_t)ranges[i].high - (uint64_t)ranges[i].low + 1;
        REQUIRE(rest == total);
    }
}

void ask_exact_set(mmb_set *set, enum health health, const struct exact_sample *sample)
{
    struct subject subject = {
        .set = set, .health = health, .rule = params_of(set).keys, .asked = sample->asked};
    subject.asked_count = subject.rule == sample->rule ? sample->asked_count : 0;

    mmb_listing *listing;
    if (ASK(&subject, mmb_listing_open, set, &listing)) {
        if (health == CONSISTENT)
            read_listing(&subject, listing);
        else
            skim_listing(listing, subject.rule, SIZE_MAX);
        mmb_listing_close(listing);
    }
    ask_keys(&subject);
    ask_totals(&subject);
    if (!has_numbers(subject.rule))
        return;

    ask_values(&subject);
    mmb_range within = MMB_ALL_VALUES;
    if (subject.asked_count > 0) {
        /* An IPv6 address leaves that end where it is. */
        const struct asked_key *last = &sample->asked[subject.asked_count - 1];
        (void)mmb_parse_value(subject.rule, key_from(sample->asked), &within.low, NULL);
        (void)mmb_parse_value(subject.rule, key_from(last), &within.high, NULL);
    }
    ask_narrow(&subject, within);
}
