/* Turns a classifier's scores into probabilities that come true as often as they say.
 *
 * Scores are multiplied by a sharpness before the softmax. A self-tuning model fits it to its
 * recent predictions by Newton's method; the order of the classes never changes. */
#pragma once

#include "daemon/learn/options.h"
#include "daemon/learn/prediction.h"

struct calibration {
    double sharpness, curvature;
};

void calibration_start(struct calibration *calibration, const struct options *options);
void calibration_apply(double sharpness, const double *scores, uint32_t classes,
                       double *probabilities);

/* `scores` and `probabilities` are those that were served. The rarer a class, the longer it
 * remembers. */
void calibration_learn(struct calibration *calibration, const struct prediction *served,
                       const double *scores, const double *probabilities, uint32_t class,
                       double rarity);
