/* Reads the daemon's results. What is absent, or of another type, reads as empty, 0 or NaN, so no
 * reply can make a caller follow a wrong pointer. */
#pragma once

#include "proto/value.h"

struct text reply_text(const msgpack_object *map, const char *key);
struct text reply_bytes(const msgpack_object *map, const char *key);
double reply_number(const msgpack_object *map, const char *key);
uint64_t reply_count(const msgpack_object *map, const char *key);
msgpack_object reply_value(const msgpack_object *map, const char *key);
msgpack_object_array reply_array(const msgpack_object *map, const char *key);
msgpack_object_map reply_entries(const msgpack_object *map);

static inline bool reply_is_int64(const msgpack_object *value)
{
    return value->type == MSGPACK_OBJECT_NEGATIVE_INTEGER ||
           (value->type == MSGPACK_OBJECT_POSITIVE_INTEGER && value->via.u64 <= INT64_MAX);
}

struct answer {
    msgpack_object y;
    double low, high;   /* to regress */
    double probability; /* to classify */
    double novelty;
};

/* From the result of `predict` for one row. */
struct answer reply_answer(const msgpack_object *result);
