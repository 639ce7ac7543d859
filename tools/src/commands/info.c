#include "commands/command.h"
#include "options/params.h"
#include "output/format.h"
#include "output/report.h"
#include "output/style.h"
#include "ring/inspect.h"
#include "ring/rings.h"
#include "sets/open.h"
#include "sets/stages.h"

#include <inttypes.h>
#include <mmbits/inspect.h>
#include <stdio.h>
#include <string.h>

#define SEED_FORMAT "0x%016" PRIx64
#define SEEDS_PER_LINE 3
#define LONGEST_FIELD_NAME 64

static struct settings {
    bool json;
    mmb_key_rule keys;
    enum color_choice color;
} settings;

struct facts {
    mmb_set *set;
    const mmb_traits *kind;
    mmb_params params;
    mmb_info info;
    mmb_wide_count count; /* With no digits if it is not known. */
    struct stages stages;

    bool surveyed;    /* The rest comes from the payload, and is unknown if that is damaged. */
    mmb_range bounds; /* Empty unless the members are values that an int64_t holds. */
    uint64_t saturated;
};

static bool has(const struct facts *facts, mmb_trait trait)
{
    return facts->kind->flags & trait;
}

static void print_fill(uint64_t part, uint64_t whole, enum style color, const char *of_what)
{
    const double share = (double)part / (double)whole;

    print_label("fill:");
    print_bar(share, color);
    output_format(" ");
    if (part && share < 0.001)
        output_format("under 0.1%% of %s\n", of_what);
    else
        output_format("%.1f%% of %s\n", 100 * share, of_what);
}

static void print_identity(const struct facts *facts)
{
    static const struct {
        enum style color;
        const char *meaning;
    } states[] = {
        [MMB_SEALED] = {STYLE_GOOD, "no writer has it open"},
        [MMB_LIVE] = {STYLE_WARNING, "a writer has it open"},
        [MMB_ABANDONED] = {STYLE_BAD, "its writer died; 'mmbits repair' seals it"},
    };
    const mmb_params *params = &facts->params;
    const mmb_state state = facts->info.state;
    const uint64_t window = params->window_milliseconds;

    PRINT_FIELD("kind:", "%s (%s)\n", facts->kind->name, facts->kind->summary);
    PRINT_FIELD("keys:", "%s%s%s\n", mmb_key_rule_name(params->keys),
                params->ignore_case ? ", ignoring case" : "",
                funnel_is_unknown(params, settings.keys)
                    ? " (not recorded; --keys int for a filter of longs)"
                    : "");
    if (window)
        PRINT_FIELD("window:", "%s (a key is gone by %s)\n", format_duration(window).text,
                    format_duration(window + window / 4).text);
    if (has(facts, MMB_TRAIT_NATIVE))
        PRINT_FIELD("state:", "%s%s%s (%s)\n", style(states[state].color), mmb_state_name(state),
                    style(STYLE_PLAIN), states[state].meaning);
}

/* Those are fewer than 2^128, so the low bits of the count are enough. */
static __uint128_t count_ipv6(const struct facts *facts)
{
    const uint64_t *words = facts->count.words;
    return number_of((mmb_wide_value){words[1], words[0]}) - facts->info.ipv4_count;
}

static void print_family(const char *label, __uint128_t addresses, uint64_t ranges)
{
    PRINT_FIELD(label, "%s address%s in %s range%s\n", format_count(addresses).text,
                addresses == 1 ? "" : "es", format_count(ranges).text, ranges == 1 ? "" : "s");
}

