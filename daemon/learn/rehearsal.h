/* Learning past rows again: Kaczmarz's `replay`, and a kernel model's own rehearsal. */
#pragma once

#include "daemon/learn/model.h"

/* Follows the lesson on `fresh`, which it may keep. */
void rehearse(struct model *model, struct memory fresh, bool late, struct workspace *work);

/* How many past rows one call of rehearse may go over. */
uint32_t rehearsals_at_most(const struct model *model);
