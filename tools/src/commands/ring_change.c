/* The commands that make a version of a ring. */
#include "commands/command.h"
#include "options/numbers.h"
#include "options/params.h"
#include "options/resources.h"
#include "output/stdout.h"
#include "process/process.h"
#include "ring/describe.h"
#include "ring/notices.h"
#include "ring/rings.h"

#include <inttypes.h>
#include <string.h>

static struct settings {
    mmb_ring_params params;
    bool ignore_case;
    const char *zone;
    bool dry_run;
    int64_t wait_milliseconds;
} settings = {.params = MMB_RING_PARAMS_INIT};

/* The name is the caller's to free, even on failure. The library judges it. */
static bool parse_node(const char *word, mmb_ring_action action, mmb_node *node, const char **zone)
{
    const char *equals = strchr(word, '=');
    uint64_t weight = 1;

    if (!equals && action == MMB_RING_SET)
        return complain("'%s' has no weight; write NODE=WEIGHT", word);
    if (!equals && action == MMB_RING_ZONE)
        return complain("'%s' has no zone; write NODE=ZONE, or NODE= for none", word);
    if (equals && action == MMB_RING_REMOVE)
        return complain("'%s' has a weight; to remove a node, give only its name", word);
    if (equals && action != MMB_RING_ZONE && !parse_positive(equals + 1, MMB_MAX_WEIGHT, &weight))
        return complain("invalid weight in '%s': expected a whole number from 1 to %d", word,
                        MMB_MAX_WEIGHT);
    *node = (mmb_node){strndup(word, strcspn(word, "=")), (uint32_t)weight};
    *zone = action == MMB_RING_ZONE ? equals + 1 : settings.zone;
    return node->name || complain("out of memory");
}

static bool create(const char *path, const mmb_node *nodes, size_t count)
{
    mmb_error error;

    if (strcmp(path, "-") == 0)
        return complain("a ring cannot go to standard output; give a file name");
    settings.params.ignore_case = settings.ignore_case;
    mmb_status status = mmb_ring_create(path, &settings.params, nodes, count, &error);
    if (status == MMB_ERR_EXISTS)
        return complain("%s: exists already, and ring init never replaces a file", path);
    return status == MMB_OK || complain_of(&error);
}

static mmb_ring_change_options begin_change(const char *path)
{
    mmb_ring_change_options options = MMB_RING_CHANGE_OPTIONS_INIT;

    options.flags = settings.dry_run ? MMB_RING_DRY_RUN : 0;
    options.wait = announced_wait(settings.wait_milliseconds);
    blame_bus_errors_on(path);
    return options;
}

static bool report_change(mmb_status status, const mmb_ring_outcome *outcome,
                          const mmb_error *error)
{
    if (status != MMB_OK)
        return complain_of(error);
    return output_format("version %" PRIu64 " %s %s of the keys\n", outcome->version,
                         settings.dry_run ? "would move" : "moves",
                         format_share(outcome->moved).text);
}

static bool change(const char *path, mmb_ring_action action, const mmb_node *nodes,
                   const char *const *zones, size_t count)
{
    mmb_ring_change_options options = begin_change(path);
    mmb_ring_outcome outcome;
    mmb_error error;

    options.zones = zones[0] ? zones : NULL;
    mmb_status status = mmb_ring_change(path, action, nodes, count, &options, &outcome, &error);
    if (status == MMB_OK && !settings.dry_run && action != MMB_RING_SET)
        mention_effects(path, outcome.version, action, options.zones);
    return report_change(status, &outcome, &error);
}

