#include "commands/command.h"
#include "output/report.h"
#include "output/style.h"
#include "output/terminal.h"
#include "ring/describe.h"
#include "ring/rings.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

enum {
    WIDEST_NAME = 40, /* A longer one pushes its own line to the right. */
    FIGURES_WIDTH = sizeof "  1000000  100.00%  -100.0%  " - 1,
    SHORTEST_BAR = 10,
    LONGEST_BAR = 60,
};

/* Beyond this, skew is coloured. */
#define NOTABLE_SKEW 0.05

static struct settings {
    struct snapshot_choice snapshot;
    bool json;
    enum color_choice color;
} settings;

struct layout {
    size_t name_width;
    size_t zone_width; /* 0 if no node has one. */
    int decimals;      /* Of a share. */
    double scale;      /* Cells for all the keys. */
    bool utf8;
};

static struct layout layout_for(const struct load *loads, uint32_t count)
{
    struct layout layout = {.name_width = strlen("node"),
                            .decimals = 2 + (count > 100) + (count > 1000),
                            .utf8 = terminal_is_utf8()};
    double largest = 0;

    for (const struct load *load = loads; load < loads + count; load++) {
        const size_t width = text_width(load->node.name);
        layout.name_width = MAX(layout.name_width, MIN(width, WIDEST_NAME));
        if (load->zone)
            layout.zone_width = MAX(MAX(layout.zone_width, strlen("zone")),
                                    MIN(text_width(load->zone), WIDEST_NAME));
        largest = MAX(largest, MAX(load->share, load->fair));
    }
    /* One cell is for the mark, and one for rounding. */
    const size_t taken =
        layout.name_width + (layout.zone_width ? layout.zone_width + 2 : 0) + FIGURES_WIDTH + 2;
    const size_t room = MAX(terminal_width(), taken + SHORTEST_BAR) - taken;
    layout.scale = (double)MIN(room, LONGEST_BAR) / largest;
    return layout;
}

static void print_cells(enum style color, const char *cell, size_t count)
{
    output_format("%s", style(color));
    while (count--)
        output_format("%s", cell);
}

static size_t cells_for(const struct layout *layout, double share)
{
    const double rounded = share * layout->scale + 0.5;
    return share > 0 ? (size_t)rounded : 0;
}

static void print_column(const char *text, size_t width)
{
    if (width)
        output_format("%s%*s  ", text, (int)(width - MIN(width, text_width(text))), "");
}

static void print_row(const struct layout *layout, const struct load *load)
{
    const bool notable = load->skew > NOTABLE_SKEW || load->skew < -NOTABLE_SKEW;

    print_column(load->node.name, layout->name_width);
    print_column(load->zone ? load->zone : "-", layout->zone_width);
    output_format("%7" PRIu32 "  %6.*f%%  %s%7s%s  ", load->node.weight, layout->decimals,
                  100 * load->share, style(notable ? STYLE_WARNING : STYLE_PLAIN),
                  format_skew(load->skew).text, style(STYLE_PLAIN));

    /* The difference is rounded by itself, so that a slight one never shows as a whole cell. */
    const size_t fair = cells_for(layout, load->fair);
    const size_t lack = cells_for(layout, load->fair - load->share);
    const char *full = layout->utf8 ? "█" : "#";
    print_cells(STYLE_GOOD, full, fair - lack);
    print_cells(STYLE_FAINT, layout->utf8 ? "·" : ".", lack);
    print_cells(STYLE_PLAIN, layout->utf8 ? "│" : "|", 1);
    print_cells(STYLE_WARNING, full, cells_for(layout, load->share - load->fair));
    output_format("%s\n", style(STYLE_PLAIN));
}

static bool print_chart(const mmb_ring *ring, const struct load *loads, uint32_t count)
{
    const struct layout layout = layout_for(loads, count);

    style_start(settings.color);
    print_ring_params(ring);
    print_ring_state(ring);
    output_format("\n%s", style(STYLE_HEADING));
    print_column("node", layout.name_width);
    print_column("zone", layout.zone_width);
    output_format("%7s  %7s  %7s%s  %s%s is fair%s\n", "weight", "share", "skew",
                  style(STYLE_PLAIN), style(STYLE_FAINT), layout.utf8 ? "│" : "|",
                  style(STYLE_PLAIN));
    for (uint32_t i = 0; i < count; i++)
        print_row(&layout, &loads[i]);
    return true;
}

static bool print_json(const mmb_ring *ring, const struct load *loads, uint32_t count)
{
    json_t *nodes = json_array();
    /* clang-format off */
    for (const struct load *load = loads; load < loads + count; load++)
        nodes = with_item(nodes, json_pack("{s:s, s:s?, s:I, s:f, s:f}",
                                           "name", load->node.name,
                                           "zone", load->zone,
                                           "weight", (json_int_t)load->node.weight,
                                           "share", load->share,
                                           "fair_share", load->fair));
    /* clang-format on */
    return report_json(describe_ring(ring, json_pack("{s:o}", "nodes", nodes)));
}

static int compare_loads(const void *a, const void *b)
{
    return strverscmp(((const struct load *)a)->node.name, ((const struct load *)b)->node.name);
}

static int run(struct words operands)
{
    static struct load loads[MMB_MAX_NODES];
    mmb_ring *ring = open_ring(operands.items[0], settings.snapshot);
    if (!ring)
        return EXIT_TROUBLE;

    const mmb_ring_info info = ring_info_of(ring);
    for (uint32_t node = 0; node < info.node_count; node++)
        loads[node] = load_of(ring, &info, node);
    qsort(loads, info.node_count, sizeof *loads, compare_loads);
    const bool shown = (settings.json ? print_json : print_chart)(ring, loads, info.node_count);
    mmb_ring_close(ring);
    return shown ? EXIT_SUCCESS : EXIT_TROUBLE;
}

#define AT(member) offsetof(struct settings, member)

static const struct option_group own_options = {
    "Options",
    (const struct option_spec[]){
        {"json", 0, NULL, "print one JSON object", read_flag, AT(json)},
        {0},
    },
};

const struct command ring_show_command = {
    .name = "ring show",
    .synopsis = "RING [OPTION...]",
    .summary = "draw each node's share of the keys",
    .description = "Print each node's weight and share of the keys. Its bar has a mark at the\n"
                   "share that its weight makes fair, and its skew is how far it is from that.\n",
    .min_operands = 1,
    .max_operands = 1,
    .options =
        (const struct option_use[]){
            {&own_options, 0}, {&snapshot_options, AT(snapshot)}, {&color_options, AT(color)}, {0}},
    .settings = &settings,
    .run = run,
};
