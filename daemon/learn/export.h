/* A model as a file that checks itself: the 8 bytes "LRNDMODL", the format as a little-endian
 * uint32, a checkpoint, and XXH3-64 of all that, little-endian too. */
#pragma once

#include "daemon/learn/model.h"

/* Into an empty buffer; false if memory ran out. */
bool export_save(struct model *model, struct buffer *out);

struct model *export_load(struct text bytes, struct error *error);
