#include "commands/command.h"
#include "options/params.h"
#include "output/format.h"
#include "output/grid.h"
#include "output/stdout.h"
#include "output/style.h"
#include "output/terminal.h"
#include "sets/open.h"

#include <mmbits/inspect.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define SHADES 4
#define PHRASE_SIZE (3 * sizeof(struct short_text))

static struct settings {
    mmb_range span; /* Empty if not given. */
    enum color_choice color;
} settings = {.span = {1, 0}};

struct pen {
    const char *shades[1 + SHADES]; /* The first is for an empty cell. */
    const char *edge;
    const char *corner;
    const char *tick;
    const char *line;
};

static const struct pen ascii_pen = {{".", ":", "o", "O", "#"}, "|", "+", "+", "-"};
static const struct pen utf8_pen = {{"·", "░", "▒", "▓", "█"}, "│", "┌", "┴", "─"};

/* A filter has no values, so its axis is its positions, as integers from zero. */
struct picture {
    bool exact;
    mmb_key_rule rule;
    const char *unit; /* What the axis counts. */
    mmb_range whole;

    struct grid grid;
    uint64_t counts[GRID_MAX_ROWS][GRID_MAX_COLUMNS];
    uint64_t total;
    uint64_t darkest; /* The top of the scale. */

    const struct pen *pen;
    size_t width;
    int margin;    /* For the labels of rows. */
    size_t cursor; /* The column that a caption has reached. */
};

static bool is_empty(mmb_range range)
{
    return range.low > range.high;
}

static bool choose_axis(struct picture *picture, mmb_set *set)
{
    mmb_params params = params_of(set);
    mmb_info info = MMB_INFO_INIT;
    mmb_error error;

    picture->exact = mmb_kind_has(params.kind, MMB_TRAIT_HAS_SPAN);
    if (picture->exact) {
        picture->rule = params.keys;
        picture->unit = values_noun(params.keys);
        picture->whole = span_of(&params);
        return true;
    }
    if (mmb_get_info(set, &info, &error) != MMB_OK)
        return complain_of(&error);
    picture->rule = MMB_KEYS_INT;
    picture->unit = positions_noun(params.kind);
    picture->whole = (mmb_range){0, (int64_t)info.bits - 1};
    return true;
}

/* The view is empty only for a set without members. */
static bool choose_view(const struct picture *picture, mmb_set *set, const char *path,
                        mmb_range *view)
{
    mmb_error error;

    *view = picture->whole;
    if (is_empty(settings.span))
        return !picture->exact || mmb_bounds(set, view, &error) == MMB_OK || complain_of(&error);

    if (settings.span.low > view->low)
        view->low = settings.span.low;
    if (settings.span.high < view->high)
        view->high = settings.span.high;
    return !is_empty(*view) ||
           complain("%s: --span lies outside its %s, which run from %s to %s", path, picture->unit,
                    format_readable(picture->rule, picture->whole.low).text,
                    format_readable(picture->rule, picture->whole.high).text);
}

static int label_width(const struct grid *grid, mmb_key_rule rule)
{
    size_t widest = 0;
    for (size_t row = 0; row < grid->rows; row++) {
        size_t width = strlen(format_readable(rule, grid_row_start(grid, row)).text);
        widest = width > widest ? width : widest;
    }
    return (int)widest;
}

/* The labels depend on the grid, so try ever narrower ones until both fit. */
static void lay_out(struct picture *picture, mmb_range view)
{
    for (size_t room = GRID_MAX_COLUMNS; room; room--) {
        picture->grid = grid_for(view, picture->rule, room);
        picture->margin = label_width(&picture->grid, picture->rule);
        if ((size_t)picture->margin + strlen(" |") + picture->grid.columns <= picture->width)
            break;
    }
}

static bool count_cells(struct picture *picture, mmb_set *set)
{
    const struct grid *grid = &picture->grid;
    mmb_error error;

    /* Against its busiest cell, any filter would look full. */
    picture->darkest = picture->exact ? 0 : grid->cell_size;
    for (size_t row = 0; row < grid->rows; row++) {
        for (size_t column = 0; column < grid->columns; column++) {
            mmb_range cell = grid_cell(grid, row, column);
            uint64_t *count = &picture->counts[row][column];
            if (!is_empty(cell) &&
                mmb_count_bits_set(set, (uint64_t)(cell.low - picture->whole.low),
                                   (uint64_t)(cell.high - cell.low) + 1, count, &error) != MMB_OK)
                return complain_of(&error);
            picture->total += *count;
            if (*count > picture->darkest)
                picture->darkest = *count;
        }
    }
    return true;
}

/* The largest count that a shade stands for. */
static uint64_t shade_limit(const struct picture *picture, size_t shade)
{
    return picture->darkest * shade / SHADES;
}

/* Adds an ASCII phrase to a caption, on a new line if it would not fit. A `key`, if not NULL, is
 * one character to go before it. */
__attribute__((format(printf, 3, 4))) static void caption(struct picture *picture, const char *key,
                                                          const char *format, ...)
{
    char phrase[PHRASE_SIZE];
    va_list values;
    va_start(values, format);
    vsnprintf(phrase, sizeof phrase, format, values);
    va_end(values);

    const char *gap = key ? "   " : " ";
    size_t length = strlen(phrase) + (key ? 2 : 0);
    if (picture->cursor) {
        bool fits = picture->cursor + strlen(gap) + length <= picture->width;
        output_format("%s", fits ? gap : "\n");
        picture->cursor = fits ? picture->cursor + strlen(gap) : 0;
    }
    if (key)
        output_format("%s ", key);
    output_format("%s", phrase);
    picture->cursor += length;
}

