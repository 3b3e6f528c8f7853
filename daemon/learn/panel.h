/* A grid of floats as the vector loops see it: a column for each centre. */
#pragma once

#include "daemon/learn/grid.h"
#include "daemon/learn/numeric.h"
#include "daemon/learn/simd/simd.h"

static inline struct panel grid_panel(const struct grid *grid, uint32_t rows, uint32_t columns)
{
    return (struct panel){grid_floats(grid, 0), grid->row_bytes / sizeof(float), rows, columns};
}

static inline float *panel_cell(const struct panel *panel, uint32_t row, uint32_t column)
{
    return panel->cells + row * panel->stride + column;
}

/* The column with the least of `count` values, whose padding is overwritten. */
static inline uint32_t panel_least(float *values, uint32_t count, const struct simd *simd)
{
    uint32_t columns = round_up(count, CENTRE_BLOCK);
    for (uint32_t j = count; j < columns; j++)
        values[j] = INFINITY;
    uint32_t least = simd->smallest(columns, values);
    return least < count ? least : 0;
}
