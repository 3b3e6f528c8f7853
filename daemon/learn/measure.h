#pragma once

#include "daemon/learn/model.h"

/* Measure 0 is the RMSE or the error rate, and 1 the MAE or the log loss. NaN before any sample. */
static inline double model_measure(const struct model *model, const struct tally *tally,
                                   enum contestant contestant, int measure)
{
    double mean = tally->count > 0 ? tally->sums[contestant][measure] / tally->count : NAN;
    return model->options.task == TASK_REGRESS && measure == 0 ? sqrt(mean) : mean;
}
