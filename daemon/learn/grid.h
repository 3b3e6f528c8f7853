/* A growable table of numbers whose rows are aligned and padded for vector loads.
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

bool grid_grow(struct grid *grid, uint32_t rows, size_t row_bytes);
void grid_clear(struct grid *grid);
void grid_scale_floats(struct grid *grid, uint32_t row, uint32_t count, float factor);
void *grid_detach(struct grid *grid); /* its cells become the caller's to free */
void grid_free(struct grid *grid);
void grid_archive(struct grid *grid, uint32_t rows, size_t row_bytes, struct archive *archive);

static inline bool grid_reserve(struct grid *grid, uint32_t rows, size_t row_bytes)
{
    return (rows <= grid->rows && row_bytes <= grid->row_bytes) || grid_grow(grid, rows, row_bytes);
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
