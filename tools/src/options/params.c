#include "options/params.h"

#include "options/numbers.h"
#include "output/message.h"
#include "output/stdout.h"
#include "sets/open.h"

#include <inttypes.h>
#include <mmbits/change.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>

/* Each kind's name starts with its option. */
static const char *read_kind(const char *option, void *target)
{
    mmb_kind *kind = target;
    size_t i = 0;
    while (strncmp(option, mmb_traits_at(i)->name, strlen(option)) != 0)
        i++;
    if (*kind != MMB_KIND_DEFAULT && *kind != mmb_traits_at(i)->kind)
        return "only one of --bloom, --grow, --counting, --static, --exact, --bitmap and --tally";
    *kind = mmb_traits_at(i)->kind;
    return NULL;
}

const char *read_key_rule(const char *text, void *target)
{
    for (mmb_key_rule rule = MMB_KEYS_TEXT; mmb_key_rule_name(rule); rule++) {
        if (strcmp(text, mmb_key_rule_name(rule)) == 0) {
            *(mmb_key_rule *)target = rule;
            return NULL;
        }
    }
    return "text, bytes, int, uint, ip, hex, host or domain";
}

const char *read_single_key_rule(const char *text, void *target)
{
    if (read_key_rule(text, target))
        return "text, bytes, int, uint, ip, hex or host";
    if (*(mmb_key_rule *)target == MMB_KEYS_DOMAIN)
        return "host, since a name holds those beneath it only in a set from 'mmbits build'";
    return NULL;
}

const char *read_positive_count(const char *text, void *target)
{
    uint64_t *count = target;
    if (!parse_count(text, count) || !*count)
        return "a whole number above 0 and below 2^64, such as 1000000, 1e6 or 1M";
    return NULL;
}

const char *read_fpr(const char *text, void *target)
{
    double *fpr = target;
    if (!parse_real(text, fpr) || *fpr <= 0 || *fpr >= MMB_FPR_BOUND)
        return "a rate above 0 and below 0.5, such as 0.001 or 1e-6";
    return NULL;
}

static const char *read_window(const char *text, void *target)
{
    uint64_t *window = target;
    if (!parse_duration(text, window))
        return "a time with one of the units s, m, h and d, such as 90s, 24h or 7d";
    if (*window < MMB_MIN_WINDOW_MILLISECONDS || *window > MMB_MAX_WINDOW_MILLISECONDS)
        return "a time from 1s to 50000d";
    return NULL;
}

static const char *read_seed(const char *text, void *target)
{
    struct param_settings *settings = target;
    uint64_t *seed = &settings->params.seed;

    settings->has_seed = true;
    settings->seed_is_random = strcmp(text, "random") == 0;
    if (settings->seed_is_random)
        return getentropy(seed, sizeof *seed) == 0 ? NULL : "a number: the system gave no entropy";
    return parse_whole_or_hex(text, seed) ? NULL : "a 64-bit number, decimal or 0x, or 'random'";
}

static bool parse_bound(const char *text, size_t size, int64_t *value)
{
    char bound[64];
    if (size >= sizeof bound)
        return false;
    snprintf(bound, sizeof bound, "%.*s", (int)size, text);
    return parse_signed_count(bound, value) ||
           mmb_parse_value(MMB_KEYS_IP, (mmb_key){text, size}, value, NULL) == MMB_OK;
}

const char *read_range(const char *text, void *target)
{
    mmb_range *range = target;
    const char *colon = strchr(text, ':');

    if (!colon || !parse_bound(text, (size_t)(colon - text), &range->low) ||
        !parse_bound(colon + 1, strlen(colon + 1), &range->high))
        return "LO:HI, two signed 64-bit integers or IPv4 addresses, such as -1000:1000";
    return range->low > range->high ? "LO:HI with LO no greater than HI" : NULL;
}

static const char *read_span(const char *text, void *target)
{
    mmb_params *params = target;
    mmb_range range;
    const char *expected = read_range(text, &range);

    if (expected)
        return expected;
    uint64_t distance = (uint64_t)range.high - (uint64_t)range.low;
    if (distance >= MMB_MAX_SPAN)
        return "at most 2^40 values; an --exact set or a Bloom filter takes any integers";
    params->base = range.low;
    params->span = distance + 1;
    return NULL;
}

#define AT(member) offsetof(struct param_settings, member)

