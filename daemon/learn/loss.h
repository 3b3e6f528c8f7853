/* Losses, as the slopes that rules follow.
 *
 * A model has one output for regression and for two classes, where it scores class 0 against
 * class 1, and one for each class from the third on. */
#pragma once

#include "daemon/learn/options.h"

#include <stdint.h>

/* What one sample teaches. */
struct lesson {
    double target;  /* for regression, in the learner's units */
    uint32_t class; /* for classification */
    double weight;
    uint64_t number;      /* k in the schedules: it counts the samples learnt, from 1 */
    double label_unit;    /* one of the caller's units, in the learner's */
    double typical_error; /* lately, in the learner's units */
    bool replayed;

    /* What the prediction that was served rested on, and the target in the units of that time. NULL
     * if there is none to judge, as for a replayed row. */
    const struct opinions *served;
    double served_target;
};

/* Writes dloss/dscore for each output. Returns the room: the largest multiple of those slopes by
 * which the scores can fall without passing the label. */
double loss_slopes(const struct options *options, const struct lesson *lesson, const double *scores,
                   uint32_t outputs, double *slopes);

void loss_probabilities(const struct options *options, const double *scores, uint32_t classes,
                        double *probabilities);
