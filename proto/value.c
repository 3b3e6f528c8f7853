#include "proto/value.h"

#include <stdio.h>

const msgpack_object *value_find(const msgpack_object *map, const char *key)
{
    if (!map || map->type != MSGPACK_OBJECT_MAP)
        return NULL;
    for (uint32_t i = 0; i < map->via.map.size; i++) {
        const msgpack_object_kv *pair = &map->via.map.ptr[i];
        if (pair->key.type == MSGPACK_OBJECT_STR && text_is(value_text(&pair->key), key))
            return &pair->val;
    }
    return NULL;
}

static const char *kind_of(const msgpack_object *value)
{
    switch (value->type) {
    case MSGPACK_OBJECT_NIL:
        return "nil";
    case MSGPACK_OBJECT_BOOLEAN:
        return value->via.boolean ? "true" : "false";
    case MSGPACK_OBJECT_ARRAY:
        return "an array";
    case MSGPACK_OBJECT_MAP:
        return "a map";
    case MSGPACK_OBJECT_BIN:
        return "a bin";
    default:
        return "an extension value";
    }
}

struct quoted value_describe(const msgpack_object *value)
{
    struct quoted described;
    double number;
    if (value->type == MSGPACK_OBJECT_STR)
        return text_quote(value_text(value));
    if (value_number(value, &number))
        snprintf(described.string, sizeof described.string, "%.10g", number);
    else
        snprintf(described.string, sizeof described.string, "%s", kind_of(value));
    return described;
}
