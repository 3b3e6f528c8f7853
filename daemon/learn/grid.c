#include "daemon/learn/grid.h"

enum {
    SMALL_GRID = 2048, /* bytes: so few that copying them at each growth costs little */
    SHORT_ROW = 4 * VECTOR_BYTES,
};

/* A large grid grows by half at least, so that growing one at a time takes linear time. */
static size_t capacity_for(const struct grid *grid, size_t needed, size_t present)
{
    if (needed <= present)
        return present;
    size_t ample = (size_t)grid->rows * grid->row_bytes < SMALL_GRID ? 0 : present + present / 2;
    return needed > ample ? needed : ample;
}

static size_t stride_for(size_t row_bytes, size_t alignment)
{
    size_t units = (row_bytes + alignment - 1) / alignment;
    /* An odd number of cache lines to a row keeps a column from crowding one cache set. */
    bool odd = alignment == VECTOR_BYTES && row_bytes > SHORT_ROW;
    return (units | (odd || units == 0)) * alignment;
}

bool grid_grow(struct grid *grid, uint32_t rows, size_t row_bytes, size_t alignment)
{
    struct grid grown = {
        .rows = (uint32_t)capacity_for(grid, rows ? rows : 1, grid->rows),
        .row_bytes =
            (uint32_t)stride_for(capacity_for(grid, row_bytes, grid->row_bytes), alignment),
    };
    size_t size = (size_t)grown.rows * grown.row_bytes;
    grown.cells = heap_aligned(alignment, size);
    if (!grown.cells)
        return false;
    memset(grown.cells, 0, size);
    for (uint32_t row = 0; row < grid->rows; row++)
        memcpy(grid_row(&grown, row), grid_row(grid, row), grid->row_bytes);
    grid_free(grid);
    *grid = grown;
    return true;
}

bool grid_reserve_slots(struct grid *grid, uint32_t rows, uint32_t slots, size_t cell_bytes)
{
    /* Without slots only the spare cell is read, and none is written, so one zero serves all. */
    static const union {
        double wide;
        float narrow;
    } zero;
    if (slots == 0) {
        grid->cells = grid->rows > 0 ? grid->cells : (char *)&zero;
        return true;
    }
    size_t vectors = (slots * cell_bytes + VECTOR_BYTES - 1) / VECTOR_BYTES * VECTOR_BYTES;
    size_t with_spare = (slots + 1) * cell_bytes;
    size_t row_bytes = vectors > with_spare ? vectors : with_spare;
    /* Aligning the shortest rows would nearly double them. */
    return grid_fits(grid, rows, row_bytes) ||
           grid_grow(grid, rows, row_bytes, vectors > VECTOR_BYTES ? VECTOR_BYTES : sizeof(double));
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
    void *cells = grid->rows > 0 ? grid->cells : NULL;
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
