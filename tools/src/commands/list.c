#include "commands/command.h"
#include "options/numbers.h"
#include "output/format.h"
#include "output/stdout.h"
#include "sets/open.h"

#include <sys/param.h>

#define PAGE_LENGTH 4096
#define LINE_SIZE (sizeof "3+\t" + RANGE_TEXT_SIZE)

/* A range of addresses takes at most two CIDR blocks of each size. */
#define ADDRESS_BITS 32
#define MOST_BLOCKS (2 * (size_t)ADDRESS_BITS)

static struct settings {
    bool ranges;
    bool cidr;
    bool counts;
    uint64_t least; /* Zero if not given, as is the next. */
    uint64_t most;
} settings;

/* Consecutive members that are printed together. */
struct run {
    mmb_range values;
    uint8_t tally; /* Zero: there is no run. */
};

struct listing {
    mmb_set *set;
    mmb_key_rule rule;
    mmb_range remaining;
    size_t count; /* On the last page; zero at the end. */
    struct run unfinished;
    mmb_error error;
};

static bool joins_runs(void)
{
    return settings.ranges || settings.cidr;
}

/* Taking each time the largest block that starts at the low end and fits gives the fewest. */
static char *format_blocks(char *out, mmb_range range)
{
    const uint64_t end = (uint64_t)range.high + 1;

    for (uint64_t low = (uint64_t)range.low; low < end;) {
        int aligned = low ? __builtin_ctzll(low) : ADDRESS_BITS;
        int fitting = 63 - __builtin_clzll(end - low);
        int host_bits = MIN(aligned, fitting);

        out = format_value(out, MMB_KEYS_IP, (int64_t)low);
        if (host_bits) {
            *out++ = '/';
            out = format_value(out, MMB_KEYS_INT, ADDRESS_BITS - host_bits);
        }
        *out++ = '\n';
        low += (uint64_t)1 << host_bits;
    }
    return out;
}

static char *format_members(char *out, mmb_key_rule rule, mmb_range range)
{
    if (settings.cidr)
        return format_blocks(out, range);
    out = settings.ranges ? format_range(out, rule, range) : format_value(out, rule, range.low);
    *out++ = '\n';
    return out;
}

static char *format_run(char *out, mmb_key_rule rule, struct run run)
{
    if (!run.tally)
        return out;
    if (settings.counts) {
        *out++ = (char)('0' + run.tally);
        if (run.tally == MMB_TALLY_MORE)
            *out++ = '+';
        *out++ = '\t';
    }
    return format_members(out, rule, run.values);
}

/* Takes the next member, and writes the line of any run that it ends. */
static char *extend_run(struct listing *listing, char *out, int64_t value, uint8_t tally)
{
    struct run *run = &listing->unfinished;

    if (joins_runs() && run->tally == tally && run->values.high + 1 == value) {
        run->values.high = value;
        return out;
    }
    out = format_run(out, listing->rule, *run);
    *run = (struct run){{value, value}, tally};
    return out;
}

/* These write the lines of the next page and return their end, or NULL on failure. */

static char *list_values(struct listing *listing, char *out)
{
    int64_t values[PAGE_LENGTH];

    if (mmb_list(listing->set, &listing->remaining, values, PAGE_LENGTH, &listing->count,
                 &listing->error) != MMB_OK)
        return NULL;
    return format_lines(out, listing->rule, values, listing->count);
}

static char *list_ranges(struct listing *listing, char *out)
{
    size_t capacity = settings.cidr ? PAGE_LENGTH / MOST_BLOCKS : PAGE_LENGTH;
    mmb_range ranges[PAGE_LENGTH];

    if (mmb_list_ranges(listing->set, &listing->remaining, ranges, capacity, &listing->count,
                        &listing->error) != MMB_OK)
        return NULL;
    for (size_t i = 0; i < listing->count; i++)
        out = format_members(out, listing->rule, ranges[i]);
    return out;
}

static char *list_by_tally(struct listing *listing, char *out)
{
    unsigned least = settings.least ? (unsigned)settings.least : 1;
    unsigned most = settings.most ? (unsigned)settings.most : MMB_TALLY_MORE;
    int64_t values[PAGE_LENGTH];
    uint8_t tallies[PAGE_LENGTH] = {0};

    if (mmb_list_by_tally(listing->set, least, most, &listing->remaining, values, PAGE_LENGTH,
                          &listing->count, &listing->error) != MMB_OK)
        return NULL;
    if (!listing->count)
        return format_run(out, listing->rule, listing->unfinished);
    if (settings.counts &&
        mmb_tally_of(listing->set, values, listing->count, tallies, &listing->error) != MMB_OK)
        return NULL;

    for (size_t i = 0; i < listing->count; i++) {
        unsigned tally = settings.counts ? tallies[i] : least;
        /* A writer may have changed the count since the value was listed. */
        if (least <= tally && tally <= most)
            out = extend_run(listing, out, values[i], (uint8_t)tally);
    }
    return out;
}

static bool asks_about_counts(void)
{
    return settings.counts || settings.least || settings.most;
}

static char *list_page(struct listing *listing, char *out)
{
    if (asks_about_counts())
        return list_by_tally(listing, out);
    return joins_runs() ? list_ranges(listing, out) : list_values(listing, out);
}

static bool check_request(const mmb_params *params, const char *path)
{
    const mmb_traits *kind = mmb_kind_traits(params->kind);
    if (!(kind->flags & MMB_TRAIT_LISTS))
        return complain("%s: a %s does not keep its keys; only a bitmap or tally can be listed",
                        path, kind->noun);
    if (!(kind->flags & MMB_TRAIT_COUNTS) && asks_about_counts())
        return complain("%s: a %s does not count; --min, --max and --counts need a --tally", path,
                        kind->noun);
    if (settings.cidr && (settings.ranges || settings.counts))
        return complain("--cidr cannot be given with --ranges or --counts");
    if (settings.cidr && params->keys != MMB_KEYS_IP)
        return complain("%s: holds %s keys, and --cidr needs ip keys; --ranges prints its runs",
                        path, mmb_key_rule_name(params->keys));
    if (settings.most && settings.least > settings.most)
        return complain("--min may not be greater than --max");
    return true;
}

static bool list(mmb_set *set, const char *path)
{
    /* A tally's page may also end a run that began on earlier ones. */
    static char page[(PAGE_LENGTH + MOST_BLOCKS) * LINE_SIZE];
    mmb_params params = params_of(set);
    struct listing listing = {.set = set, .rule = params.keys, .remaining = MMB_ALL_VALUES};

    if (!check_request(&params, path))
        return false;
    do {
        char *end = list_page(&listing, page);
        if (!end)
            return complain_of(&listing.error);
        if (!output_write(page, (size_t)(end - page)))
            return false;
    } while (listing.count);
    return true;
}

static int run(struct words operands)
{
    mmb_set *set = open_set(operands.items[0], MMB_OPEN_BULK);
    if (!set)
        return EXIT_TROUBLE;
    bool listed = list(set, operands.items[0]);
    return close_set(set) && listed ? EXIT_SUCCESS : EXIT_TROUBLE;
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
    .summary = "print the members of a bitmap or tally",
    .description = "Print the members of the bitmap or tally FILE, ascending, one to a line.\n",
    .min_operands = 1,
    .max_operands = 1,
    .options = (const struct option_use[]){{&own_options, 0}, {0}},
    .settings = &settings,
    .run = run,
};
