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
#define MOST_RECORDS (BLOCK_SIZE / 8)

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

/* A line or value, and its node. A block's records are gathered before it waits for the earlier
 * blocks, so that only the copying is done one thread at a time. */
struct record {
    const char *data;
    uint32_t size;
    uint32_t node;
};

static void gather_lines(const struct run *run, struct record *records)
{
    /* A line has at most one key, so a key's line is no earlier than this. */
    const struct line *line = run->lines->lines + run->first;

    for (size_t i = 0; i < run->count; i++) {
        while (line->key_end <= run->first + i)
            line++;
        records[i] = (struct record){line->text, line->size, run->nodes[i]};
    }
}

static void gather_values(const struct run *run, struct record *records)
{
    const size_t size = run->values->record_size;
    const char *data = run->values->records + run->first * size;

    for (size_t i = 0; i < run->count; i++)
        records[i] = (struct record){data + i * size, (uint32_t)size, run->nodes[i]};
}

static bool write_records(struct shards *shards, struct work *work, const struct record *records,
                          size_t count)
{
    bool written = work_flush(work);

    for (size_t i = 0; written && i < count; i++) {
        const struct record record = records[i];
        const bool ended = !settings.input.format->is_text ||
                           (record.size && record.data[record.size - 1] == '\n');
        written = shards_append(shards, record.node, record.data, record.size) &&
                  (ended || shards_append(shards, record.node, "\n", 1));
    }
    /* The cause has been reported. */
    if (!written)
        work_fail(work, &(mmb_error){.status = MMB_OK});
    return written;
}

/* Every file gets it, so that each is CSV of its own. */
static void take_header(void *context, struct work *work, const struct line *header)
{
    struct split *split = context;
    const uint32_t node_count = ring_info_of(split->ring).node_count;
    struct record record = {header->text, header->size, 0};

    while (record.node < node_count && write_records(split->shards, work, &record, 1))
        record.node++;
}

static void take_block(void *context, struct work *work)
{
    struct split *split = context;
    struct router router = {
        .input = &settings.input, .work = work, .ring = split->ring, .replicas = 1};
    struct record *records = malloc((MOST_RECORDS + RUN_NODES) * sizeof *records);
    size_t count = 0;
    bool sound = true;

    if (!records) {
        work_fail_for_memory(work);
        return;
    }
    for (struct run run; sound && router_next(&router, &run);) {
        (run.lines ? gather_lines : gather_values)(&run, records + count);
        count += run.count;
        if (count >= MOST_RECORDS) {
            sound = write_records(split->shards, work, records, count);
            count = 0;
        }
    }
    if (count)
        write_records(split->shards, work, records, count);
    split->keyless += router.keyless;
    free(records);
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
