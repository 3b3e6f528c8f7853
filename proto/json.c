#include "proto/json.h"

#include "proto/buffer.h"

#include <inttypes.h>
#include <math.h>
#include <openssl/evp.h>

static bool fits_c_string(struct text text)
{
    return text_is_utf8(text) && !memchr(text.bytes, '\0', text.size);
}

/* Unlike value_describe, it gives every digit of an integer. */
static struct quoted spell_scalar(const msgpack_object *value)
{
    struct quoted spelling = value_describe(value);
    if (value->type == MSGPACK_OBJECT_POSITIVE_INTEGER)
        snprintf(spelling.string, sizeof spelling.string, "%" PRIu64, value->via.u64);
    if (value->type == MSGPACK_OBJECT_NEGATIVE_INTEGER)
        snprintf(spelling.string, sizeof spelling.string, "%" PRId64, value->via.i64);
    return spelling;
}

static void spell_key(const msgpack_object *key, struct buffer *out)
{
    if (key->type != MSGPACK_OBJECT_STR) {
        struct quoted spelling = spell_scalar(key);
        buffer_append(out, spelling.string, strlen(spelling.string));
    } else if (fits_c_string(value_text(key))) {
        buffer_append(out, key->via.str.ptr, key->via.str.size);
    } else {
        char shown[TEXT_CHARACTER_SIZE];
        for (struct text rest = value_text(key); rest.size > 0;) {
            text_show_next(&rest, shown);
            buffer_append(out, shown, strlen(shown));
        }
    }
    buffer_append(out, "", 1);
}

static json_t *discard(json_t *unfinished)
{
    json_decref(unfinished);
    return NULL;
}

static json_t *from_map(msgpack_object_map map)
{
    json_t *object = json_object();
    struct buffer key = {0};
    for (uint32_t i = 0; object && i < map.size; i++) {
        buffer_truncate(&key, 0);
        spell_key(&map.ptr[i].key, &key);
        if (key.failed ||
            json_object_set_new(object, key.bytes, json_from_value(&map.ptr[i].val)) != 0)
            object = discard(object);
    }
    buffer_free(&key);
    return object;
}

static json_t *from_array(msgpack_object_array items)
{
    json_t *array = json_array();
    for (uint32_t i = 0; array && i < items.size; i++)
        if (json_array_append_new(array, json_from_value(&items.ptr[i])) != 0)
            array = discard(array);
    return array;
}

static json_t *from_bin(struct text bin)
{
    size_t size = (bin.size + 2) / 3 * 4;
    unsigned char *base64 = size < INT_MAX ? heap_new(size + 1) : NULL;
    if (!base64)
        return NULL;
    EVP_EncodeBlock(base64, (const unsigned char *)bin.bytes, (int)bin.size);
    json_t *string = json_stringn_nocheck((const char *)base64, size);
    heap_free(base64);
    return string;
}

static bool is_int64(const msgpack_object *value)
{
    return value->type == MSGPACK_OBJECT_NEGATIVE_INTEGER ||
           (value->type == MSGPACK_OBJECT_POSITIVE_INTEGER && value->via.u64 <= INT64_MAX);
}

json_t *json_from_value(const msgpack_object *value)
{
    double number;
    if (value->type == MSGPACK_OBJECT_MAP)
        return from_map(value->via.map);
    if (value->type == MSGPACK_OBJECT_ARRAY)
        return from_array(value->via.array);
    if (value->type == MSGPACK_OBJECT_BIN)
        return from_bin(value_text(value));
    if (value->type == MSGPACK_OBJECT_BOOLEAN)
        return json_boolean(value->via.boolean);
    if (value->type == MSGPACK_OBJECT_STR && text_is_utf8(value_text(value)))
        return json_stringn_nocheck(value->via.str.ptr, value->via.str.size);
    if (is_int64(value))
        return json_integer(value->via.i64);
    if (value_number(value, &number) && isfinite(number))
        return json_real(number);
    return json_null();
}
