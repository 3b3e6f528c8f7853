/* Tunes a step size by descending the loss's gradient with respect to its logarithm. */
#pragma once

#include "daemon/learn/numeric.h"

struct tuner {
    double step;
    double slope;    /* summed since the last adjustment */
    double variance; /* of those sums */
};

/* Samples between adjustments. */
enum { TUNER_PERIOD = 8 };

/* Only the slope's size against its own recent sizes counts, so the data's units do not. */
static inline void tuner_adjust(struct tuner *tuner, double lowest, double highest)
{
    double squared = square(tuner->slope);
    tuner->variance = greater(tuner->variance + 0.02 * (squared - tuner->variance), squared / 4);
    if (tuner->variance > 0) {
        double move = -0.08 * tuner->slope / sqrt(tuner->variance);
        tuner->step = clamp(tuner->step * near_exp(move), lowest, highest);
    }
    tuner->slope = 0;
}

/* Lengthens the step by that factor, but not past `most`. */
static inline void tuner_embolden(struct tuner *tuner, double factor, double most)
{
    tuner->step = greater(tuner->step, lesser(factor * tuner->step, most));
}

/* A constant term that tunes its own step, and so can follow a wandering level. */
struct intercept {
    double value, trace; /* the trace is the value's derivative in the step's logarithm */
    struct tuner tuner;
};

/* `push` is the slope, or zero if the step was cut short and so did not depend on the tuner. */
static inline void intercept_move(struct intercept *intercept, double step, double slope,
                                  double push, double curvature)
{
    intercept->value -= step * slope;
    intercept->trace -= step * (push + curvature * intercept->trace);
}
