/* Between JSON and MessagePack, on any thread. A message that is not small is refused if its
 * translation would take heap_used past `most_memory`. */
#pragma once

#include "proto/buffer.h"
#include "proto/errors.h"

#include <msgpack.h>

/* Up to this size, a message is translated however full memory is. */
enum { TRANSLATE_SMALL_BYTES = 64 << 10 };

/* The error for a body of lines that finds no room. One that usually would is worth sending again.
 */
static inline enum error_code translate_shortage(size_t size, size_t most_memory)
{
    return size <= most_memory / 16 ? ERROR_OUT_OF_MEMORY : ERROR_LIMIT_EXCEEDED;
}

/* A call's, in both the forms that it needs. It starts as zero. */
struct params {
    struct buffer packed;
    msgpack_object value;
    msgpack_zone *zone;
    size_t decoded; /* bytes that `value` takes in the zone */
};

/* From an object, or from nothing at all. It frees `json` as soon as it can. */
bool translate_request(struct buffer *json, size_t most_memory, struct params *params,
                       struct error *error);
void params_free(struct params *params);

bool translate_reply(const struct buffer *packed, size_t most_memory, struct buffer *json,
                     struct error *error);