static void print_members(const struct facts *facts)
{
    const mmb_info *info = &facts->info;
    const mmb_key_rule rule = facts->params.keys;

    if (*facts->count.digits)
        PRINT_FIELD("count:", "%s%s%s\n", has(facts, MMB_TRAIT_EXACT) ? "" : "about ",
                    group_digits(facts->count.digits).text,
                    rule == MMB_KEYS_DOMAIN ? " (names and exceptions)" : "");
    else
        PRINT_FIELD("count:", "unknown (%s)\n",
                    info->bits_set == info->bits
                        ? "every position is set"
                        : "an intersection keeps bits of keys that are not in it");
    if (stores_ranges(&facts->params) && rule == MMB_KEYS_IP) {
        print_family("IPv4:", info->ipv4_count, info->ranges - info->ipv6_ranges);
        print_family("IPv6:", count_ipv6(facts), info->ipv6_ranges);
    } else if (stores_ranges(&facts->params)) {
        PRINT_FIELD("ranges:", "%s\n", format_count(info->ranges).text);
    }
    if (facts->surveyed && facts->bounds.low <= facts->bounds.high) {
        PRINT_FIELD("smallest:", "%s\n", format_readable(rule, facts->bounds.low).text);
        PRINT_FIELD("largest:", "%s\n", format_readable(rule, facts->bounds.high).text);
    }
    if (has(facts, MMB_TRAIT_HAS_SPAN)) {
        const mmb_range span = span_of(&facts->params);
        PRINT_FIELD("span:", "%s to %s\n", format_readable(rule, span.low).text,
                    format_readable(rule, span.high).text);
        print_fill(info->count, info->bits, STYLE_GOOD, "the span");
    }
}

static uint64_t room_below(uint64_t limit, uint64_t count)
{
    return limit > count ? limit - count : 0;
}

static void print_load(const struct facts *facts)
{
    const mmb_info *info = &facts->info;
    const uint64_t capacity = facts->params.capacity;
    const double target = facts->params.fpr;
    const bool can_fill = has(facts, MMB_TRAIT_HAS_CAPACITY);
    const uint64_t room = room_below(info->count_limit, info->count_by_fill);
    const enum style color = can_fill && !room                          ? STYLE_BAD
                             : target > 0 && info->current_fpr > target ? STYLE_WARNING
                                                                        : STYLE_GOOD;

    if (capacity && !has(facts, MMB_TRAIT_GROWS))
        PRINT_FIELD("capacity:", "%s\n", format_count(capacity).text);
    if (can_fill)
        print_fill(info->count_by_fill, capacity, color, "capacity");
    PRINT_FIELD("error rate:", "%s%.2g%s%s", style(color), info->current_fpr, style(STYLE_PLAIN),
                info->bits ? " now" : "");
    if (target > 0)
        output_format(", against a target of %g", target);
    output_format("\n");
    if (can_fill)
        PRINT_FIELD("room left:", "about %s keys to capacity, %s until full\n",
                    format_count(room_below(capacity, info->count_by_fill)).text,
                    format_count(room).text);
    if (can_fill && room < info->count_by_fill / 2)
        PRINT_FIELD("", "for more, build it with a larger --capacity\n");
    if (has(facts, MMB_TRAIT_GROWS))
        print_stages(&facts->stages);
    else if (info->bits)
        PRINT_FIELD("positions:", "%s %s, %.1f%% set\n", format_count(info->bits).text,
                    positions_noun(facts->params.kind),
                    100 * (double)info->bits_set / (double)info->bits);
}

static bool print_plain(const struct facts *facts)
{
    const mmb_info *info = &facts->info;
    const char *name;
    uint64_t value;

    print_identity(facts);
    print_members(facts);
    if (!has(facts, MMB_TRAIT_EXACT))
        print_load(facts);
    for (size_t i = 0; (name = mmb_get_field(facts->set, i, &value)); i++) {
        char label[LONGEST_FIELD_NAME];
        snprintf(label, sizeof label, "%s:", name);
        if (value)
            PRINT_FIELD(label, "%s\n", format_count(value).text);
    }
    for (uint64_t i = 0; i < info->seed_count; i++) {
        bool ends_line = (i + 1) % SEEDS_PER_LINE == 0 || i + 1 == info->seed_count;
        if (i % SEEDS_PER_LINE == 0)
            print_label(i ? "" : "seeds:");
        output_format(SEED_FORMAT "%s", info->seeds[i], ends_line ? "\n" : " ");
    }
    if (facts->surveyed && has(facts, MMB_TRAIT_COUNTS))
        PRINT_FIELD("saturated:", "%s%s\n", format_count(facts->saturated).text,
                    facts->saturated ? " (counters at their limit; remove leaves them alone)" : "");
    PRINT_FIELD("size:", "%s (%s on disk)\n", format_size((double)info->file_size).text,
                format_size((double)info->disk_size).text);
    if (has(facts, MMB_TRAIT_NATIVE))
        PRINT_FIELD("format version:", "%" PRIu32 "\n", info->format_version);
    return output_flush();
}

