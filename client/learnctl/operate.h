#pragma once

#include "client/learnctl/session.h"

/* What a `status` says of a pause, of labels that were passed over, and of an alarm. */
void operate_print(const msgpack_object *status);
