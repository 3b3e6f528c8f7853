/* Notices when a regression's errors are more alike as ratios than as differences, so that it would
 * do better on the logarithm. It is Box and Cox's comparison, for errors with exponential tails. */
#pragma once

#include <stdbool.h>

/* Fading means. */
struct skew {
    float count, error, log_error, log_label;
};

/* For a positive label. `error` is the size of the difference, bounded against glitches. */
void skew_observe(struct skew *skew, double predicted, double label, double error);

bool skew_favours_log(const struct skew *skew);
