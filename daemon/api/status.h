/* The parts of a `status`. Each adds entries to its map, and returns how many. */
#pragma once

#include "daemon/api/call.h"

size_t status_pack_pending(const struct model *model, int64_t time, struct buffer *out);
size_t status_pack_station(const struct model *model, struct buffer *out);