static int make_version(struct words operands, mmb_ring_action action)
{
    const char *path = operands.items[0];
    const size_t count = operands.count - 1;
    mmb_node *nodes = calloc(count, sizeof *nodes);
    const char **zones = calloc(count, sizeof *zones);

    bool done = nodes && zones;
    if (!done)
        complain("out of memory");
    for (size_t i = 0; done && i < count; i++)
        done = parse_node(operands.items[i + 1], action, &nodes[i], &zones[i]);
    if (done)
        done = action == MMB_RING_CREATE ? create(path, nodes, count)
                                         : change(path, action, nodes, zones, count);
    for (size_t i = 0; nodes && i < count; i++)
        free((void *)nodes[i].name);
    free(nodes);
    free(zones);
    return done ? EXIT_SUCCESS : EXIT_TROUBLE;
}

static int run_init(struct words operands)
{
    return make_version(operands, MMB_RING_CREATE);
}

static int run_add(struct words operands)
{
    return make_version(operands, MMB_RING_ADD);
}

static int run_set(struct words operands)
{
    return make_version(operands, MMB_RING_SET);
}

static int run_remove(struct words operands)
{
    return make_version(operands, MMB_RING_REMOVE);
}

static int run_zone(struct words operands)
{
    return make_version(operands, MMB_RING_ZONE);
}

static int run_rebalance(struct words operands)
{
    const char *path = operands.items[0];
    const mmb_ring_change_options options = begin_change(path);
    mmb_ring_outcome outcome;
    mmb_error error;

    mmb_status status = mmb_ring_rebalance(path, &options, &outcome, &error);
    return report_change(status, &outcome, &error) ? EXIT_SUCCESS : EXIT_TROUBLE;
}

static int run_revert(struct words operands)
{
    const char *path = operands.items[0];
    const mmb_ring_change_options options = begin_change(path);
    mmb_ring_outcome outcome;
    mmb_error error;
    uint64_t version;

    if (!parse_version(operands.items[1], "VERSION", &version))
        return EXIT_TROUBLE;
    mmb_status status = mmb_ring_revert(path, version, &options, &outcome, &error);
    return report_change(status, &outcome, &error) ? EXIT_SUCCESS : EXIT_TROUBLE;
}

static const char *read_scheme(const char *text, void *target)
{
    for (mmb_ring_scheme scheme = MMB_BALANCED; mmb_ring_scheme_name(scheme); scheme++) {
        if (strcmp(text, mmb_ring_scheme_name(scheme)) == 0) {
            *(mmb_ring_scheme *)target = scheme;
            return NULL;
        }
    }
    return "balanced, ketama or twemproxy";
}

static const char *read_vnodes(const char *text, void *target)
{
    uint64_t vnodes;
    if (!parse_positive(text, MMB_MAX_VNODES, &vnodes))
        return "a number from 1 to 10000";
    *(uint32_t *)target = (uint32_t)vnodes;
    return NULL;
}

/* The library judges it. */
static const char *read_zone(const char *text, void *target)
{
    *(const char **)target = text;
    return NULL;
}

#define AT(member) offsetof(struct settings, member)

static const struct option_group init_options = {
    "Options",
    (const struct option_spec[]){
        {"scheme", 0, "NAME", "balanced (default), ketama or twemproxy", read_scheme,
         AT(params.scheme)},
        {"vnodes", 0, "N", "ketama, twemproxy: virtual nodes each (default: 160)", read_vnodes,
         AT(params.vnodes)},
        {"keys", 0, "RULE", "balanced: text (default), bytes, int, uint, ip, hex, host",
         read_single_key_rule, AT(params.keys)},
        {"ignore-case", 0, NULL, "balanced: ignore ASCII case in text keys", read_flag,
         AT(ignore_case)},
        {0},
    },
};

static const struct option_group change_options = {
    "Options",
    (const struct option_spec[]){
        {"dry-run", 0, NULL, "only say how many keys would move", read_flag, AT(dry_run)},
        {"wait", 0, "SECONDS", "wait this long for other changes (default: no limit)", read_wait,
         AT(wait_milliseconds)},
        {0},
    },
};

static const struct option_group add_options = {
    "Zones",
    (const struct option_spec[]){
        {"zone", 0, "ZONE", "put the nodes in ZONE (default: the zone that each had)", read_zone,
         AT(zone)},
        {0},
    },
};

