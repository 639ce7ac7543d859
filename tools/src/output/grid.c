#include "output/grid.h"

static uint64_t next_round(uint64_t number, bool binary)
{
    uint64_t leading = number;
    while (leading >= 10)
        leading /= 10;
    return !binary && leading == 2 ? number / 2 * 5 : number * 2;
}

/* The multiple of `step` at or below `value`, or the value itself if there is none. */
static int64_t round_down(int64_t value, int64_t step)
{
    int64_t rounded;
    return __builtin_sub_overflow(value, (value % step + step) % step, &rounded) ? value : rounded;
}

struct grid grid_for(mmb_range view, mmb_key_rule rule, size_t room)
{
    const bool binary = rule == MMB_KEYS_IP;
    const size_t sections = binary ? 4 : 5;
    const uint64_t length = (uint64_t)(view.high - view.low) + 1;
    struct grid grid = {.view = view, .columns = sections};

    for (size_t wider; grid.columns < length; grid.columns = wider) {
        wider = next_round(grid.columns, binary);
        if (wider > room || wider > GRID_MAX_COLUMNS)
            break;
    }
    grid.tick = grid.columns / sections;

    for (grid.cell_size = 1;; grid.cell_size = next_round(grid.cell_size, binary)) {
        int64_t row_size = (int64_t)(grid.cell_size * grid.columns);
        grid.origin = round_down(view.low, row_size);
        grid.rows = (size_t)((view.high - grid.origin) / row_size) + 1;
        if (grid.rows <= GRID_MAX_ROWS)
            return grid;
    }
}

int64_t grid_row_start(const struct grid *grid, size_t row)
{
    return grid->origin + (int64_t)(row * grid->columns * grid->cell_size);
}

mmb_range grid_cell(const struct grid *grid, size_t row, size_t column)
{
    /* Distances from the origin cannot overflow, as values past the view could. */
    int64_t first = (int64_t)((row * grid->columns + column) * grid->cell_size);
    int64_t last = first + (int64_t)grid->cell_size - 1;
    int64_t view_first = grid->view.low - grid->origin;
    int64_t view_last = grid->view.high - grid->origin;

    first = first > view_first ? first : view_first;
    last = last < view_last ? last : view_last;
    return first > last ? (mmb_range){1, 0}
                        : (mmb_range){grid->origin + first, grid->origin + last};
}
