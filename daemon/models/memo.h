/* What must be known of a model even while it is not loaded. It is kept in the catalogue. */
#pragma once

#include "daemon/models/registry.h"

/* For most models it is empty. */
void memo_write(struct text name, const struct model *model, struct buffer *out);

/* Puts what it says into the registry. False if memory ran out. */
bool memo_heed(struct registry *registry, struct text name, struct text memo);
