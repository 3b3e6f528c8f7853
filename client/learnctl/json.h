/* Output for programs. */
#pragma once

#include "proto/value.h"

#include <jansson.h>

/* Keys that are not strings are spelt as strings, and numbers that are not finite become null. */
json_t *json_from_reply(const msgpack_object *value);

/* As one line on stdout. Takes over the reference. */
void json_print(json_t *value);
