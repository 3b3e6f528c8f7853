/* Output for programs. */
#pragma once

#include "proto/json.h"

/* json_from_value, which here cannot fail. */
json_t *json_from_reply(const msgpack_object *value);

/* To stdout, without a newline and with one. Both take over the reference. */
void json_write(json_t *value);
void json_print(json_t *value);
