/* Draws a forecast towards the previous label, as far as that has lately paid. A kernel knows
 * nothing beyond its data, which is where a counter or a trend always is. */
#pragma once

#include "daemon/learn/prediction.h"

struct anchor {
    double cross, power; /* fading sums, for least squares */
};

/* `previous` is NaN if there is none to trust. */
void anchor_apply(const struct anchor *anchor, double previous, struct prediction *prediction);
void anchor_learn(struct anchor *anchor, const struct prediction *served, double label);
