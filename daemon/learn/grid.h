/* A growable table of numbers whose rows are, as a rule, aligned and padded for vector loads.
 *
 * It knows only its capacity: the owner knows how much is in use. Cells start as zero, and owners
 * keep the unused ones so; that lets vector loops run over the padding. */
#pragma once

#include "daemon/learn/archive.h"

enum { VECTOR_BYTES = 64 }; /* of the widest target */

struct grid {
    char *cells;
    uint32_t rows, row_bytes;
};

bool grid_grow(struct grid *grid, uint32_t rows, size_t row_bytes, size_t alignment);
void grid_clear(struct grid *grid);
void grid_scale_floats(struct grid *grid, uint32_t row, uint32_t count, float factor);
void *grid_detach(struct grid *grid); /* its cells become the caller's to free */
void grid_free(struct grid *grid);
void grid_archive(struct grid *grid, uint32_t rows, size_t row_bytes, struct archive *archive);

/* For rows with a cell for each slot and the spare one (row.h). They may be unaligned. */
bool grid_reserve_slots(struct grid *grid, uint32_t rows, uint32_t slots, size_t cell_bytes);

static inline bool grid_fits(const struct grid *grid, uint32_t rows, size_t row_bytes)
{
    return rows <= grid->rows && row_bytes <= grid->row_bytes;
}

static inline bool grid_reserve(struct grid *grid, uint32_t rows, size_t row_bytes)
{
    return grid_fits(grid, rows, row_bytes) || grid_grow(grid, rows, row_bytes, VECTOR_BYTES);
}

/* For rows that need neither alignment nor padding, such as those that no vector loop reads. */
static inline bool grid_reserve_unaligned(struct grid *grid, uint32_t rows, size_t row_bytes)
{
    return grid_fits(grid, rows, row_bytes) || grid_grow(grid, rows, row_bytes, sizeof(double));
}

static inline bool grid_reserve_list(struct grid *grid, size_t bytes)
{
    return grid_reserve_unaligned(grid, 1, bytes);
}

static inline void *grid_row(const struct grid *grid, uint32_t row)
{
    return grid->cells + (size_t)row * grid->row_bytes;
}

static inline float *grid_floats(const struct grid *grid, uint32_t row)
{
    return grid_row(grid, row);
}

static inline double *grid_doubles(const struct grid *grid, uint32_t row)
{
    return grid_row(grid, row);
}
