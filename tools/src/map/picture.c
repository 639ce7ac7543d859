#include "map/picture.h"

#include "output/stdout.h"
#include "output/style.h"
#include "output/terminal.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#define SHADES 4
#define PHRASE_SIZE (3 * sizeof(struct short_text))

struct pen {
    const char *shades[1 + SHADES]; /* The first is for an empty cell. */
    const char *edge;
    const char *corner;
    const char *tick;
    const char *line;
};

static const struct pen ascii_pen = {{".", ":", "o", "O", "#"}, "|", "+", "+", "-"};
static const struct pen utf8_pen = {{"·", "░", "▒", "▓", "█"}, "│", "┌", "┴", "─"};

struct drawing {
    const struct picture *picture;
    const struct pen *pen;
    __uint128_t total;
    uint64_t darkest; /* The top of the scale. */
    size_t cursor;    /* The column that a caption has reached. */
};

struct short_text format_place(enum axis axis, __int128_t place)
{
    struct short_text out;

    if (axis == AXIS_IPV4)
        return format_readable(MMB_KEYS_IP, (int64_t)place);
    if (axis != AXIS_IPV6)
        return format_signed(place);
    *format_ipv6(out.text, (__uint128_t)place << 64) = '\0';
    return out;
}

static struct short_text label_of_row(const struct picture *picture, size_t row)
{
    return format_place(picture->axis,
                        grid_cell_start(&picture->grid, row * picture->grid.columns));
}

/* The labels depend on the grid, so try ever narrower ones until both fit. */
void picture_lay_out(struct picture *picture, struct interval view)
{
    const bool binary = picture->axis == AXIS_IPV4 || picture->axis == AXIS_IPV6;

    picture->width = terminal_width();
    for (size_t room = GRID_MAX_COLUMNS; room; room--) {
        picture->grid = grid_for(view, binary, room);
        picture->margin = 0;
        for (size_t row = 0; row < picture->grid.rows; row++)
            picture->margin = MAX(picture->margin, (int)strlen(label_of_row(picture, row).text));
        if ((size_t)picture->margin + strlen(" |") + picture->grid.columns <= picture->width)
            break;
    }
}

/* The largest count that a shade stands for. */
static uint64_t shade_limit(const struct drawing *drawing, size_t shade)
{
    return drawing->darkest * shade / SHADES;
}

/* Adds an ASCII phrase to a caption, on a new line if it would not fit. A `key`, if not NULL, is
 * one character to go before it. */
__attribute__((format(printf, 3, 4))) static void caption(struct drawing *drawing, const char *key,
                                                          const char *format, ...)
{
    char phrase[PHRASE_SIZE];
    va_list values;
    va_start(values, format);
    vsnprintf(phrase, sizeof phrase, format, values);
    va_end(values);

    const char *gap = key ? "   " : " ";
    size_t length = strlen(phrase) + (key ? 2 : 0);
    if (drawing->cursor) {
        bool fits = drawing->cursor + strlen(gap) + length <= drawing->picture->width;
        output_format("%s", fits ? gap : "\n");
        drawing->cursor = fits ? drawing->cursor + strlen(gap) : 0;
    }
    if (key)
        output_format("%s ", key);
    output_format("%s", phrase);
    drawing->cursor += length;
}

static void end_caption(struct drawing *drawing)
{
    output_format("\n");
    drawing->cursor = 0;
}

static void draw_title(struct drawing *drawing)
{
    const struct picture *picture = drawing->picture;
    struct short_text total = format_count(drawing->total);

    output_format("%s", style(STYLE_HEADING));
    if (picture->axis == AXIS_POSITIONS) {
        caption(drawing, NULL, "%s %s set", total.text, picture->unit);
    } else if (picture->axis == AXIS_IPV6) {
        caption(drawing, NULL, "Members in %s", total.text);
        caption(drawing, NULL, "of the %s", picture->unit);
    } else {
        caption(drawing, NULL, "%s member%s", total.text, drawing->total == 1 ? "" : "s");
    }
    caption(drawing, NULL, "from %s", format_place(picture->axis, picture->grid.view.low).text);
    caption(drawing, NULL, "to %s", format_place(picture->axis, picture->grid.view.high).text);
    output_format("%s", style(STYLE_PLAIN));
    end_caption(drawing);
}

