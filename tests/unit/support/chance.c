#include "tests/unit/support/chance.h"

#include "daemon/learn/random.h"

#include <math.h>
#include <stdlib.h>

struct chance chance_seeded(uint64_t seed)
{
    const char *shift = getenv("UNIT_SEED");
    seed += shift ? strtoull(shift, NULL, 10) << 32 : 0;
    return (struct chance){random_bits(&seed)};
}

uint64_t chance_bits(struct chance *chance)
{
    return random_bits(&chance->state);
}

uint32_t chance_below(struct chance *chance, uint32_t bound)
{
    return (uint32_t)(chance_bits(chance) % bound);
}

double chance_uniform(struct chance *chance, double low, double high)
{
    return low + (high - low) * random_fraction(&chance->state);
}

/* Box and Muller's transform. */
double chance_normal(struct chance *chance)
{
    double radius = sqrt(-2 * log(1 - chance_uniform(chance, 0, 1)));
    return radius * cos(chance_uniform(chance, 0, 2 * M_PI));
}

void chance_normals(struct chance *chance, uint32_t count, double *values)
{
    for (uint32_t i = 0; i < count; i++)
        values[i] = chance_normal(chance);
}

void chance_pick(struct chance *chance, uint32_t *items, uint32_t total, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        uint32_t other = i + chance_below(chance, total - i), item = items[other];
        items[other] = items[i];
        items[i] = item;
    }
}