/* These return NULL when memory runs out; jansson passes a NULL argument on as its own failure. */

static json_t *integer_if(bool known, uint64_t value)
{
    return known ? json_integer((json_int_t)value) : json_null();
}

static json_t *with_integer(json_t *object, const char *name, uint64_t value)
{
    return with_members(object, json_pack("{s:I}", name, (json_int_t)value));
}

/* Seeds are strings because many JSON readers round integers above 2^53. */
static json_t *describe_filter(const mmb_params *params, const mmb_info *info)
{
    json_t *seeds = json_array();
    for (uint64_t i = 0; i < info->seed_count; i++)
        seeds = with_item(seeds, json_sprintf(SEED_FORMAT, info->seeds[i]));
    /* clang-format off */
    return json_pack("{s:o, s:o, s:o, s:f}",
                     "capacity", integer_if(params->fpr > 0 && params->capacity, params->capacity),
                     "seeds", seeds,
                     "target_fpr", params->fpr > 0 ? json_real(params->fpr) : json_null(),
                     "current_fpr", info->current_fpr);
    /* clang-format on */
}

static json_t *describe_ranges(const struct facts *facts)
{
    const mmb_info *info = &facts->info;
    json_t *object = json_pack("{s:I}", "ranges", (json_int_t)info->ranges);

    if (facts->params.keys != MMB_KEYS_IP)
        return object;
    /* clang-format off */
    return with_members(object, json_pack("{s:I, s:I, s:o, s:I}",
        "ipv4_count", (json_int_t)info->ipv4_count,
        "ipv4_ranges", (json_int_t)(info->ranges - info->ipv6_ranges),
        "ipv6_count", json_of_digits(format_digits(count_ipv6(facts)).text),
        "ipv6_ranges", (json_int_t)info->ipv6_ranges));
    /* clang-format on */
}

/* In another tool's filter the members keep their meanings, and are null where it records none. */
static bool print_json(const struct facts *facts)
{
    const mmb_params *params = &facts->params;
    const mmb_info *info = &facts->info;
    const bool native = has(facts, MMB_TRAIT_NATIVE);
    const bool any = facts->bounds.low <= facts->bounds.high;
    const mmb_range span = span_of(params);
    const char *name;
    uint64_t value;

    /* clang-format off */
    json_t *object = json_pack("{s:s, s:s*, s:s?, s:b, s:o, s:s?, s:I, s:I, s:o, s:I, s:I}",
        "kind", native ? facts->kind->name : mmb_kind_name(facts->kind->native_kind),
        "format", native ? NULL : facts->kind->name,
        "keys", funnel_is_unknown(params, settings.keys) ? NULL : mmb_key_rule_name(params->keys),
        "ignore_case", params->ignore_case != 0,
        "format_version", integer_if(native, info->format_version),
        "state", native ? mmb_state_name(info->state) : NULL,
        "bits", (json_int_t)info->bits,
        "bits_set", (json_int_t)info->bits_set,
        "count", *facts->count.digits ? json_of_digits(facts->count.digits) : json_null(),
        "file_size", (json_int_t)info->file_size,
        "disk_size", (json_int_t)info->disk_size);
    if (has(facts, MMB_TRAIT_HAS_SPAN))
        object = with_members(object, json_pack("{s:{s:I, s:I}}",
            "span", "low", (json_int_t)span.low, "high", (json_int_t)span.high));
    if (has(facts, MMB_TRAIT_LISTS) && takes_integers(params->keys))
        object = with_members(object, json_pack("{s:o, s:o}",
            "smallest", integer_if(any, (uint64_t)facts->bounds.low),
            "largest", integer_if(any, (uint64_t)facts->bounds.high)));
    /* clang-format on */
    if (stores_ranges(params))
        object = with_members(object, describe_ranges(facts));
    if (!has(facts, MMB_TRAIT_EXACT))
        object = with_members(object, describe_filter(params, info));
    if (has(facts, MMB_TRAIT_HAS_CAPACITY))
        object = with_integer(object, "count_limit", info->count_limit);
    if (has(facts, MMB_TRAIT_FORGETS))
        object = with_members(object, json_pack("{s:f}", "window_seconds",
                                                (double)params->window_milliseconds / 1000));
    if (has(facts, MMB_TRAIT_GROWS))
        object =
            with_members(object, json_pack("{s:o}", "stages", describe_stages(&facts->stages)));
    for (size_t i = 0; (name = mmb_get_field(facts->set, i, &value)); i++) {
        char member[LONGEST_FIELD_NAME];
        snprintf(member, sizeof member, "%s", name);
        for (char *blank = member; (blank = strchr(blank, ' '));)
            *blank = '_';
        object = with_integer(object, member, value);
    }
    if (has(facts, MMB_TRAIT_COUNTS))
        object = with_integer(object, "saturated", facts->saturated);
    return report_json(object);
}

