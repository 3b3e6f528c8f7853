/* The centres of a kernel expansion and their coefficients. It grows as centres arrive. */
#pragma once

#include "daemon/learn/grid.h"
#include "daemon/learn/numeric.h"
#include "daemon/learn/simd/simd.h"

struct dictionary {
    struct grid coordinates;  /* a row for each dimension */
    struct grid coefficients; /* a row for each function that shares the centres */
    struct grid traits;
    uint32_t count;
};

enum centre_trait {
    CENTRE_SELF,   /* K(c, c) */
    CENTRE_ENERGY, /* of the gradient that moves it */
    CENTRE_TRAITS,
};

bool dictionary_reserve(struct dictionary *dictionary, uint32_t dimensions, uint32_t functions,
                        uint32_t centres);
void dictionary_archive(struct dictionary *dictionary, uint32_t dimensions, uint32_t functions,
                        uint32_t budget, struct archive *archive);
void dictionary_free(struct dictionary *dictionary);

static inline uint32_t dictionary_columns(const struct dictionary *dictionary)
{
    return round_up(dictionary->count, CENTRE_BLOCK);
}

static inline struct panel dictionary_panel(const struct dictionary *dictionary,
                                            const struct grid *grid, uint32_t rows)
{
    return (struct panel){grid_floats(grid, 0), grid->row_bytes / sizeof(float), rows,
                          dictionary_columns(dictionary)};
}

static inline float *panel_cell(const struct panel *panel, uint32_t row, uint32_t column)
{
    return panel->cells + row * panel->stride + column;
}