static void end_caption(struct picture *picture)
{
    output_format("\n");
    picture->cursor = 0;
}

static void draw_title(struct picture *picture)
{
    struct short_text total = format_count(picture->total);

    output_format("%s", style(STYLE_HEADING));
    if (picture->exact)
        caption(picture, NULL, "%s member%s", total.text, picture->total == 1 ? "" : "s");
    else
        caption(picture, NULL, "%s %s set", total.text, picture->unit);
    caption(picture, NULL, "from %s", format_readable(picture->rule, picture->grid.view.low).text);
    caption(picture, NULL, "to %s", format_readable(picture->rule, picture->grid.view.high).text);
    output_format("%s", style(STYLE_PLAIN));
    end_caption(picture);
}

static struct short_text distance_to(const struct picture *picture, size_t column)
{
    return format_readable(picture->rule, (int64_t)(column * picture->grid.cell_size));
}

/* Marks distances from the start of a row, wherever their labels have room. */
static void draw_axis(const struct picture *picture)
{
    const struct grid *grid = &picture->grid;
    bool marked[GRID_MAX_COLUMNS] = {0};
    size_t start = (size_t)picture->margin + strlen(" |");
    size_t cursor = 0;

    output_format("%s", style(STYLE_LABEL));
    for (size_t column = 0; column < grid->columns; column += grid->tick) {
        struct short_text label = distance_to(picture, column);
        size_t end = start + column + strlen("+") + strlen(label.text);
        marked[column] = start + column > cursor && end <= picture->width;
        if (marked[column]) {
            output_format("%*s+%s", (int)(start + column - cursor), "", label.text);
            cursor = end;
        }
    }
    output_format("%s\n%*s %s", style(STYLE_PLAIN), picture->margin, "", picture->pen->corner);
    for (size_t column = 0; column < grid->columns; column++)
        output_format("%s", marked[column] ? picture->pen->tick : picture->pen->line);
    output_format("\n");
}

static void draw_cell(const struct picture *picture, uint64_t count)
{
    size_t shade = 0;
    while (count > shade_limit(picture, shade))
        shade++;
    if (shade)
        output_format("%s", picture->pen->shades[shade]);
    else
        output_format("%s%s%s", style(STYLE_FAINT), picture->pen->shades[0], style(STYLE_PLAIN));
}

static void draw_row(const struct picture *picture, size_t row)
{
    const struct grid *grid = &picture->grid;
    int blanks = 0;

    output_format("%s%*s%s %s", style(STYLE_LABEL), picture->margin,
                  format_readable(picture->rule, grid_row_start(grid, row)).text,
                  style(STYLE_PLAIN), picture->pen->edge);
    for (size_t column = 0; column < grid->columns; column++) {
        if (is_empty(grid_cell(grid, row, column))) {
            blanks++;
            continue;
        }
        output_format("%*s", blanks, "");
        blanks = 0;
        draw_cell(picture, picture->counts[row][column]);
    }
    output_format("\n");
}

static void draw_legend(struct picture *picture)
{
    const char *const *shades = picture->pen->shades;

    caption(picture, NULL, "%s per cell", picture->exact ? "Members" : "Number set");
    if (picture->grid.cell_size > 1)
        caption(picture, NULL, "of %s %s", format_count(picture->grid.cell_size).text,
                picture->unit);
    end_caption(picture);

    caption(picture, shades[0], "none");
    for (size_t shade = 1; shade <= SHADES; shade++) {
        uint64_t least = shade_limit(picture, shade - 1) + 1;
        uint64_t most = shade_limit(picture, shade);
        if (least == most)
            caption(picture, shades[shade], "%s", format_count(most).text);
        else if (least < most)
            caption(picture, shades[shade], "%s-%s", format_count(least).text,
                    format_count(most).text);
    }
    end_caption(picture);
}

static bool draw(mmb_set *set, const char *path)
{
    struct picture picture = {.pen = terminal_is_utf8() ? &utf8_pen : &ascii_pen,
                              .width = terminal_width()};
    mmb_range view;

    if (!choose_axis(&picture, set) || !choose_view(&picture, set, path, &view))
        return false;
    if (is_empty(view))
        return output_format("no members\n");
    lay_out(&picture, view);
    if (!count_cells(&picture, set))
        return false;

    draw_title(&picture);
    draw_axis(&picture);
    for (size_t row = 0; row < picture.grid.rows; row++)
        draw_row(&picture, row);
    output_format("\n");
    draw_legend(&picture);
    return true;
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

#define AT(member) offsetof(struct settings, member)

static const struct option_group own_options = {
    "Options",
    (const struct option_spec[]){
        {"span", 0, "LO:HI", "show only these values, or these bits of a filter", read_range,
         AT(span)},
        {0},
    },
};

const struct command map_command = {
    .name = "map",
    .synopsis = "FILE [--span LO:HI]",
    .summary = "draw where a set's bits are",
    .description = "Draw the density of a bitmap or tally from its smallest member to its\n"
                   "largest, or that of a filter's bits. Rows read from left to right.\n",
    .min_operands = 1,
    .max_operands = 1,
    .options = (const struct option_use[]){{&own_options, 0}, {&color_options, AT(color)}, {0}},
    .settings = &settings,
    .run = run,
};
