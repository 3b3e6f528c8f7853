/* Which models a flat record is for. */
#pragma once

#include "daemon/feed/delivery.h"

/* Writes their names, each ending in a NUL. If there is none, it names the stream's own model,
 * whose call will say so. After a failure the plan is empty. */
bool plan_make(struct buffer *plan, const struct flat_record *record, struct call *call);
