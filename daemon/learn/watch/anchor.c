#include "daemon/learn/watch/anchor.h"

#include "daemon/learn/numeric.h"

#define KEEP 0.98

void anchor_apply(const struct anchor *anchor, double previous, struct prediction *prediction)
{
    prediction->unanchored = prediction->value;
    prediction->to_previous = isnan(previous) ? 0 : previous - prediction->value;
    if (anchor->power > 0)
        prediction->value += clamp(anchor->cross / anchor->power, 0, 1) * prediction->to_previous;
}

void anchor_learn(struct anchor *anchor, const struct prediction *served, double label)
{
    anchor->cross = KEEP * anchor->cross + served->to_previous * (label - served->unanchored);
    anchor->power = KEEP * anchor->power + square(served->to_previous);
}
