/* The public header's values, to and from MessagePack. */
#pragma once

#include "client/learnd.h"
#include "proto/pack.h"

void values_pack(struct buffer *out, struct learnd_value value);

/* The entries of a map, without its header. */
void values_pack_fields(struct buffer *out, const struct learnd_field *fields, size_t count);

/* These copy text into `zone`, to end it with a NUL, and are false if that fails. */
bool values_unpack_text(struct text text, msgpack_zone *zone, const char **string);
bool values_unpack(const msgpack_object *packed, msgpack_zone *zone, struct learnd_value *value);

/* From a map such as `predict` gives for one row. */
bool values_unpack_prediction(const msgpack_object *result, msgpack_zone *zone,
                              struct learnd_prediction *prediction);
