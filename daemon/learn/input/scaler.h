/* Running standardisation that outliers cannot spoil.
 *
 * Values are gathered in blocks, by vector code. The centre and scale in force change only when
 * the running ones have moved noticeably, and the learner is told of each change, so that it can
 * keep the function it has learnt. */
#pragma once

#include "daemon/learn/grid.h"
#include "daemon/learn/numeric.h"
#include "daemon/learn/simd/simd.h"

/* A value farther than this many scales from the mean is out of bounds, and may be a glitch. */
#define SCALER_BOUND 16.0
#define FARTHEST_LINE 1000.0 /* how far a linear model extrapolates */

/* For the same raw value, z after = gain * z before + shift. */
struct rescale {
    double gain, shift;
    bool restarted; /* the earlier standardisation was wrong, or is for another regime */
};

struct scaler {
    bool centred;     /* or else zero stays zero, and does not count */
    bool of_features; /* then one that has only ever been 1 is a flag, and stays 1 */
    bool reluctant;   /* its learner cannot follow a change exactly, so with age it makes fewer */
    double farthest;  /* the largest z, once a scale is well founded */
    struct grid planes;
    struct scaling scaling; /* points into `planes` */
    struct grid histories;  /* one row of the rarely touched state */
};

bool scaler_reserve(struct scaler *scaler, uint32_t slots);

/* To be called for each value of a row for which simd->observe was true. Returns whether the
 * slot's standardisation changed. */
bool scaler_review(struct scaler *scaler, uint32_t slot, double value, struct rescale *change);

/* For a scaler of one slot: simd->observe, without the cost of filling a vector. */
static inline bool scaler_observe(struct scaler *scaler, double value)
{
    const struct scaling *scaling = &scaler->scaling;
    if (value == scaling->absent)
        return false;
    double deviation = value - *scaling->mean;
    double bounded = clamp(deviation, -*scaling->bound, *scaling->bound);
    *scaling->sum += bounded;
    *scaling->squares += square(bounded);
    return --*scaling->left <= 0 || bounded != deviation;
}

/* How many values it has had. */
double scaler_count(const struct scaler *scaler, uint32_t slot);

static inline bool scaler_is_constant(const struct scaler *scaler, uint32_t slot)
{
    return scaler->scaling.bound[slot] == 0;
}

/* From the centre, in scales. */
static inline double scaler_distance(const struct scaler *scaler, uint32_t slot, double value)
{
    return fabs(value - scaler->scaling.centre[slot]) * scaler->scaling.inverse[slot];
}

void scaler_archive(struct scaler *scaler, uint32_t slots, struct archive *archive);
void scaler_free(struct scaler *scaler);
