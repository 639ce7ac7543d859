/* ring locate and moves: the commands that print keys after their nodes. */
#include "commands/command.h"
#include "options/numbers.h"
#include "options/resources.h"
#include "output/message.h"
#include "output/plain_key.h"
#include "ring/rings.h"
#include "ring/router.h"

static struct settings {
    uint32_t replicas;
    struct snapshot_choice snapshot;
    uint64_t threads;
    struct input input;
} settings = {.replicas = 1};

/* A version of the ring, with its names measured once. */
struct version {
    mmb_ring *ring;
    mmb_key_rule rule;
    mmb_key names[MMB_MAX_NODES];
};

struct comparison {
    struct version old;
    struct version new;
};

static bool open_version(struct version *version, const char *path, struct snapshot_choice choice)
{
    version->ring = open_ring(path, choice);
    if (!version->ring)
        return false;
    version->rule = ring_params_of(version->ring).keys;
    for (uint32_t node = ring_info_of(version->ring).node_count; node-- > 0;) {
        const char *name = mmb_ring_node(version->ring, node).name;
        version->names[node] = (mmb_key){name, strlen(name)};
    }
    return input_suits(&settings.input, path, version->rule);
}

/* As it was written, so that the result can be joined with the input. */
static void print_key(struct work *work, mmb_key_rule rule, const struct run *run, size_t index)
{
    if (run->lines) {
        mmb_key key = work_key_as_written(work, run->first + index);
        work_print_ended(work, rule == MMB_KEYS_BYTES ? key : trim_blanks(key), '\n');
    } else {
        print_plain_value(work, rule, run->values->values[run->first + index]);
    }
}

static bool print_input(mmb_key_rule rule, void (*take)(void *, struct work *), void *context)
{
    struct read_job job = {
        .input = &settings.input,
        .rule = rule,
        .purpose = FOR_LOCATING,
        .take_lines = take,
        .take_values = take,
        .context = context,
        .threads = settings.threads,
        .prints = true,
    };
    return read_input(&job) == READ_COMPLETE;
}

static void print_owners(void *context, struct work *work)
{
    const struct version *version = context;
    struct router router = {.input = &settings.input,
                            .work = work,
                            .ring = version->ring,
                            .replicas = settings.replicas};

    for (struct run run; router_next(&router, &run);) {
        const uint32_t *node = run.nodes;
        for (size_t i = 0; i < run.count; i++) {
            for (uint32_t left = router.replicas; left > 0; left--)
                work_print_ended(work, version->names[*node++], left > 1 ? ',' : '\t');
            print_key(work, version->rule, &run, i);
        }
    }
}

/* Asks about no keys, so that the mistake shows even if the input is empty or slow. */
static bool check_replicas(const mmb_ring *ring)
{
    mmb_key key = {0};
    uint32_t node;
    mmb_error error;
    return mmb_ring_locate_many(ring, &key, 0, settings.replicas, &node, &error) == MMB_OK ||
           complain_of(&error);
}

static int run_locate(struct words operands)
{
    static struct version version;

    bool done =
        input_prepare(&settings.input, (struct words){operands.items + 1, operands.count - 1}) &&
        open_version(&version, operands.items[0], settings.snapshot) &&
        check_replicas(version.ring) && print_input(version.rule, print_owners, &version);
    mmb_ring_close(version.ring);
    return done ? EXIT_SUCCESS : EXIT_TROUBLE;
}

/* No node has the name ".", and an empty field would shift the others for awk and `read`. */
static void print_holder(struct work *work, const struct version *version, uint32_t node)
{
    work_print_ended(work, node < MMB_MAX_NODES ? version->names[node] : (mmb_key){".", 1}, '\t');
}

static void print_moves(void *context, struct work *work)
{
    const struct comparison *comparison = context;
    struct router router = {.input = &settings.input,
                            .work = work,
                            .ring = comparison->old.ring,
                            .replicas = settings.replicas,
                            .newer = comparison->new.ring};

    for (struct run run; router_next(&router, &run);) {
        for (size_t copy = 0; copy < run.count * router.replicas; copy++) {
            if (run.takers[copy] == MMB_NO_NODE)
                continue;
            print_holder(work, &comparison->old, run.nodes[copy]);
            print_holder(work, &comparison->new, run.takers[copy]);
            print_key(work, comparison->old.rule, &run, copy / router.replicas);
        }
    }
}

static int run_moves(struct words operands)
{
    static struct comparison comparison;
    const char *path = operands.items[0];
    struct snapshot_choice old = {0};
    struct snapshot_choice new = {0};

    bool done =
        parse_version(operands.items[1], "OLD", &old.version) &&
        parse_version(operands.items[2], "NEW", &new.version) &&
        input_prepare(&settings.input, (struct words){operands.items + 3, operands.count - 3}) &&
        open_version(&comparison.old, path, old) && open_version(&comparison.new, path, new);
    if (done) {
        const mmb_ring *a = comparison.old.ring;
        const mmb_ring *b = comparison.new.ring;
        done =
            check_replicas(ring_info_of(a).max_replicas > ring_info_of(b).max_replicas ? a : b) &&
            print_input(comparison.old.rule, print_moves, &comparison);
    }
    mmb_ring_close(comparison.old.ring);
    mmb_ring_close(comparison.new.ring);
    return done ? EXIT_SUCCESS : EXIT_TROUBLE;
}

static const char *read_replicas(const char *text, void *target)
{
    uint64_t replicas;
    if (!parse_positive(text, MMB_MAX_NODES, &replicas))
        return "a number from 1 to the number of nodes";
    *(uint32_t *)target = (uint32_t)replicas;
    return NULL;
}

#define AT(member) offsetof(struct settings, member)

static const struct option_group locate_options = {
    "Options",
    (const struct option_spec[]){
        {"replicas", 0, "N", "print N nodes, the owner first, joined by commas", read_replicas,
         AT(replicas)},
        THREADS_OPTION(AT(threads)),
        {0},
    },
};

static const struct option_group moves_options = {
    "Options",
    (const struct option_spec[]){
        {"replicas", 0, "N", "each key has N copies; print a line for each that moves",
         read_replicas, AT(replicas)},
        THREADS_OPTION(AT(threads)),
        {0},
    },
};

const struct command ring_locate_command = {
    .name = "ring locate",
    .synopsis = "RING [OPTION...] [INPUT...]",
    .summary = "print the node that owns each key",
    .description = "For each key of each INPUT, or of standard input, in order, print its node,\n"
                   "a tab and the key.\n",
    .min_operands = 1,
    .max_operands = ANY_NUMBER,
    .options = (const struct option_use[]){{&locate_options, 0},
                                           {&snapshot_options, AT(snapshot)},
                                           {&input_options, AT(input)},
                                           {0}},
    .settings = &settings,
    .run = run_locate,
};

const struct command ring_moves_command = {
    .name = "ring moves",
    .synopsis = "RING OLD NEW [OPTION...] [INPUT...]",
    .summary = "print the keys whose owner differs between two versions",
    .description = "For each key of each INPUT, or of standard input, that has another owner in\n"
                   "version NEW than in version OLD, print the two nodes and the key, with tabs\n"
                   "between them. With --replicas, a line is a copy to drop from the first node\n"
                   "and to make on the second.\n",
    .min_operands = 3,
    .max_operands = ANY_NUMBER,
    .options = (const struct option_use[]){{&moves_options, 0}, {&input_options, AT(input)}, {0}},
    .settings = &settings,
    .run = run_moves,
};
