/* Losses, as the slopes that rules follow.
 *
 * A model has one output for regression and for two classes, where it scores class 0 against
 * class 1, one for each class from the third on, and one for each quantile. */
#pragma once

#include "daemon/learn/options.h"

#include <stdint.h>

/* With a smaller share of the rows than this, a class is rare. */
#define RARE 0.05

/* What one sample teaches. */
struct lesson {
    double target;  /* for regression, in the learner's units */
    uint32_t class; /* for classification */
    double weight;
    uint64_t number;      /* k in the schedules: it counts the samples learnt, from 1 */
    uint64_t age;         /* the same, from the latest drift */
    double label_unit;    /* one of the caller's units, in the learner's */
    double typical_error; /* lately, in the learner's units */
    double rarity;        /* the share of the rarer of two classes; otherwise 1 */
    bool replayed;

    /* What the prediction that was served rested on, and the target in the units of that time. NULL
     * if there is none to judge, as for a replayed row. */
    const struct opinions *served;
    double served_target;
};

static inline double lesson_penalty(const struct options *options, const struct lesson *lesson)
{
    return options_schedule(options->penalty, options->penalty_decay, lesson->number);
}

/* Writes dloss/dscore for each output. Returns the room: the largest multiple of those slopes by
 * which the scores can fall without passing the label. */
double loss_slopes(const struct options *options, const struct lesson *lesson, const double *scores,
                   uint32_t outputs, double *slopes);

/* With one output, it gives the first class's share. */
void loss_softmax(const double *scores, uint32_t outputs, double sharpness, double *shares);

static inline uint32_t loss_outputs(uint32_t classes)
{
    return classes > 2 ? classes : 1;
}
