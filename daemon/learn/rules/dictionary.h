/* The centres of a kernel expansion and their coefficients. It grows as centres arrive. */
#pragma once

#include "daemon/learn/panel.h"

struct dictionary {
    struct grid coordinates;  /* a row for each dimension */
    struct grid coefficients; /* a row for each function that shares the centres */
    struct grid traits;
    uint32_t count;
};

enum centre_trait {
    CENTRE_SELF,      /* K(c, c) */
    CENTRE_MASS,      /* how much would be lost without it */
    CENTRE_NEIGHBOUR, /* the number of a centre close by */
    CENTRE_CLOSENESS, /* K between the two, as far as is known */
    CENTRE_TRAITS,
};

bool dictionary_reserve(struct dictionary *dictionary, uint32_t dimensions, uint32_t functions,
                        uint32_t centres);
void dictionary_archive(struct dictionary *dictionary, uint32_t dimensions, uint32_t functions,
                        uint32_t budget, struct archive *archive);
void dictionary_free(struct dictionary *dictionary);

static inline float *dictionary_trait(const struct dictionary *dictionary, enum centre_trait trait)
{
    return grid_floats(&dictionary->traits, trait);
}

static inline uint32_t dictionary_columns(const struct dictionary *dictionary)
{
    return round_up(dictionary->count, CENTRE_BLOCK);
}

static inline struct panel dictionary_panel(const struct dictionary *dictionary,
                                            const struct grid *grid, uint32_t rows)
{
    return grid_panel(grid, rows, dictionary_columns(dictionary));
}
