#pragma once

#include "daemon/learn/model.h"

/* The RMSE or the error rate, from a sum of squared errors or of mistakes. NaN for no samples. */
static inline double model_mean_error(const struct model *model, double sum, double count)
{
    double mean = count > 0 ? sum / count : NAN;
    return model->options.task == TASK_REGRESS ? sqrt(mean) : mean;
}

/* Measure 0 is that, and 1 the MAE or the log loss. */
static inline double model_measure(const struct model *model, const struct tally *tally,
                                   enum contestant contestant, int measure)
{
    double sum = tally->sums[contestant][measure];
    if (measure == 0)
        return model_mean_error(model, sum, tally->count);
    return tally->count > 0 ? sum / tally->count : NAN;
}

/* For two classes. */
static inline struct merit model_merit(const struct model *model, bool recent)
{
    return ranking_merit(model->score.ranking, recent, model_positive_class(model));
}
