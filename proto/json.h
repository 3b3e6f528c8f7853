/* From MessagePack to JSON. It needs jansson, so it is no part of liblearnd. */
#pragma once

#include "proto/value.h"

#include <jansson.h>

/* Keys are spelt as strings, bins become base64, and numbers that are not finite become null.
 * NULL if memory ran out. */
json_t *json_from_value(const msgpack_object *value);
