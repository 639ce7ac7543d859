#include "commands/command.h"
#include "output/report.h"
#include "output/style.h"
#include "output/terminal.h"
#include "ring/describe.h"
#include "ring/rings.h"

#include <inttypes.h>
#include <string.h>

#define FIGURES_WIDTH (sizeof "version  2026-01-31T12:00:00Z  nodes  100.00%  " - 1)
#define ELISION_WIDTH (sizeof " and 9,999 more" - 1)

static struct settings {
    bool json;
    enum color_choice color;
} settings;

static int compare_nodes(const void *a, const void *b, void *nodes)
{
    const mmb_node *changed = nodes;
    return strverscmp(changed[*(const uint32_t *)a].name, changed[*(const uint32_t *)b].name);
}

/* The changed nodes' indexes, in the order of `ring show`. They last until the next call. */
static const uint32_t *sort_changed(const mmb_ring_event *event)
{
    static uint32_t order[MMB_MAX_NODES];

    for (uint32_t i = 0; i < event->changed_count; i++)
        order[i] = i;
    qsort_r(order, event->changed_count, sizeof *order, compare_nodes, (void *)event->changed);
    return order;
}

/* As they could be typed, and as many as fit the line. */
static void print_nodes(const mmb_ring_event *event, size_t column)
{
    const uint32_t *order = sort_changed(event);
    const size_t width = terminal_width();

    for (uint32_t i = 0; i < event->changed_count; i++) {
        const struct operand_text word = format_operand(event, order[i]);
        const uint32_t left = event->changed_count - i;

        column += 1 + text_width(word.text);
        if (i > 0 && column + (left > 1 ? ELISION_WIDTH : 0) > width) {
            output_format(" %sand %s more%s", style(STYLE_FAINT), format_count(left).text,
                          style(STYLE_PLAIN));
            return;
        }
        output_format(" %s", word.text);
    }
}

static void print_event(void *context, const mmb_ring_event *event)
{
    const char *action = action_name(event->action);
    const bool first = event->action == MMB_RING_CREATE;
    (void)context;

    if (first)
        output_format("%s%7s  %-20s  %5s  %7s  %s%s\n", style(STYLE_HEADING), "version", "time",
                      "nodes", "moved", "change", style(STYLE_PLAIN));
    output_format("%7" PRIu64 "  %-20s  %5" PRIu32 "  %7s  %s%s%s", event->version,
                  format_time(event->time).text, event->node_count,
                  first ? "-" : format_share(event->moved).text, style(STYLE_LABEL), action,
                  style(STYLE_PLAIN));
    size_t column = FIGURES_WIDTH + strlen(action);

    /* A zone is shown only if all the nodes that were added have the same one. */
    const char *zone = event->action == MMB_RING_ADD ? event->zones[0] : NULL;
    for (uint32_t i = 1; zone && i < event->changed_count; i++)
        if (!event->zones[i] || strcmp(event->zones[i], zone) != 0)
            zone = NULL;
    if (zone) {
        output_format(" --zone %s", zone);
        column += strlen(" --zone ") + text_width(zone);
    }
    print_nodes(event, column);
    if (event->reverted_to)
        output_format(" %" PRIu64, event->reverted_to);
    output_format("\n");
}

static void gather_event(void *context, const mmb_ring_event *event)
{
    json_t **versions = context;
    const uint32_t *order = sort_changed(event);
    json_t *changed = json_array();

    /* clang-format off */
    for (uint32_t i = 0; i < event->changed_count; i++)
        changed = with_item(changed, json_pack("{s:s, s:I, s:s?}",
                                               "name", event->changed[order[i]].name,
                                               "weight", (json_int_t)event->changed[order[i]].weight,
                                               "zone", event->zones[order[i]]));
    json_t *reverted_to = event->reverted_to ? json_integer((json_int_t)event->reverted_to) : NULL;
    *versions = with_item(*versions, json_pack("{s:I, s:s, s:s, s:o, s:o?, s:I, s:f}",
                                               "version", (json_int_t)event->version,
                                               "time", format_time(event->time).text,
                                               "action", action_name(event->action),
                                               "changed", changed,
                                               "reverted_to", reverted_to,
                                               "node_count", (json_int_t)event->node_count,
                                               "moved", event->moved));
    /* clang-format on */
}

static int run(struct words operands)
{
    const char *path = operands.items[0];

    style_start(settings.color);
    if (!settings.json)
        return read_history(path, print_event, NULL) ? EXIT_SUCCESS : EXIT_TROUBLE;

    json_t *versions = json_array();
    if (read_history(path, gather_event, &versions))
        return report_json(versions) ? EXIT_SUCCESS : EXIT_TROUBLE;
    json_decref(versions);
    return EXIT_TROUBLE;
}

#define AT(member) offsetof(struct settings, member)

static const struct option_group own_options = {
    "Options",
    (const struct option_spec[]){
        {"json", 0, NULL, "print one JSON array, which leaves out no node", read_flag, AT(json)},
        {0},
    },
};

const struct command ring_log_command = {
    .name = "ring log",
    .synopsis = "RING [--json]",
    .summary = "list the versions",
    .description = "Print each version of RING, from 1: when it was made, how many nodes it has,\n"
                   "the share of keys that it moved, and what changed.\n",
    .min_operands = 1,
    .max_operands = 1,
    .options = (const struct option_use[]){{&own_options, 0}, {&color_options, AT(color)}, {0}},
    .settings = &settings,
    .run = run,
};
