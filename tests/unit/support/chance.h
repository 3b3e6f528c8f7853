/* Seeded random numbers. UNIT_SEED=N in the environment moves every seed, which shows whether a
 * test hinges on its own. */
#pragma once

#include <stdint.h>

struct chance {
    uint64_t state;
};

struct chance chance_seeded(uint64_t seed);
uint64_t chance_bits(struct chance *chance);
uint32_t chance_below(struct chance *chance, uint32_t bound);
double chance_uniform(struct chance *chance, double low, double high);
double chance_normal(struct chance *chance);
void chance_normals(struct chance *chance, uint32_t count, double *values);

/* Moves `count` of the `total` items, chosen at random, to the front. */
void chance_pick(struct chance *chance, uint32_t *items, uint32_t total, uint32_t count);
