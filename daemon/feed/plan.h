/* Which models a flat record is for. */
#pragma once

#include "daemon/feed/delivery.h"

struct destination {
    struct text model;
    struct text device; /* as the stream's name gives it, if the model is not that device's own */
};

/* If there is no model for it, the plan names the stream's own, whose call will say so. After a
 * failure the plan is empty. */
bool plan_make(struct buffer *plan, const struct flat_record *record, struct call *call);

/* Takes the first off a plan. False if there is none. */
bool plan_next(struct text *plan, struct destination *destination);
