#pragma once

#include "daemon/store/standing.h"
#include "proto/pack.h"

enum { STANDING_FIELDS = 5 };

/* As that many entries of a map. */
static inline void standing_pack(const struct standing *standing, struct buffer *out)
{
    pack_string(out, "time");
    pack_count(out, (uint64_t)standing->time);
    pack_string(out, "seen");
    pack_count(out, standing->seen);
    pack_string(out, "drifts");
    pack_count(out, standing->drifts);
    pack_string(out, "recent");
    pack_number_or_nil(out, standing->recent);
    pack_string(out, "baseline");
    pack_number_or_nil(out, standing->baseline);
}