const struct option_group param_options = {
    "The set",
    (const struct option_spec[]){
        {"bloom", 0, NULL, "a Bloom filter of any keys (build's default)", read_kind,
         AT(params.kind)},
        {"grow", 0, NULL, "a Bloom filter that grows (the default of an empty set)", read_kind,
         AT(params.kind)},
        {"window", 0, "TIME", "a growing filter that forgets keys after, say, 24h or 7d",
         read_window, AT(params.window_milliseconds)},
        {"counting", 0, NULL, "a Bloom filter that allows remove, at four times the size",
         read_kind, AT(params.kind)},
        {"static", 0, NULL, "a filter a third smaller than Bloom's; it never changes", read_kind,
         AT(params.kind)},
        {"exact", 0, NULL, "any keys, ranges or blocks, exactly; it never changes", read_kind,
         AT(params.kind)},
        {"bitmap", 0, NULL, "integers or IPv4 addresses, exactly, at a bit for each", read_kind,
         AT(params.kind)},
        {"tally", 0, NULL, "a bitmap that counts: once, twice or more", read_kind, AT(params.kind)},
        {"keys", 0, "RULE", "text (default), bytes, int, uint, ip, hex, host or domain",
         read_key_rule, AT(params.keys)},
        {"ignore-case", 0, NULL, "ignore ASCII case in text keys", read_flag, AT(ignore_case)},
        {"capacity", 0, "N", "a filter's room for keys (build's default: as needed)",
         read_positive_count, AT(params.capacity)},
        {"fpr", 0, "P", "a filter's false-positive rate (default: 0.001)", read_fpr,
         AT(params.fpr)},
        {"seed", 0, "N|random", "a filter's hash seed (default: fixed)", read_seed, 0},
        {"span", 0, "LO:HI", "a bitmap's or tally's values (default: 0:4294967295)", read_span,
         AT(params)},
        {"like", 0, "FILE", "take all of these from FILE", read_path, AT(like)},
        {0},
    },
};

/* The first option given that only a filter has, or NULL. */
static const char *filter_option(const struct param_settings *settings)
{
    if (settings->params.capacity)
        return "--capacity";
    if (settings->params.fpr > 0)
        return "--fpr";
    if (settings->params.window_milliseconds)
        return "--window";
    return settings->has_seed ? "--seed" : NULL;
}

static bool copy_params(const struct param_settings *settings, mmb_params *params)
{
    const mmb_params *given = &settings->params;
    if (!check_set_not_output(settings->like))
        return false;
    if (given->kind || given->keys || given->span || settings->ignore_case ||
        filter_option(settings))
        return complain("--like takes every parameter from %s, so no other may be given",
                        settings->like);

    mmb_set *set = open_set(settings->like, 0);
    if (!set)
        return false;
    *params = params_of(set);
    return close_set(set);
}

static bool check_params(const struct param_settings *settings, const mmb_params *params)
{
    const mmb_traits *kind = mmb_kind_traits(params->kind);
    const char *rule = mmb_key_rule_name(params->keys);
    const bool has_span = kind->flags & MMB_TRAIT_HAS_SPAN;

    if (params->keys == MMB_KEYS_DOMAIN && !(kind->flags & MMB_TRAIT_EXACT))
        return complain("--keys domain needs --exact: in a %s, one false positive on 'com' would "
                        "hold all of it. --keys host holds only the names themselves",
                        kind->noun);
    if (kind->flags & MMB_TRAIT_EXACT && filter_option(settings))
        return complain("%s does not apply to a %s, which %s", filter_option(settings), kind->noun,
                        has_span ? "is exact and grows within its --span"
                                 : "has no false positives and sizes itself");
    if (params->window_milliseconds && !(kind->flags & MMB_TRAIT_FORGETS))
        return complain("--window makes a growing filter, not a %s", kind->noun);
    if (has_span && !takes_integers(params->keys))
        return complain(
            "a %s holds --keys int, uint or ip, not %s; --exact and --bloom take any keys",
            kind->noun, rule);
    if (!has_span && params->span)
        return complain("--span does not apply to a %s; add --bitmap or --tally", kind->noun);
    if (params->ignore_case && params->keys != MMB_KEYS_TEXT)
        return complain("--ignore-case applies only to --keys text, not %s", rule);
    return true;
}

static mmb_params given_params(const struct param_settings *settings)
{
    mmb_params params = settings->params;

    params.struct_size = sizeof params;
    params.ignore_case = settings->ignore_case;
    if (params.window_milliseconds && (!params.kind || mmb_kind_has(params.kind, MMB_TRAIT_GROWS)))
        params.kind = MMB_WINDOW;
    return params;
}

bool params_resolve(const struct param_settings *settings, mmb_key_rule rule, mmb_params *params)
{
    if (settings->like)
        return copy_params(settings, params);

    *params = given_params(settings);
    if (params->kind == MMB_KIND_DEFAULT && params->keys == MMB_KEYS_DOMAIN)
        params->kind = MMB_EXACT;
    params->kind = mmb_kind_traits(params->kind)->kind;
    if (params->keys == MMB_KEYS_DEFAULT)
        params->keys = rule;
    if (params->keys == MMB_KEYS_DEFAULT)
        params->keys = mmb_kind_traits(params->kind)->default_keys;
    return check_params(settings, params);
}

bool params_agree(const struct param_settings *settings, const mmb_set *set, const char *path)
{
    const mmb_params actual = params_of(set);
    mmb_params wanted = given_params(settings);
    mmb_error error;

    if (settings->like && !copy_params(settings, &wanted))
        return false;
    /* An earlier run drew another. */
    if (settings->seed_is_random)
        wanted.seed = 0;
    if (mmb_check_params(set, &wanted, &error) != MMB_OK)
        return complain_of(&error);

    /* The library takes zero for "any". */
    if (settings->seed_is_random && !actual.seed)
        return complain("%s: has no random seed", path);
    if (!settings->seed_is_random && (settings->has_seed || settings->like) &&
        actual.seed != wanted.seed)
        return complain("%s: its seed is %#" PRIx64 ", not 0", path, actual.seed);
    if (settings->like && actual.ignore_case && !wanted.ignore_case)
        return complain("%s: ignores case, and %s does not", path, settings->like);
    return true;
}
