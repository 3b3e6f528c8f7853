/* Options that would serve a model better than those it has. */
#pragma once

#include "daemon/learn/model.h"

bool advice_favours_log(const struct model *model);

/* For a model that ranks a rare class usefully but hardly ever flags it. Otherwise NaN. */
double advice_cutoff(const struct model *model);
