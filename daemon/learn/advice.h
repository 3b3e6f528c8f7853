/* Options that would serve a model better than those it has. */
#pragma once

#include "daemon/learn/model.h"

#define ADVICE_FOR_LOG "the label is never negative, and its errors grow with its size"
#define ADVICE_FOR_CUTOFF \
    "the rare class is hardly ever flagged; this flags it as often as it occurs"

bool advice_favours_log(const struct model *model);

/* For a model that ranks a rare class usefully but hardly ever flags it. Otherwise NaN. */
double advice_cutoff(const struct model *model);
