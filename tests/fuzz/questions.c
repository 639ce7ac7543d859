#include "questions.h"

enum {
    PAGE = 16,
    /* Listing is slow beside the rest, so a long list is followed only this far. */
    MOST_LISTED = 256,
};

struct subject {
    mmb_set *set;
    enum health health;
    mmb_params params;
    mmb_error err;
};

bool succeeded(mmb_status status, const mmb_error *err, enum health health)
{
    if (status == MMB_OK)
        return true;
    check_error(status, err);
    if (status != MMB_ERR_DAMAGED || health != MAYBE_DAMAGED)
        broken(__FILE__, __LINE__, err->message);
    return false;
}

mmb_params params_of(const mmb_set *set)
{
    mmb_params params = MMB_PARAMS_INIT;
    mmb_get_params(set, &params);
    return params;
}

#define ASK(subject, call, ...)                                                                    \
    succeeded(call((subject)->set, __VA_ARGS__, &(subject)->err), &(subject)->err,                 \
              (subject)->health)

/* The stages are in order, lie apart, and add up to `info`. */
static void ask_stages(struct subject *subject, const mmb_info *info)
{
    mmb_stage stages[MMB_MAX_STAGES] = {MMB_STAGE_INIT};
    size_t count;
    REQUIRE(ASK(subject, mmb_get_stages, stages, &count) && count <= MMB_MAX_STAGES);

    uint64_t bits = 0;
    uint64_t bits_set = 0;
    for (const mmb_stage *stage = stages; stage < stages + count; stage++) {
        REQUIRE(stage->bits > 0 && stage->bits_set <= stage->bits);
        REQUIRE(stage->current_fpr >= 0 && stage->current_fpr <= 1);
        REQUIRE(stage->expiry_milliseconds > stage->start_milliseconds);
        REQUIRE(!stage->expired || subject->params.kind == MMB_WINDOW);
        for (const mmb_stage *older = stages; older < stage; older++) {
            REQUIRE(older->serial < stage->serial);
            REQUIRE(older->first_position + older->bits <= stage->first_position ||
                    stage->first_position + stage->bits <= older->first_position);
        }
        bits += stage->expired ? 0 : stage->bits;
        bits_set += stage->expired ? 0 : stage->bits_set;
    }
    REQUIRE(bits == info->bits && bits_set == info->bits_set);
}

static void ask_totals(struct subject *subject)
{
    mmb_info info = MMB_INFO_INIT;
    uint64_t count = MMB_NO_COUNT;
    if (!ASK(subject, mmb_get_info, &info))
        return;
    if (info.count == MMB_NO_COUNT)
        REQUIRE(!is_exact(&subject->params) &&
                mmb_count(subject->set, &count, NULL) == MMB_ERR_ARGUMENT);
    else if (ASK(subject, mmb_count, &count))
        REQUIRE(count == info.count);
    else /* Only counting looks at the chunks that no stage has. */
        REQUIRE(has_stages(&subject->params));
    REQUIRE(info.seed_count <= MMB_MAX_SEEDS && mmb_state_name(info.state));
    REQUIRE(info.current_fpr >= 0 && info.current_fpr <= 1);

    if (has_stages(&subject->params)) {
        ask_stages(subject, &info);
        return;
    }

    uint64_t cells;
    if (!has_cells(&subject->params))
        REQUIRE(mmb_count_bits_set(subject->set, 0, UINT64_MAX, &cells, NULL) == MMB_ERR_ARGUMENT);
    else if (ASK(subject, mmb_count_bits_set, 0, UINT64_MAX, &cells) &&
             subject->health == CONSISTENT)
        REQUIRE(cells == info.bits_set && (!is_exact(&subject->params) || cells == count));

    /* This call visits every chunk that the header claims. */
    uint64_t saturated;
    if (info.bits >> 30 == 0 && ASK(subject, mmb_count_saturated, &saturated))
        REQUIRE(subject->health != CONSISTENT || saturated <= info.bits_set);
}

