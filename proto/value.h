/* Reads and makes decoded MessagePack values. */
#pragma once

#include "proto/text.h"

#include <math.h>
#include <msgpack.h>

/* For a string or a bin. msgpack-c may give an empty one a null pointer. */
static inline struct text value_text(const msgpack_object *value)
{
    return (struct text){value->via.str.size ? value->via.str.ptr : "", value->via.str.size};
}

static inline bool value_number(const msgpack_object *value, double *number)
{
    if (value->type == MSGPACK_OBJECT_FLOAT64 || value->type == MSGPACK_OBJECT_FLOAT32)
        *number = value->via.f64;
    else if (value->type == MSGPACK_OBJECT_POSITIVE_INTEGER)
        *number = (double)value->via.u64;
    else if (value->type == MSGPACK_OBJECT_NEGATIVE_INTEGER)
        *number = (double)value->via.i64;
    else
        return false;
    return true;
}

static inline bool value_is_missing(const msgpack_object *value)
{
    double number = 0;
    return value->type == MSGPACK_OBJECT_NIL || (value_number(value, &number) && isnan(number));
}

static inline msgpack_object value_of_text(struct text text)
{
    return (msgpack_object){MSGPACK_OBJECT_STR, .via.str = {(uint32_t)text.size, text.bytes}};
}

static inline msgpack_object value_of_string(const char *string)
{
    return value_of_text(text_of(string));
}

static inline msgpack_object value_of_integer(int64_t integer)
{
    return (msgpack_object){integer < 0 ? MSGPACK_OBJECT_NEGATIVE_INTEGER
                                        : MSGPACK_OBJECT_POSITIVE_INTEGER,
                            .via.i64 = integer};
}

/* NULL unless `map` is a map with that key. */
const msgpack_object *value_find(const msgpack_object *map, const char *key);

/* For a message: 1.5, 'red', true, nil, an array. */
struct quoted value_describe(const msgpack_object *value);
#define DESCRIBE(value) (value_describe(value).string)
