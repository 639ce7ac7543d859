#include "commands/command.h"
#include "commands/info_foreign.h"
#include "output/format.h"
#include "output/report.h"
#include "output/style.h"
#include "output/terminal.h"
#include "ring/inspect.h"
#include "ring/rings.h"
#include "sets/any_set.h"
#include "sets/open.h"

#include <inttypes.h>
#include <mmbits/inspect.h>

#define SEED_FORMAT "0x%016" PRIx64
#define SEEDS_PER_LINE 3
#define BAR_WIDTH 20

static struct settings {
    bool json;
    mmb_key_rule keys;
    enum color_choice color;
} settings;

struct facts {
    mmb_params params;
    mmb_info info;

    bool surveyed;    /* The rest comes from the payload, and is unknown if that is damaged. */
    mmb_range bounds; /* Of an exact kind. */
    uint64_t saturated;
};

static bool has_counters(mmb_kind kind)
{
    return kind == MMB_COUNTING || kind == MMB_TALLY;
}

static void print_fill(uint64_t part, uint64_t whole, enum style color, const char *of_what)
{
    const bool utf8 = terminal_is_utf8();
    const double share = (double)part / (double)whole;
    const double length = share * BAR_WIDTH + 0.5;
    int drawn = 0;

    PRINT_FIELD("fill:", "[%s", style(color));
    for (; drawn < BAR_WIDTH && drawn + 1 <= length; drawn++)
        output_format("%s", utf8 ? "█" : "#");
    output_format("%s%s", style(STYLE_PLAIN), style(STYLE_FAINT));
    for (; drawn < BAR_WIDTH; drawn++)
        output_format("%s", utf8 ? "·" : ".");
    output_format("%s] ", style(STYLE_PLAIN));
    if (part && share < 0.001)
        output_format("under 0.1%% of %s\n", of_what);
    else
        output_format("%.1f%% of %s\n", 100 * share, of_what);
}

static void print_identity(const struct facts *facts)
{
    static const char *const kinds[] = {
        [MMB_BLOOM] = "a Bloom filter: it answers maybe or no",
        [MMB_COUNTING] = "a Bloom filter that allows remove",
        [MMB_BITMAP] = "an exact set",
        [MMB_TALLY] = "exact counts: once, twice or more",
    };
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

    PRINT_FIELD("kind:", "%s (%s)\n", mmb_kind_name(params->kind), kinds[params->kind]);
    PRINT_FIELD("keys:", "%s%s\n", mmb_key_rule_name(params->keys),
                params->ignore_case ? ", ignoring case" : "");
    PRINT_FIELD("state:", "%s%s%s (%s)\n", style(states[state].color), mmb_state_name(state),
                style(STYLE_PLAIN), states[state].meaning);
}

static void print_exact(const struct facts *facts)
{
    const mmb_key_rule rule = facts->params.keys;
    const mmb_range span = span_of(&facts->params);

    PRINT_FIELD("count:", "%s\n", format_count(facts->info.count).text);
    if (facts->surveyed && facts->bounds.low <= facts->bounds.high) {
        PRINT_FIELD("smallest:", "%s\n", format_readable(rule, facts->bounds.low).text);
        PRINT_FIELD("largest:", "%s\n", format_readable(rule, facts->bounds.high).text);
    }
    PRINT_FIELD("span:", "%s to %s\n", format_readable(rule, span.low).text,
                format_readable(rule, span.high).text);
    print_fill(facts->info.count, facts->info.bits, STYLE_GOOD, "the span");
}

static uint64_t room_below(uint64_t limit, uint64_t count)
{
    return limit > count ? limit - count : 0;
}

static void print_load(const struct facts *facts)
{
    const mmb_info *info = &facts->info;
    const uint64_t capacity = facts->params.capacity;
    const uint64_t room = room_below(info->count_limit, info->count_by_fill);
    const enum style color = !room                                   ? STYLE_BAD
                             : info->current_fpr > facts->params.fpr ? STYLE_WARNING
                                                                     : STYLE_GOOD;

    print_estimate(info->count, info->bits_set == info->bits);
    PRINT_FIELD("capacity:", "%s\n", format_count(capacity).text);
    print_fill(info->count_by_fill, capacity, color, "capacity");
    PRINT_FIELD("error rate:", "%s%.2g%s now, against a target of %g\n", style(color),
                info->current_fpr, style(STYLE_PLAIN), facts->params.fpr);
    PRINT_FIELD("room left:", "about %s keys to capacity, %s until full\n",
                format_count(room_below(capacity, info->count_by_fill)).text,
                format_count(room).text);
    if (room < info->count_by_fill / 2)
        PRINT_FIELD("", "for more, build it with a larger --capacity\n");
}

