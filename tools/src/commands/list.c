#include "commands/command.h"
#include "format.h"
#include "options/numbers.h"
#include "output.h"
#include "sets.h"

#define PAGE_LENGTH 4096
#define LINE_SIZE (sizeof "3+\t" + RANGE_TEXT_SIZE)

static struct settings {
    bool ranges;
    bool counts;
    uint64_t least; /* Zero if not given, as is the next. */
    uint64_t most;
} settings;

/* Consecutive members that share a line. */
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
    out = settings.ranges ? format_range(out, rule, run.values)
                          : format_value(out, rule, run.values.low);
    *out++ = '\n';
    return out;
}

/* Takes the next member, and writes the line of any run that it ends. */
static char *extend_run(struct listing *listing, char *out, int64_t value, uint8_t tally)
{
    struct run *run = &listing->unfinished;

    if (settings.ranges && run->tally == tally && run->values.high + 1 == value) {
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
    mmb_range ranges[PAGE_LENGTH];

    if (mmb_list_ranges(listing->set, &listing->remaining, ranges, PAGE_LENGTH, &listing->count,
                        &listing->error) != MMB_OK)
        return NULL;
    for (size_t i = 0; i < listing->count; i++) {
        out = format_range(out, listing->rule, ranges[i]);
        *out++ = '\n';
    }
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
    return settings.ranges ? list_ranges(listing, out) : list_values(listing, out);
}

static bool check_request(mmb_kind kind, const char *path)
{
    if (!is_exact(kind))
        return complain(
            "%s: a Bloom filter does not keep its keys; only a bitmap or tally can be listed",
            path);
    if (kind != MMB_TALLY && asks_about_counts())
        return complain("%s: a bitmap does not count; --min, --max and --counts need a --tally",
                        path);
    if (settings.most && settings.least > settings.most)
        return complain("--min may not be greater than --max");
    return true;
}

static bool list(mmb_set *set, const char *path)
{
    static char page[PAGE_LENGTH * LINE_SIZE];
    mmb_params params = params_of(set);
    struct listing listing = {.set = set, .rule = params.keys, .remaining = MMB_ALL_VALUES};

    if (!check_request(params.kind, path))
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
