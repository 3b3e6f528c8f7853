#include "client/lib/reply.h"

#include <math.h>

msgpack_object reply_value(const msgpack_object *map, const char *key)
{
    const msgpack_object *value = value_find(map, key);
    return value ? *value : (msgpack_object){.type = MSGPACK_OBJECT_NIL};
}

struct text reply_text(const msgpack_object *map, const char *key)
{
    msgpack_object value = reply_value(map, key);
    return value.type == MSGPACK_OBJECT_STR ? value_text(&value) : text_of("");
}

struct text reply_bytes(const msgpack_object *map, const char *key)
{
    msgpack_object value = reply_value(map, key);
    return value.type == MSGPACK_OBJECT_BIN ? value_text(&value) : text_of("");
}

double reply_number(const msgpack_object *map, const char *key)
{
    msgpack_object value = reply_value(map, key);
    double number;
    return value_number(&value, &number) ? number : NAN;
}

uint64_t reply_count(const msgpack_object *map, const char *key)
{
    msgpack_object value = reply_value(map, key);
    return value.type == MSGPACK_OBJECT_POSITIVE_INTEGER ? value.via.u64 : 0;
}

msgpack_object_array reply_array(const msgpack_object *map, const char *key)
{
    msgpack_object value = reply_value(map, key);
    return value.type == MSGPACK_OBJECT_ARRAY ? value.via.array : (msgpack_object_array){0};
}

msgpack_object_map reply_entries(const msgpack_object *map)
{
    return map && map->type == MSGPACK_OBJECT_MAP ? map->via.map : (msgpack_object_map){0};
}

struct answer reply_answer(const msgpack_object *result)
{
    struct answer answer = {reply_value(result, "y"), NAN, NAN, NAN,
                            reply_number(result, "novelty")};
    msgpack_object_array interval = reply_array(result, "interval");
    msgpack_object_map classes = reply_entries(value_find(result, "probabilities"));
    if (interval.size == 2) {
        value_number(&interval.ptr[0], &answer.low);
        value_number(&interval.ptr[1], &answer.high);
    }
    for (uint32_t i = 0; i < classes.size; i++)
        if (msgpack_object_equal(classes.ptr[i].key, answer.y))
            value_number(&classes.ptr[i].val, &answer.probability);
    return answer;
}
