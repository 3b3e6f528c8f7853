/* Output for programs. */
#pragma once

#include "proto/json.h"

/* json_from_value, which here cannot fail. */
json_t *json_from_reply(const msgpack_object *value);

/* As one line on stdout. Takes over the reference. */
void json_print(json_t *value);