static const struct option_use change_uses[] = {{&change_options, 0}, {0}};

const struct command ring_init_command = {
    .name = "ring init",
    .synopsis = "RING NODE[=WEIGHT]... [OPTION...]",
    .summary = "make a ring of these nodes",
    .description = "Make RING, at version 1. If it exists, it is left alone and that is an error.\n"
                   "A node's share of the keys follows its WEIGHT, which is 1 by default.\n"
                   "A name holds no '/', ',', '=' or control character. ketama places keys as\n"
                   "libmemcached does, and twemproxy as that does; name their nodes HOST:PORT.\n",
    .min_operands = 2,
    .max_operands = ANY_NUMBER,
    .options = (const struct option_use[]){{&init_options, 0}, {0}},
    .settings = &settings,
    .run = run_init,
};

const struct command ring_add_command = {
    .name = "ring add",
    .synopsis = "RING NODE[=WEIGHT]... [OPTION...]",
    .summary = "add nodes",
    .description =
        "Make a new version of RING with these nodes too, and print the share of keys\n"
        "that moves. WEIGHT is 1 by default. A node that returns at the weight that it had\n"
        "gets its keys back.\n",
    .min_operands = 2,
    .max_operands = ANY_NUMBER,
    .options = (const struct option_use[]){{&change_options, 0}, {&add_options, 0}, {0}},
    .settings = &settings,
    .run = run_add,
};

const struct command ring_set_command = {
    .name = "ring set",
    .synopsis = "RING NODE=WEIGHT... [OPTION...]",
    .summary = "change the weights of nodes",
    .description = "Make a new version of RING with these weights, and print the share of keys\n"
                   "that moves.\n",
    .min_operands = 2,
    .max_operands = ANY_NUMBER,
    .options = change_uses,
    .settings = &settings,
    .run = run_set,
};

const struct command ring_remove_command = {
    .name = "ring remove",
    .synopsis = "RING NODE... [OPTION...]",
    .summary = "remove nodes",
    .description = "Make a new version of RING without these nodes, and print the share of keys\n"
                   "that moves. Each goes to its next replica. One node must remain.\n",
    .min_operands = 2,
    .max_operands = ANY_NUMBER,
    .options = change_uses,
    .settings = &settings,
    .run = run_remove,
};

const struct command ring_zone_command = {
    .name = "ring zone",
    .synopsis = "RING NODE=ZONE... [OPTION...]",
    .summary = "put nodes in zones, which replicas then span",
    .description = "Make a new version of RING with these nodes in these zones, such as racks.\n"
                   "No zone has two of a key's replicas until every zone has one. Owners stay as\n"
                   "they are. NODE= takes a node out of its zone. For balanced rings.\n",
    .min_operands = 2,
    .max_operands = ANY_NUMBER,
    .options = change_uses,
    .settings = &settings,
    .run = run_zone,
};

const struct command ring_rebalance_command = {
    .name = "ring rebalance",
    .synopsis = "RING [OPTION...]",
    .summary = "even out the shares that removals have left",
    .description = "Make a new version of RING whose shares are as even as a new ring's, and\n"
                   "print the share of keys that moves, which is the least that does it. For\n"
                   "balanced rings.\n",
    .min_operands = 1,
    .max_operands = 1,
    .options = change_uses,
    .settings = &settings,
    .run = run_rebalance,
};

const struct command ring_revert_command = {
    .name = "ring revert",
    .synopsis = "RING VERSION [OPTION...]",
    .summary = "go back to the nodes and owners of an earlier version",
    .description = "Make a new version of RING with the nodes, zones and owners of VERSION, and\n"
                   "print the share of keys that moves. The versions between them stay.\n",
    .min_operands = 2,
    .max_operands = 2,
    .options = change_uses,
    .settings = &settings,
    .run = run_revert,
};
