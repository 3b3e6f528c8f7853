/* How far labels lately lie from their predictions, in the caller's units. */
#pragma once

#include "daemon/learn/numeric.h"

#define INTERVAL_COVERAGE 0.9

struct interval {
    double count;
    double typical; /* mean absolute error */
    double stretch; /* the radius in typical errors, adjusted until the coverage is right */
};

static inline double interval_radius(const struct interval *interval)
{
    return (2 + interval->stretch) * interval->typical;
}

static inline void interval_learn(struct interval *interval, double error)
{
    double distance = fabs(error), missed = distance > interval_radius(interval);
    interval->stretch = clamp(interval->stretch + 0.05 * (missed - (1 - INTERVAL_COVERAGE)), -2, 8);
    if (interval->typical > 0)
        distance = lesser(distance, 16 * interval->typical);
    interval->count = lesser(interval->count + 1, 64);
    interval->typical += (distance - interval->typical) * (1 / interval->count);
}
