/* Between JSON and MessagePack. These touch nothing shared, so any thread may run them.
 *
 * jansson takes many times the memory of its text. That is counted by heap_used, and beyond a
 * little, is refused once the count would pass `most_memory`. */
#pragma once

#include "proto/buffer.h"
#include "proto/errors.h"

/* From an object, or from nothing at all, to a call's params. */
bool translate_request(struct text json, size_t most_memory, struct buffer *packed,
                       struct error *error);

bool translate_reply(const struct buffer *packed, size_t most_memory, struct buffer *json,
                     struct error *error);
