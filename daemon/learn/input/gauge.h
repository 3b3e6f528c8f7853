/* Running standardisation of one quantity, which outliers cannot spoil.
 *
 * Values are gathered in blocks. The centre and scale in force change only when the running ones
 * have moved noticeably, and the learner is told of each change, so that it can keep the function
 * it has learnt. */
#pragma once

#include "daemon/learn/archive.h"
#include "daemon/learn/numeric.h"

/* A value farther than this many scales from the mean is out of bounds, and may be a glitch. */
#define SCALER_BOUND 16.0
#define FARTHEST_LINE 1000.0 /* how far a linear model extrapolates */

/* For the same raw value, z after = gain * z before + shift. */
struct rescale {
    double gain, shift;
    bool restarted; /* the earlier standardisation was wrong, or is for another regime */
};

/* Welford's. */
struct moments {
    double count, mean, m2;
};

/* What is touched only when a block closes. */
struct gauge_history {
    struct moments strikes; /* the latest values, if they are out of bounds */
    struct moments quiet;   /* the latest values reviewed, if they are close together */
    double total;           /* how many values, through all restarts */
    double floor;           /* keeps a rare event within bounds, though it adds little variance */
    float quiet_span, patience, backoff; /* in values: a quiet run, and what it must outlast */
    uint16_t block;                      /* the length of the block being gathered */
    uint16_t moves;                      /* recent restarts at another level */
};

struct gauge {
    bool centred;    /* or else zero stays zero, and does not count */
    bool of_feature; /* then if it has only ever been 1, it is a flag, and stays 1 */
    bool reluctant;  /* its learner cannot follow a change exactly, so with age it makes fewer */
    float farthest;  /* the largest z, once a scale is well founded */
    struct {
        double centre, inverse;    /* in force: z = (x - centre) * inverse */
        double reach;              /* the largest z */
        double bound;              /* deviations from the mean count up to this */
        double left, sum, squares; /* the block being gathered, and how many it still takes */
    } now;
    struct moments all; /* without the block being gathered */
    struct gauge_history history;
};

/* Adds a value to the block. True if that is now full, or the value was out of bounds. */
static inline bool gauge_observe(struct gauge *gauge, double value)
{
    if (!gauge->centred && value == 0)
        return false;
    double deviation = value - gauge->all.mean;
    double bounded = clamp(deviation, -gauge->now.bound, gauge->now.bound);
    gauge->now.sum += bounded;
    gauge->now.squares += square(bounded);
    return --gauge->now.left <= 0 || bounded != deviation;
}

/* To be called when gauge_observe was true. Returns whether the standardisation changed. */
bool gauge_review(struct gauge *gauge, double value, struct rescale *change);

/* From the centre, in scales. */
static inline double gauge_distance(const struct gauge *gauge, double value)
{
    return fabs(value - gauge->now.centre) * gauge->now.inverse;
}

void gauge_archive(struct gauge *gauge, struct archive *archive);
