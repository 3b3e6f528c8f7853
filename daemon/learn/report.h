/* A model's scores, baselines and suggestions, as `status` gives them. */
#pragma once

#include "daemon/learn/model.h"

/* Adds entries to a map, and returns how many. */
size_t report_pack(const struct model *model, struct buffer *out);
