/* What a form needs to know of a model's features, to ask for a row. */
#pragma once

#include "daemon/learn/model.h"

enum { INPUTS_FIELDS = 2 };

/* As that many entries of a map. The work is bounded, however wide the model. */
void inputs_pack(const struct model *model, struct buffer *out);