static void print_hashing(const struct facts *facts)
{
    const mmb_info *info = &facts->info;

    PRINT_FIELD("positions:", "%s %s, %.1f%% set\n", format_count(info->bits).text,
                positions_noun(facts->params.kind),
                100 * (double)info->bits_set / (double)info->bits);
    PRINT_FIELD("hash count:", "%" PRIu32 "\n", info->hash_count);
    for (uint64_t i = 0; i < info->seed_count; i++) {
        bool ends_line = (i + 1) % SEEDS_PER_LINE == 0 || i + 1 == info->seed_count;
        if (i % SEEDS_PER_LINE == 0)
            print_label(i ? "" : "seeds:");
        output_format(SEED_FORMAT "%s", info->seeds[i], ends_line ? "\n" : " ");
    }
}

static bool print_plain(const struct facts *facts)
{
    const mmb_info *info = &facts->info;

    print_identity(facts);
    if (is_exact(facts->params.kind)) {
        print_exact(facts);
    } else {
        print_load(facts);
        print_hashing(facts);
    }
    if (facts->surveyed && has_counters(facts->params.kind))
        PRINT_FIELD("saturated:", "%s%s\n", format_count(facts->saturated).text,
                    facts->saturated ? " (counters at their limit; remove leaves them alone)" : "");
    PRINT_FIELD("size:", "%s (%s on disk)\n", format_size((double)info->file_size).text,
                format_size((double)info->disk_size).text);
    PRINT_FIELD("format version:", "%" PRIu32 "\n", info->format_version);
    return output_flush();
}

/* These return NULL when memory runs out; jansson passes a NULL argument on as its own failure. */

static json_t *describe_bound(mmb_range bounds, int64_t bound)
{
    return bounds.low <= bounds.high ? json_integer(bound) : json_null();
}

static json_t *describe_exact(const mmb_params *params, mmb_range bounds)
{
    mmb_range span = span_of(params);
    /* clang-format off */
    return json_pack("{s:{s:I, s:I}, s:o, s:o}",
                     "span", "low", (json_int_t)span.low, "high", (json_int_t)span.high,
                     "smallest", describe_bound(bounds, bounds.low),
                     "largest", describe_bound(bounds, bounds.high));
    /* clang-format on */
}

/* Seeds are strings because many JSON readers round integers above 2^53. */
static json_t *describe_seeds(const mmb_info *info)
{
    json_t *seeds = json_array();
    for (uint64_t i = 0; i < info->seed_count; i++)
        seeds = with_item(seeds, json_sprintf(SEED_FORMAT, info->seeds[i]));
    return seeds;
}

static json_t *describe_filter(const mmb_params *params, const mmb_info *info)
{
    /* clang-format off */
    return json_pack("{s:I, s:I, s:I, s:o, s:f, s:f}",
                     "capacity", (json_int_t)params->capacity,
                     "count_limit", (json_int_t)info->count_limit,
                     "hash_count", (json_int_t)info->hash_count,
                     "seeds", describe_seeds(info),
                     "target_fpr", params->fpr,
                     "current_fpr", info->current_fpr);
    /* clang-format on */
}

static json_t *describe_set(const mmb_params *params, const mmb_info *info)
{
    /* clang-format off */
    return json_pack("{s:s, s:s, s:b, s:I, s:s, s:I, s:I, s:o, s:I, s:I}",
                     "kind", mmb_kind_name(params->kind),
                     "keys", mmb_key_rule_name(params->keys),
                     "ignore_case", params->ignore_case != 0,
                     "format_version", (json_int_t)info->format_version,
                     "state", mmb_state_name(info->state),
                     "bits", (json_int_t)info->bits,
                     "bits_set", (json_int_t)info->bits_set,
                     "count", describe_count(info->count),
                     "file_size", (json_int_t)info->file_size,
                     "disk_size", (json_int_t)info->disk_size);
    /* clang-format on */
}

static bool print_json(const struct facts *facts)
{
    const mmb_params *params = &facts->params;
    json_t *object = describe_set(params, &facts->info);
    json_t *details = is_exact(params->kind) ? describe_exact(params, facts->bounds)
                                             : describe_filter(params, &facts->info);

    if (has_counters(params->kind))
        details =
            with_members(details, json_pack("{s:I}", "saturated", (json_int_t)facts->saturated));
    return report_json(with_members(object, details));
}

static bool survey(mmb_set *set, struct facts *facts, mmb_error *error)
{
    if (is_exact(facts->params.kind) && mmb_bounds(set, &facts->bounds, error) != MMB_OK)
        return false;
    return mmb_count_saturated(set, &facts->saturated, error) == MMB_OK;
}

static bool print_info(mmb_set *set)
{
    struct facts facts = {.params = params_of(set), .info = MMB_INFO_INIT};
    mmb_error error;

    if (mmb_get_info(set, &facts.info, &error) != MMB_OK)
        return complain_of(&error);
    facts.surveyed = survey(set, &facts, &error);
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

    struct any_set set;
    if (!any_set_open(&set, operands.items[0], settings.keys, 0))
        return EXIT_TROUBLE;
    bool printed =
        set.own ? print_info(set.own) : print_foreign_info(&set, operands.items[0], settings.json);
    return any_set_close(&set) && printed ? EXIT_SUCCESS : EXIT_TROUBLE;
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
