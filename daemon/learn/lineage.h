/* New models from old ones. */
#pragma once

#include "daemon/learn/model.h"

/* All that the model has learnt, with none of its past: no samples seen, scores, drift events,
 * writers, records, waiting rows or challenger. */
struct model *lineage_copy(struct model *model, struct text origin, struct error *error);
