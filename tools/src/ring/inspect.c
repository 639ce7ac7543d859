#include "ring/inspect.h"

#include "output/hexdump.h"
#include "output/report.h"
#include "output/style.h"
#include "ring/describe.h"
#include "ring/rings.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

/* A full copy of a balanced ring would take 8,192 lines. */
#define BRIEF_LENGTH 128

static bool print_info(const mmb_ring *ring, const char *path, bool json)
{
    struct stat status;

    if (stat(path, &status) != 0)
        return complain("%s: %s", path, strerror(errno));
    if (json)
        return report_json(
            describe_ring(ring, json_pack("{s:I}", "file_size", (json_int_t)status.st_size)));

    PRINT_FIELD("kind:", "ring (it says which node owns a key)\n");
    print_ring_params(ring);
    print_ring_state(ring);
    PRINT_FIELD("size:", "%s\n", format_size((double)status.st_size).text);
    return PRINT_FIELD("format version:", "%" PRIu32 "\n", ring_info_of(ring).format_version);
}

bool print_ring_info(const char *path, bool json)
{
    mmb_ring *ring = open_ring(path, (struct snapshot_choice){0});
    bool printed = ring && print_info(ring, path, json);
    mmb_ring_close(ring);
    return printed;
}

bool verify_ring(const char *path)
{
    char name[PATH_MAX];

    escape_text(name, sizeof name, path);
    return read_history(path, NULL, NULL) &&
           output_format("%s: %sok%s\n", name, style(STYLE_GOOD), style(STYLE_PLAIN));
}

struct ring_dump {
    uint64_t offset;
    uint64_t length;
    uint64_t shown; /* The last version. */
};

static void print_version(void *context, const mmb_ring_event *event)
{
    struct ring_dump *dump = context;

    output_format("\n%sVersion %" PRIu64 "%s\n", style(STYLE_HEADING), event->version,
                  style(STYLE_PLAIN));
    PRINT_FIELD("time:", "%s\n", format_time(event->time).text);
    for (uint32_t i = 0; i < event->changed_count; i++) {
        const mmb_node *node = &event->changed[i];
        PRINT_FIELD(i ? "" : "change:", "%s %s", action_name(event->action), node->name);
        if (node->weight)
            output_format("=%" PRIu32, node->weight);
        if (event->zones[i])
            output_format(" (zone %s)", event->zones[i]);
        output_format("\n");
    }
    if (event->action == MMB_RING_REVERT)
        PRINT_FIELD("change:", "revert %" PRIu64 "\n", event->reverted_to);
    if (event->action == MMB_RING_REBALANCE)
        PRINT_FIELD("change:", "rebalance\n");
    PRINT_FIELD("nodes:", "%s\n", format_count(event->node_count).text);
    PRINT_FIELD("keys moved:", "%s\n", format_share(event->moved).text);
    PRINT_FIELD("record:", "%s bytes, %s\n", format_count(event->record.size).text,
                event->full_copy ? "a full copy" : "only what changed");

    const mmb_key record = event->record;
    const uint64_t start = MIN(dump->offset, record.size);
    const uint64_t size = MIN(dump->length ? dump->length : BRIEF_LENGTH, record.size - start);
    const uint64_t rest = record.size - start - size;
    hexdump_rows((const uint8_t *)record.data + start, size, start);
    if (rest)
        output_format("%s*         %s more byte%s; --length shows more%s\n", style(STYLE_FAINT),
                      format_count(rest).text, rest == 1 ? "" : "s", style(STYLE_PLAIN));
    dump->shown = event->version;
}

bool dump_ring(const char *path, uint64_t offset, uint64_t length)
{
    struct ring_dump dump = {.offset = offset, .length = length};
    mmb_ring_open_options first = MMB_RING_OPEN_OPTIONS_INIT;
    mmb_ring_info info = MMB_RING_INFO_INIT;
    mmb_ring *ring;
    mmb_error error;

    /* Any version gives the parameters, and damage seldom takes both the latest and the first. */
    first.version = 1;
    if (mmb_ring_open(path, NULL, &ring, NULL) == MMB_ERR_DAMAGED)
        (void)mmb_ring_open(path, &first, &ring, NULL);
    if (ring) {
        info = ring_info_of(ring);
        output_format("%sRing%s\n", style(STYLE_HEADING), style(STYLE_PLAIN));
        PRINT_FIELD("format version:", "%" PRIu32 "\n", info.format_version);
        print_ring_params(ring);
        PRINT_FIELD("versions:", "%" PRIu64 "\n", info.latest_version);
    }

    mmb_status status = mmb_ring_history(path, print_version, &dump, &error);
    if (ring && status == MMB_ERR_DAMAGED)
        output_format("\n%sVersion %" PRIu64 "%s\n%s!! damaged%s; the latest version %s\n",
                      style(STYLE_HEADING), dump.shown + 1, style(STYLE_PLAIN), style(STYLE_BAD),
                      style(STYLE_PLAIN),
                      info.version == info.latest_version ? "can still be used" : "cannot be used");
    if (!ring && !dump.shown) {
        /* The library's complaint, that this is no set, would not be news. */
        struct hexdump bytes = {0};
        (void)mmb_dissect(path, offset, length ? length : UINT64_MAX, hexdump_piece, &bytes, NULL);
        hexdump_end(&bytes);
    }
    mmb_ring_close(ring);
    return status == MMB_OK || complain_as_reader(&error);
}