/* Marks distances from the start of a row, wherever their labels have room. */
static void draw_axis(const struct drawing *drawing)
{
    const struct picture *picture = drawing->picture;
    const struct grid *grid = &picture->grid;
    bool marked[GRID_MAX_COLUMNS] = {0};
    size_t start = (size_t)picture->margin + strlen(" |");
    size_t cursor = 0;

    output_format("%s", style(STYLE_LABEL));
    for (size_t column = 0; column < grid->columns; column += grid->tick) {
        struct short_text label = format_place(picture->axis, (__int128_t)column * grid->cell_size);
        size_t end = start + column + strlen("+") + strlen(label.text);
        marked[column] = start + column > cursor && end <= picture->width;
        if (marked[column]) {
            output_format("%*s+%s", (int)(start + column - cursor), "", label.text);
            cursor = end;
        }
    }
    output_format("%s\n%*s %s", style(STYLE_PLAIN), picture->margin, "", drawing->pen->corner);
    for (size_t column = 0; column < grid->columns; column++)
        output_format("%s", marked[column] ? drawing->pen->tick : drawing->pen->line);
    output_format("\n");
}

static void draw_cell(const struct drawing *drawing, uint64_t count)
{
    size_t shade = 0;
    while (count > shade_limit(drawing, shade))
        shade++;
    if (shade)
        output_format("%s", drawing->pen->shades[shade]);
    else
        output_format("%s%s%s", style(STYLE_FAINT), drawing->pen->shades[0], style(STYLE_PLAIN));
}

static void draw_row(const struct drawing *drawing, size_t row)
{
    const struct picture *picture = drawing->picture;
    const struct grid *grid = &picture->grid;
    int blanks = 0;

    output_format("%s%*s%s %s", style(STYLE_LABEL), picture->margin,
                  label_of_row(picture, row).text, style(STYLE_PLAIN), drawing->pen->edge);
    for (size_t cell = row * grid->columns; cell < (row + 1) * grid->columns; cell++) {
        if (is_empty(grid_cell(grid, cell))) {
            blanks++;
            continue;
        }
        output_format("%*s", blanks, "");
        blanks = 0;
        draw_cell(drawing, picture->counts[cell]);
    }
    output_format("\n");
}

static void draw_legend(struct drawing *drawing)
{
    const struct picture *picture = drawing->picture;
    const char *const *shades = drawing->pen->shades;

    caption(drawing, NULL, "%s per cell",
            picture->axis == AXIS_POSITIONS ? "Number set"
            : picture->axis == AXIS_IPV6    ? "Number with members"
                                            : "Members");
    if (picture->grid.cell_size > 1)
        caption(drawing, NULL, "of %s %s", format_count(picture->grid.cell_size).text,
                picture->unit);
    end_caption(drawing);

    caption(drawing, shades[0], "none");
    for (size_t shade = 1; shade <= SHADES; shade++) {
        uint64_t least = shade_limit(drawing, shade - 1) + 1;
        uint64_t most = shade_limit(drawing, shade);
        if (least > most)
            continue;
        const struct short_text from = format_count(least);
        const struct short_text to = format_count(most);
        if (least == most)
            caption(drawing, shades[shade], "%s", to.text);
        else if (strlen("# -") + strlen(from.text) + strlen(to.text) <= picture->width)
            caption(drawing, shades[shade], "%s-%s", from.text, to.text);
        else
            caption(drawing, shades[shade], "up to %s", to.text);
    }
    end_caption(drawing);
}

void picture_draw(const struct picture *picture)
{
    struct drawing drawing = {picture, .pen = terminal_is_utf8() ? &utf8_pen : &ascii_pen};

    /* Against its busiest cell, any filter would look full. */
    drawing.darkest = picture->axis == AXIS_POSITIONS ? picture->grid.cell_size : 0;
    for (size_t i = 0; i < picture->grid.rows * picture->grid.columns; i++) {
        drawing.total += picture->counts[i];
        drawing.darkest = MAX(drawing.darkest, picture->counts[i]);
    }

    draw_title(&drawing);
    draw_axis(&drawing);
    for (size_t row = 0; row < picture->grid.rows; row++)
        draw_row(&drawing, row);
    output_format("\n");
    draw_legend(&drawing);
}
