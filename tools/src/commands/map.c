#include "commands/command.h"
#include "map/density.h"
#include "map/groups.h"
#include "map/stages.h"
#include "options/numbers.h"
#include "options/params.h"
#include "output/message.h"
#include "output/style.h"
#include "sets/open.h"

#include <arpa/inet.h>
#include <endian.h>
#include <stdio.h>
#include <string.h>

static struct settings {
    struct map_span span;
    enum color_choice color;
} settings = {.span.places = {1, 0}};

static bool draw(mmb_set *set, const char *path)
{
    const mmb_params params = params_of(set);

    if (mmb_kind_has(params.kind, MMB_TRAIT_HAS_CELLS))
        return map_cells(set, path, settings.span);
    if (mmb_kind_has(params.kind, MMB_TRAIT_GROWS))
        return is_empty(settings.span.places)
                   ? map_stages(set)
                   : complain(
                         "%s: the map of a filter that grows shows its stages, and has no --span",
                         path);
    if (!mmb_kind_has(params.kind, MMB_TRAIT_LISTS))
        return complain("%s: a %s does not keep its keys, and has no cells that map could draw",
                        path, mmb_kind_traits(params.kind)->noun);
    if (takes_integers(params.keys))
        return map_ranges(set, path, settings.span);
    if (!is_empty(settings.span.places))
        return complain("%s: holds %s keys, and --span needs int, uint or ip keys", path,
                        mmb_key_rule_name(params.keys));
    return map_groups(set);
}

static int run(struct words operands)
{
    mmb_set *set = open_set(operands.items[0], MMB_OPEN_BULK);
    if (!set)
        return EXIT_TROUBLE;
    style_start(settings.color);
    bool drawn = draw(set, operands.items[0]);
    return close_set(set) && drawn ? EXIT_SUCCESS : EXIT_TROUBLE;
}

/* Copies what comes before the first `mark`, and returns what follows it, or else NULL. */
static const char *split_at(const char *text, char mark, char before[INET6_ADDRSTRLEN])
{
    const char *at = strchr(text, mark);

    if (!at || at - text >= INET6_ADDRSTRLEN)
        return NULL;
    snprintf(before, INET6_ADDRSTRLEN, "%.*s", (int)(at - text), text);
    return at + 1;
}

static const char *read_block(const char *text, struct map_span *span)
{
    char address[INET6_ADDRSTRLEN];
    const char *length_text = split_at(text, '/', address);
    uint64_t halves[2];
    uint64_t length;
    mmb_range range;

    if (mmb_parse_range(MMB_KEYS_IP, (mmb_key){text, strlen(text)}, &range, NULL) == MMB_OK) {
        span->places = (struct interval){range.low, range.high};
        return NULL;
    }
    if (!length_text || inet_pton(AF_INET6, address, halves) != 1 ||
        !parse_whole(length_text, &length) || length > 64)
        return "a CIDR block, of IPv6 no narrower than /64";

    const __int128_t size = (__int128_t)1 << (64 - length);
    const __int128_t first = be64toh(halves[0]) / size * size;
    *span = (struct map_span){{first, first + size - 1}, .is_ipv6 = true};
    return NULL;
}

static const char *read_span(const char *text, void *target)
{
    struct map_span *span = target;
    char low_text[INET6_ADDRSTRLEN];
    const char *high_text = split_at(text, ':', low_text);
    uint64_t low;
    uint64_t high;
    mmb_range range = {0};

    if (strchr(text, '/'))
        return read_block(text, span);
    /* An mmb_range lacks the upper half of the unsigned values. */
    if (high_text && parse_count(low_text, &low) && parse_count(high_text, &high) && low <= high) {
        span->places = (struct interval){low, high};
        return NULL;
    }
    const char *expected = read_range(text, &range);
    span->places = (struct interval){range.low, range.high};
    return expected;
}

#define AT(member) offsetof(struct settings, member)

static const struct option_group own_options = {
    "Options",
    (const struct option_spec[]){
        {"span", 0, "LO:HI", "show only these values, a CIDR block, or bits of a filter", read_span,
         AT(span)},
        {0},
    },
};

const struct command map_command = {
    .name = "map",
    .synopsis = "FILE [--span LO:HI]",
    .summary = "draw where a set's members or bits are",
    .description = "Draw the density of a set's integers or addresses from the smallest to the\n"
                   "largest, or that of a filter's bits. Rows read from left to right. For an\n"
                   "exact set of other keys, chart how they start, or how domains end. For a\n"
                   "filter that grows, show how full and how old each stage is.\n",
    .min_operands = 1,
    .max_operands = 1,
    .options = (const struct option_use[]){{&own_options, 0}, {&color_options, AT(color)}, {0}},
    .settings = &settings,
    .run = run,
};
