#include "commands/command.h"
#include "list/members.h"
#include "options/numbers.h"
#include "output/format.h"
#include "sets/open.h"

/* As many as a bitmap can have. Their lines take over ten terabytes. */
#define MOST_VALUES MMB_MAX_SPAN

static struct settings {
    bool ranges;
    bool cidr;
    bool null;
    bool counts;
    uint64_t least; /* Zero if not given, as is the next. */
    uint64_t most;
} settings;

static bool asks_about_counts(void)
{
    return settings.counts || settings.least || settings.most;
}

static bool check_request(const mmb_params *params, const char *path)
{
    const mmb_traits *kind = mmb_kind_traits(params->kind);
    const char *rule = mmb_key_rule_name(params->keys);

    if (!(kind->flags & MMB_TRAIT_COUNTS) && asks_about_counts())
        return complain("%s: a %s does not count; --min, --max and --counts need a --tally", path,
                        kind->noun);
    if (settings.cidr && (settings.ranges || settings.counts))
        return complain("--cidr cannot be given with --ranges or --counts");
    if (settings.cidr && params->keys != MMB_KEYS_IP)
        return complain("%s: holds %s keys, and --cidr needs ip keys%s", path, rule,
                        takes_integers(params->keys) ? "; --ranges prints its runs" : "");
    if (settings.ranges && !takes_integers(params->keys))
        return complain("%s: holds %s keys, and --ranges needs int, uint or ip keys", path, rule);
    if (settings.null && takes_integers(params->keys))
        return complain("%s: holds %s keys, which have no newline in them; leave out -z", path,
                        rule);
    if (settings.most && settings.least > settings.most)
        return complain("--min may not be greater than --max");
    return true;
}

/* One IPv6 block would otherwise fill any disk. */
static bool check_few_enough(mmb_set *set, const char *path, mmb_key_rule rule)
{
    mmb_wide_count count;
    mmb_error error;

    if (mmb_count_wide(set, &count, &error) != MMB_OK)
        return complain_of(&error);
    if (!count.words[2] && !count.words[1] && count.words[0] <= MOST_VALUES)
        return true;
    return complain("%s: has %s %s, too many to list one by one; use %s--ranges", path,
                    group_digits(count.digits).text, values_noun(rule),
                    rule == MMB_KEYS_IP ? "--cidr or " : "");
}

static bool list(mmb_set *set, const char *path, struct page *page)
{
    const mmb_params params = params_of(set);
    const enum list_form form = settings.cidr     ? LIST_BLOCKS
                                : settings.ranges ? LIST_RANGES
                                                  : LIST_VALUES;

    if (!check_keeps_keys(set, path, "list") || !check_request(&params, path))
        return false;
    if (!takes_integers(params.keys))
        return list_keys(set, path, settings.null ? '\0' : '\n', page);
    if (asks_about_counts())
        return list_by_tally(set, form, settings.least ? (unsigned)settings.least : 1,
                             settings.most ? (unsigned)settings.most : MMB_TALLY_MORE,
                             settings.counts, page);
    if (form == LIST_VALUES && stores_ranges(&params) && !check_few_enough(set, path, params.keys))
        return false;
    return list_numbers(set, form, page);
}

static int run(struct words operands)
{
    static struct page page;
    mmb_set *set = open_set(operands.items[0], MMB_OPEN_BULK);
    if (!set)
        return EXIT_TROUBLE;
    page.end = page.text;
    const bool listed = list(set, operands.items[0], &page);
    const bool flushed = page_flush(&page);
    return close_set(set) && listed && flushed ? EXIT_SUCCESS : EXIT_TROUBLE;
}

static const char *read_least(const char *text, void *target)
{
    uint64_t *least = target;
    if (!parse_positive(text, MMB_TALLY_MORE, least))
        return "1, 2 or 3, since a tally cannot tell three from more";
    return NULL;
}

static const char *read_most(const char *text, void *target)
{
    uint64_t *most = target;
    if (!parse_positive(text, MMB_TALLY_MORE - 1, most))
        return "1 or 2, since a tally cannot tell three from more";
    return NULL;
}

#define AT(member) offsetof(struct settings, member)

static const struct option_group own_options = {
    "Options",
    (const struct option_spec[]){
        {"ranges", 0, NULL, "print each run of members as LO-HI", read_flag, AT(ranges)},
        {"cidr", 0, NULL, "print addresses as the fewest CIDR blocks", read_flag, AT(cidr)},
        {"null", 'z', NULL, "end each text key with a NUL byte, not a newline", read_flag,
         AT(null)},
        {"min", 0, "N", "only a tally's members that were added at least N times", read_least,
         AT(least)},
        {"max", 0, "N", "only those that were added at most N times", read_most, AT(most)},
        {"counts", 0, NULL, "start each line with 1, 2 or 3+ and a tab", read_flag, AT(counts)},
        {0},
    },
};

const struct command list_command = {
    .name = "list",
    .synopsis = "FILE [OPTION...]",
    .summary = "print the members of an exact set, bitmap or tally",
    .description =
        "Print the members of FILE, ascending, one to a line, as build reads them back.\n"
        "IPv4 comes before IPv6. Under --keys domain, -NAME is an exception.\n",
    .min_operands = 1,
    .max_operands = 1,
    .options = (const struct option_use[]){{&own_options, 0}, {0}},
    .settings = &settings,
    .run = run,
};
