/* ring init, add, set and remove: the commands that make a version. */
#include "commands/command.h"
#include "options/numbers.h"
#include "options/params.h"
#include "options/resources.h"
#include "output.h"
#include "process.h"
#include "ring/describe.h"

#include <inttypes.h>
#include <string.h>

static struct settings {
    mmb_ring_params params;
    bool ignore_case;
    bool dry_run;
    int64_t wait_milliseconds;
} settings = {.params = MMB_RING_PARAMS_INIT};

/* The name is the caller's to free, even on failure. The library judges it. */
static bool parse_node(const char *word, mmb_ring_action action, mmb_node *node)
{
    const char *equals = strchr(word, '=');
    uint64_t weight = 1;

    if (!equals && action == MMB_RING_SET)
        return complain("'%s' has no weight; write NODE=WEIGHT", word);
    if (equals && action == MMB_RING_REMOVE)
        return complain("'%s' has a weight; to remove a node, give only its name", word);
    if (equals && !parse_positive(equals + 1, MMB_MAX_WEIGHT, &weight))
        return complain("invalid weight in '%s': expected a whole number from 1 to %d", word,
                        MMB_MAX_WEIGHT);
    *node = (mmb_node){strndup(word, strcspn(word, "=")), (uint32_t)weight};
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

static bool change(const char *path, mmb_ring_action action, const mmb_node *nodes, size_t count)
{
    mmb_ring_change_options options = MMB_RING_CHANGE_OPTIONS_INIT;
    mmb_ring_outcome outcome;
    mmb_error error;

    options.flags = settings.dry_run ? MMB_RING_DRY_RUN : 0;
    options.wait = announced_wait(settings.wait_milliseconds);
    blame_bus_errors_on(path);
    if (mmb_ring_change(path, action, nodes, count, &options, &outcome, &error) != MMB_OK)
        return complain_of(&error);
    return output_format("version %" PRIu64 " %s %s of the keys\n", outcome.version,
                         settings.dry_run ? "would move" : "moves",
                         format_share(outcome.moved).text);
}

static int make_version(struct words operands, mmb_ring_action action)
{
    const char *path = operands.items[0];
    const size_t count = operands.count - 1;
    mmb_node *nodes = calloc(count, sizeof *nodes);

    if (!nodes) {
        complain("out of memory");
        return EXIT_TROUBLE;
    }
    bool done = true;
    for (size_t i = 0; done && i < count; i++)
        done = parse_node(operands.items[i + 1], action, &nodes[i]);
    if (done)
        done = action == MMB_RING_CREATE ? create(path, nodes, count)
                                         : change(path, action, nodes, count);
    for (size_t i = 0; i < count; i++)
        free((void *)nodes[i].name);
    free(nodes);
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

#define AT(member) offsetof(struct settings, member)

static const struct option_group init_options = {
    "Options",
    (const struct option_spec[]){
        {"scheme", 0, "NAME", "balanced (default), ketama or twemproxy", read_scheme,
         AT(params.scheme)},
        {"vnodes", 0, "N", "ketama, twemproxy: virtual nodes each (default: 160)", read_vnodes,
         AT(params.vnodes)},
        {"keys", 0, "RULE", "balanced: text (default), bytes, int, ip or hex", read_key_rule,
         AT(params.keys)},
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
    .description = "Make a new version of RING with these nodes too, and print the share of keys\n"
                   "that moves. WEIGHT is 1 by default.\n",
    .min_operands = 2,
    .max_operands = ANY_NUMBER,
    .options = change_uses,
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
                   "that moves. One node must remain.\n",
    .min_operands = 2,
    .max_operands = ANY_NUMBER,
    .options = change_uses,
    .settings = &settings,
    .run = run_remove,
};
