#include "client/learnctl/json.h"

#include "client/learnctl/show.h"
#include "client/lib/reply.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

static bool fits_c_string(struct text text)
{
    return text_is_utf8(text) && !memchr(text.bytes, '\0', text.size);
}

/* The caller frees it. */
static char *spell(const msgpack_object *value)
{
    if (value->type == MSGPACK_OBJECT_STR && fits_c_string(value_text(value)))
        return needed(strndup(value->via.str.ptr, value->via.str.size));
    char *spelling = NULL;
    size_t size;
    FILE *out = needed(open_memstream(&spelling, &size));
    show_value(out, value);
    fclose(out);
    return needed(spelling);
}

static json_t *from_map(msgpack_object_map map)
{
    json_t *object = needed(json_object());
    for (uint32_t i = 0; i < map.size; i++) {
        char *key = spell(&map.ptr[i].key);
        json_object_set_new(object, key, json_from_reply(&map.ptr[i].val));
        free(key);
    }
    return object;
}

static json_t *from_array(msgpack_object_array items)
{
    json_t *array = needed(json_array());
    for (uint32_t i = 0; i < items.size; i++)
        json_array_append_new(array, json_from_reply(&items.ptr[i]));
    return array;
}

json_t *json_from_reply(const msgpack_object *value)
{
    double number;
    if (value->type == MSGPACK_OBJECT_MAP)
        return from_map(value->via.map);
    if (value->type == MSGPACK_OBJECT_ARRAY)
        return from_array(value->via.array);
    if (value->type == MSGPACK_OBJECT_BOOLEAN)
        return json_boolean(value->via.boolean);
    if (value->type == MSGPACK_OBJECT_STR && text_is_utf8(value_text(value)))
        return needed(json_stringn(value->via.str.ptr, value->via.str.size));
    if (reply_is_int64(value))
        return needed(json_integer(value->via.i64));
    if (value_number(value, &number) && isfinite(number))
        return needed(json_real(number));
    return json_null();
}

void json_print(json_t *value)
{
    /* JSON itself lets through controls beyond ASCII, which a terminal may obey. */
    size_t escapes = isatty(STDOUT_FILENO) ? JSON_ENSURE_ASCII : 0;
    char *line = needed(json_dumps(value, JSON_ENCODE_ANY | escapes));
    puts(line);
    free(line);
    json_decref(value);
}
