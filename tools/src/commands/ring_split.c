#include "commands/command.h"
#include "options/resources.h"
#include "output/format.h"
#include "output/message.h"
#include "process/stop.h"
#include "ring/rings.h"
#include "ring/router.h"
#include "ring/shards.h"

#include <errno.h>
#include <stdatomic.h>

/* Enough for a block of lines of ordinary length. */
#define MOST_PARCELS (BLOCK_SIZE / 8)

static struct settings {
    const char *folder;
    struct snapshot_choice snapshot;
    uint64_t threads;
    struct input input;
} settings;

struct split {
    const mmb_ring *ring;
    struct shards *shards;
    _Atomic uint64_t keyless;
};

/* A line or value on its way to a node. A block's parcels are gathered before its turn comes, so
 * that only the copying is done one thread at a time. */
struct parcel {
    const char *data;
    uint32_t size;
    uint32_t node;
};

static void pack_lines(const struct run *run, struct parcel *parcels)
{
    /* A line has at most one key, so a key's line is no earlier than this. */
    const struct line *line = run->lines->lines + run->first;

    for (size_t i = 0; i < run->count; i++) {
        while (line->key_end <= run->first + i)
            line++;
        parcels[i] = (struct parcel){line->text, line->size, run->nodes[i]};
    }
}

static void pack_values(const struct run *run, struct parcel *parcels)
{
    const size_t size = run->values->record_size;
    const char *records = run->values->records + run->first * size;

    for (size_t i = 0; i < run->count; i++)
        parcels[i] = (struct parcel){records + i * size, (uint32_t)size, run->nodes[i]};
}

static bool deliver(struct shards *shards, struct work *work, const struct parcel *parcels,
                    size_t count)
{
    bool delivered = work_flush(work);

    for (size_t i = 0; delivered && i < count; i++) {
        const struct parcel parcel = parcels[i];
        const bool ended = !settings.input.format->is_text ||
                           (parcel.size && parcel.data[parcel.size - 1] == '\n');
        delivered = shards_append(shards, parcel.node, parcel.data, parcel.size) &&
                    (ended || shards_append(shards, parcel.node, "\n", 1));
    }
    /* The cause has been reported. */
    if (!delivered)
        work_fail(work, &(mmb_error){.status = MMB_OK});
    return delivered;
}

/* Every file gets it, so that each is CSV of its own. */
static void take_header(void *context, struct work *work, const struct line *header)
{
    struct split *split = context;
    const uint32_t node_count = ring_info_of(split->ring).node_count;
    struct parcel parcel = {header->text, header->size, 0};

    while (parcel.node < node_count && deliver(split->shards, work, &parcel, 1))
        parcel.node++;
}

static void take_block(void *context, struct work *work)
{
    struct split *split = context;
    struct router router = {
        .input = &settings.input, .work = work, .ring = split->ring, .replicas = 1};
    struct parcel *parcels = malloc((MOST_PARCELS + RUN_NODES) * sizeof *parcels);
    size_t count = 0;
    bool sound = true;

    if (!parcels) {
        work_fail_for_memory(work);
        return;
    }
    for (struct run run; sound && router_next(&router, &run);) {
        (run.lines ? pack_lines : pack_values)(&run, parcels + count);
        count += run.count;
        if (count >= MOST_PARCELS) {
            sound = deliver(split->shards, work, parcels, count);
            count = 0;
        }
    }
    if (count)
        deliver(split->shards, work, parcels, count);
    split->keyless += router.keyless;
    free(parcels);
}

/* Such a line has no node. Whoever goes on to delete the input would lose it. */
static bool check_keyless(uint64_t count)
{
    const char *lines = count == 1 ? "line" : "lines";

    if (count && !settings.input.skip_invalid)
        return complain("no node can take %s %s whose field is empty; --skip-invalid leaves such "
                        "lines out",
                        format_count(count).text, lines);
    if (count)
        notify("left out %s %s whose field is empty", format_count(count).text, lines);
    return true;
}

static bool split_input(const mmb_ring *ring, const char *path)
{
    struct split split = {.ring = ring};
    struct read_job job = {
        .input = &settings.input,
        .rule = ring_params_of(ring).keys,
        .purpose = FOR_SHARDING,
        .take_lines = take_block,
        .take_values = take_block,
        .take_header = take_header,
        .context = &split,
        .threads = settings.threads,
    };

    if (!input_suits(&settings.input, path, job.rule))
        return false;
    if (!stop_on_signals())
        return complain("cannot catch signals: %s", strerror(errno));
    split.shards = shards_begin(settings.folder, ring, settings.input.paths);
    bool done = split.shards && read_input(&job) == READ_COMPLETE && !stop_signal() &&
                check_keyless(split.keyless) && shards_publish(split.shards);
    shards_end(split.shards);
    return done;
}

static bool check_options(void)
{
    if (!settings.folder)
        return complain("missing -o DIR, the folder to make");
    if (strcmp(settings.folder, "-") == 0)
        return complain("a folder cannot go to standard output; 'mmbits ring locate' prints");
    if (chooses_several_fields(&settings.input.fields))
        return complain("a line goes to one node, so split cannot take --field all or several");
    return true;
}

static int run(struct words operands)
{
    if (!check_options() ||
        !input_prepare(&settings.input, (struct words){operands.items + 1, operands.count - 1}))
        return EXIT_TROUBLE;
    mmb_ring *ring = open_ring(operands.items[0], settings.snapshot);
    bool done = ring && split_input(ring, operands.items[0]);
    mmb_ring_close(ring);
    return done ? EXIT_SUCCESS : EXIT_TROUBLE;
}

#define AT(member) offsetof(struct settings, member)

static const struct option_group own_options = {
    "Options",
    (const struct option_spec[]){
        {"output", 'o', "DIR", "the folder to make; it must be new or empty", read_path,
         AT(folder)},
        THREADS_OPTION(AT(threads)),
        {0},
    },
};

const struct command ring_split_command = {
    .name = "ring split",
    .synopsis = "RING -o DIR [OPTION...] [INPUT...]",
    .summary = "write each node's lines to a file of its own",
    .description = "Make DIR, with a file for every node, named after it. Each holds, whole and\n"
                   "in order, the lines of each INPUT, or of standard input, whose key the node\n"
                   "owns. DIR appears complete or not at all.\n",
    .min_operands = 1,
    .max_operands = ANY_NUMBER,
    .options =
        (const struct option_use[]){
            {&own_options, 0}, {&snapshot_options, AT(snapshot)}, {&input_options, AT(input)}, {0}},
    .settings = &settings,
    .run = run,
};
