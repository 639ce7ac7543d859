#include "map/grid.h"

static uint64_t next_round(uint64_t number, bool binary)
{
    uint64_t leading = number;
    while (leading >= 10)
        leading /= 10;
    return !binary && leading == 2 ? number / 2 * 5 : number * 2;
}

struct grid grid_for(struct interval view, bool binary, size_t room)
{
    const size_t sections = binary ? 4 : 5;
    struct grid grid = {.view = view, .columns = sections};

    for (size_t wider; grid.columns <= view.high - view.low; grid.columns = wider) {
        wider = next_round(grid.columns, binary);
        if (wider > room || wider > GRID_MAX_COLUMNS)
            break;
    }
    grid.tick = grid.columns / sections;

    for (grid.cell_size = 1;; grid.cell_size = next_round(grid.cell_size, binary)) {
        const __int128_t row_size = (__int128_t)grid.cell_size * grid.columns;
        grid.origin = view.low - (view.low % row_size + row_size) % row_size;
        grid.rows = (size_t)((view.high - grid.origin) / row_size) + 1;
        if (grid.rows <= GRID_MAX_ROWS)
            return grid;
    }
}

__int128_t grid_cell_start(const struct grid *grid, size_t cell)
{
    return grid->origin + (__int128_t)cell * grid->cell_size;
}

struct interval grid_cell(const struct grid *grid, size_t cell)
{
    const __int128_t start = grid_cell_start(grid, cell);
    return overlap_of(grid->view, (struct interval){start, start + grid->cell_size - 1});
}