static void ask_key(struct subject *subject, mmb_key key)
{
    bool found;
    mmb_answer answers[2];
    const mmb_key twice[] = {key, key};
    const mmb_status status = mmb_has(subject->set, key, &found, &subject->err);
    if (status == MMB_ERR_KEY) {
        check_error(status, &subject->err);
        REQUIRE(mmb_has_many(subject->set, twice, 2, answers, NULL) == MMB_ERR_KEY);
        REQUIRE(answers[0] == MMB_INVALID && answers[1] == MMB_INVALID);
    } else if (succeeded(status, &subject->err, subject->health)) {
        REQUIRE(ASK(subject, mmb_has_many, twice, 2, answers));
        REQUIRE(answers[0] == found && answers[1] == found);
    }
}

static void confirm_members(struct subject *subject, const int64_t *values, size_t count)
{
    mmb_answer answers[PAGE];
    uint8_t tallies[PAGE];
    REQUIRE(ASK(subject, mmb_has_ints, values, count, answers));
    REQUIRE(ASK(subject, mmb_tally_of, values, count, tallies));
    for (size_t i = 0; i < count; i++)
        REQUIRE(answers[i] == MMB_YES && tallies[i] >= 1 && tallies[i] <= MMB_TALLY_MORE);
}

/* The range has been counted, so its chunks have passed their checks and no call can fail. */
static void list_members(struct subject *subject, mmb_range range, uint64_t expected)
{
    mmb_range remaining = range;
    uint64_t listed = 0;
    int64_t last = 0;
    for (size_t count = 1; count > 0 && listed < MOST_LISTED;) {
        int64_t values[PAGE];
        REQUIRE(ASK(subject, mmb_list, &remaining, values, PAGE, &count));
        confirm_members(subject, values, count);
        for (size_t i = 0; i < count; i++, listed++) {
            REQUIRE(values[i] >= range.low && values[i] <= range.high);
            REQUIRE(listed == 0 || values[i] > last);
            last = values[i];
        }
    }
    uint64_t rest;
    REQUIRE(ASK(subject, mmb_count_range, remaining, &rest) && listed + rest == expected);
}

static void list_runs(struct subject *subject, mmb_range remaining, uint64_t expected)
{
    mmb_range runs[PAGE];
    size_t count;
    uint64_t total;
    REQUIRE(ASK(subject, mmb_list_ranges, &remaining, runs, PAGE, &count));
    REQUIRE(ASK(subject, mmb_count_range, remaining, &total));
    for (size_t i = 0; i < count; i++) {
        REQUIRE(runs[i].low <= runs[i].high);
        REQUIRE(i == 0 || runs[i].low - runs[i - 1].high > 1);
        total += (uint64_t)(runs[i].high - runs[i].low) + 1;
    }
    REQUIRE(total == expected);
}

static void list_repeats(struct subject *subject, mmb_range remaining)
{
    int64_t values[PAGE];
    uint8_t tallies[PAGE];
    size_t count;
    REQUIRE(ASK(subject, mmb_list_by_tally, 2, 2, &remaining, values, PAGE, &count));
    REQUIRE(ASK(subject, mmb_tally_of, values, count, tallies));
    for (size_t i = 0; i < count; i++)
        REQUIRE(tallies[i] == 2);
}

static void ask_range(struct subject *subject, mmb_range range)
{
    uint64_t count;
    if (!ASK(subject, mmb_count_range, range, &count))
        return;
    list_members(subject, range, count);
    list_runs(subject, range, count);
    list_repeats(subject, range);
}

static void ask_bounds(struct subject *subject)
{
    mmb_range bounds;
    uint64_t all;
    uint64_t within;
    if (!ASK(subject, mmb_bounds, &bounds) ||
        !ASK(subject, mmb_count_range, (mmb_range)MMB_ALL_VALUES, &all))
        return;
    REQUIRE(ASK(subject, mmb_count_range, bounds, &within) && within == all);
    if (all > 0)
        confirm_members(subject, (const int64_t[]){bounds.low, bounds.high}, 2);
}

void ask_everything(mmb_set *set, enum health health, struct choices *choices)
{
    struct subject subject = {.set = set, .health = health, .params = params_of(set)};
    ask_key(&subject, choose_key(choices));
    ask_totals(&subject);
    if (!is_exact(&subject.params))
        return;

    const uint64_t low = (uint64_t)subject.params.base + choose_number(choices);
    ask_range(&subject, (mmb_range){(int64_t)low, (int64_t)(low + choose_number(choices))});
    ask_range(&subject, (mmb_range)MMB_ALL_VALUES);
    ask_bounds(&subject);
}
