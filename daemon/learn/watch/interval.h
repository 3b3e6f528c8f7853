/* Intervals around a regression's predictions.
 *
 * The expected size of an error is a recent level times a shape, which is learnt from the row and
 * the prediction. Whatever that model misses, the radius is adjusted until the share of labels that
 * the served intervals held is the share asked for. */
#pragma once

#include "daemon/learn/prediction.h"
#include "daemon/learn/workspace.h"

struct interval {
    struct grid slopes; /* of the log shape: the rows of a struct folded */
    struct {
        float heights[KNOTS], height_energies[KNOTS]; /* of the log shape, along the prediction */
        double count, level;
        double delay; /* of labels, lately, in samples */
        double log_radius, skew;
        double shortfall; /* of the served intervals' coverage, summed */
    } state;
};

bool interval_reserve(struct interval *interval, uint32_t features);

/* Follows an evaluation. Fills in the interval, spread and shape. */
void interval_predict(const struct interval *interval, double coverage, const struct row *row,
                      struct prediction *prediction, struct workspace *work);

/* Follows interval_predict, which gave `fresh`; that is also `served` unless the label is late. */
void interval_learn(struct interval *interval, double coverage, const struct row *row,
                    const struct prediction *fresh, const struct prediction *served, double label,
                    struct workspace *work);

/* How far out the label lay: 1 at the interval's ends. */
double interval_surprise(const struct prediction *served, double label);

void interval_archive(struct interval *interval, uint32_t features, struct archive *archive);
void interval_free(struct interval *interval);