static bool find_bounds(struct facts *facts, mmb_error *error)
{
    mmb_range bounds;

    if (!has(facts, MMB_TRAIT_LISTS) || !takes_integers(facts->params.keys))
        return true;
    const mmb_status status = mmb_bounds(facts->set, &bounds, error);
    if (status == MMB_OK)
        facts->bounds = bounds;
    return status == MMB_OK || status == MMB_ERR_RANGE;
}

static bool print_info(mmb_set *set)
{
    struct facts facts = {set, .params = params_of(set), .info = MMB_INFO_INIT, .bounds = {1, 0}};
    mmb_error error;

    facts.kind = mmb_kind_traits(facts.params.kind);
    if (mmb_get_info(set, &facts.info, &error) != MMB_OK)
        return complain_of(&error);
    if (has(&facts, MMB_TRAIT_GROWS) && !read_stages(set, &facts.stages))
        return false;
    if (facts.info.count != MMB_NO_COUNT) {
        facts.count.words[0] = facts.info.count;
        snprintf(facts.count.digits, sizeof facts.count.digits, "%" PRIu64, facts.info.count);
    } else if (has(&facts, MMB_TRAIT_EXACT) &&
               mmb_count_wide(set, &facts.count, &error) != MMB_OK) {
        return complain_of(&error);
    }
    facts.surveyed =
        find_bounds(&facts, &error) && mmb_count_saturated(set, &facts.saturated, &error) == MMB_OK;
    if (facts.surveyed)
        return settings.json ? print_json(&facts) : print_plain(&facts);

    /* A person with a damaged file still wants to know what it was. */
    if (!settings.json)
        print_plain(&facts);
    return complain_of(&error);
}

static int run(struct words operands)
{
    style_start(settings.color);
    if (is_ring_file(operands.items[0]))
        return print_ring_info(operands.items[0], settings.json) ? EXIT_SUCCESS : EXIT_TROUBLE;

    mmb_set *set = open_any_set(operands.items[0], settings.keys, 0);
    const bool printed = set && print_info(set);
    return close_set(set) && printed ? EXIT_SUCCESS : EXIT_TROUBLE;
}

static const struct option_group own_options = {
    "Options",
    (const struct option_spec[]){
        {"json", 0, NULL, "print one JSON object", read_flag, offsetof(struct settings, json)},
        KEYS_OPTION(offsetof(struct settings, keys)),
        {0},
    },
};

const struct command info_command = {
    .name = "info",
    .synopsis = "FILE [--json] [--keys RULE]",
    .summary = "describe a set or ring: its kind, size and health",
    .description = "Print what FILE is, how many keys it holds and how full it is.\n"
                   "A counting filter, a tally and a DCSO or Guava filter are read whole.\n"
                   "'mmbits verify' looks for damage.\n",
    .min_operands = 1,
    .max_operands = 1,
    .options = (const struct option_use[]){{&own_options, 0},
                                           {&color_options, offsetof(struct settings, color)},
                                           {0}},
    .settings = &settings,
    .run = run,
};
