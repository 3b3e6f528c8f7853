/* What the error rate hides when one of two classes is rare. Each takes the result of `status`. */
#pragma once

#include "client/lib/reply.h"

/* Whether a class is rare, and the model has recently told its rows from the others. */
bool rarity_is_ranked_well(const msgpack_object *status);

/* Nothing, unless there are two classes. */
void rarity_print(const msgpack_object *status);
