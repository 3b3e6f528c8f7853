#include "daemon/learn/grid.h"

/* Grows by half at least, so that growing one at a time takes linear time. */
static size_t capacity_for(size_t needed, size_t present)
{
    if (needed <= present)
        return present;
    return needed > present + present / 2 ? needed : present + present / 2;
}

bool grid_grow(struct grid *grid, uint32_t rows, size_t row_bytes)
{
    /* An odd number of cache lines to a row keeps a column from crowding one cache set. */
    size_t lines = (capacity_for(row_bytes, grid->row_bytes) + VECTOR_BYTES - 1) / VECTOR_BYTES | 1;
    struct grid grown = {
        .rows = (uint32_t)capacity_for(rows ? rows : 1, grid->rows),
        .row_bytes = (uint32_t)(lines * VECTOR_BYTES),
    };
    size_t size = (size_t)grown.rows * grown.row_bytes;
    grown.cells = heap_aligned(VECTOR_BYTES, size);
    if (!grown.cells)
        return false;
    memset(grown.cells, 0, size);
    for (uint32_t row = 0; row < grid->rows; row++)
        memcpy(grid_row(&grown, row), grid_row(grid, row), grid->row_bytes);
    heap_free(grid->cells);
    *grid = grown;
    return true;
}

void grid_clear(struct grid *grid)
{
    memset(grid->cells, 0, (size_t)grid->rows * grid->row_bytes);
}

void grid_scale_floats(struct grid *grid, uint32_t row, uint32_t count, float factor)
{
    float *cells = grid_floats(grid, row);
    for (uint32_t i = 0; i < count; i++)
        cells[i] *= factor;
}

void *grid_detach(struct grid *grid)
{
    void *cells = grid->cells;
    *grid = (struct grid){0};
    return cells;
}

void grid_free(struct grid *grid)
{
    heap_free(grid_detach(grid));
}

void grid_archive(struct grid *grid, uint32_t rows, size_t row_bytes, struct archive *archive)
{
    for (uint32_t row = 0; row < rows && archive->state == ARCHIVE_SOUND; row++)
        archive_bytes(archive, grid_row(grid, row), row_bytes);
}
