/* How a model does beside the baselines: a table, and a verdict in plain words. */
#pragma once

#include "client/lib/reply.h"

/* From the result of `status`. */
void score_print(const msgpack_object *status);
