#include "daemon/http/translate.h"

#include "proto/frame.h"
#include "proto/json.h"
#include "proto/pack.h"

static void pack_json(struct buffer *out, json_t *value)
{
    const char *key;
    size_t index;
    json_t *item;
    if (json_is_object(value)) {
        pack_map(out, json_object_size(value));
        json_object_foreach(value, key, item)
        {
            pack_string(out, key);
            pack_json(out, item);
        }
    } else if (json_is_array(value)) {
        pack_array(out, json_array_size(value));
        json_array_foreach(value, index, item) pack_json(out, item);
    } else if (json_is_string(value))
        pack_text(out, (struct text){json_string_value(value), json_string_length(value)});
    else if (json_is_integer(value))
        msgpack_pack_int64(PACKER(out), json_integer_value(value));
    else if (json_is_real(value))
        pack_number(out, json_real_value(value));
    else if (json_is_boolean(value))
        pack_bool(out, json_is_true(value));
    else
        pack_nil(out);
}

bool translate_request(struct text json, size_t most_memory, struct buffer *packed,
                       struct error *error)
{
    (void)most_memory;
    json_error_t fault;
    struct frame frame = {0};
    json_t *value = json.size ? json_loadb(json.bytes, json.size, 0, &fault) : json_object();
    if (!value)
        return FAIL(error, ERROR_BAD_MESSAGE, "the body is not JSON");
    pack_array(packed, 1);
    pack_json(packed, value);
    json_decref(value);
    return (!packed->failed || FAIL_MEMORY(error)) &&
           frame_scan(&frame, buffer_text(packed), FRAME_REQUEST_LIMITS, error) == FRAME_WHOLE;
}

static int append(const char *bytes, size_t size, void *buffer)
{
    return pack_write(buffer, bytes, size);
}

bool translate_reply(const struct buffer *packed, size_t most_memory, struct buffer *json,
                     struct error *error)
{
    (void)most_memory;
    msgpack_zone zone;
    msgpack_object value;
    struct text input = buffer_text(packed);
    if (packed->failed || !msgpack_zone_init(&zone, 2048))
        return FAIL_MEMORY(error);
    json_t *tree = frame_decode(&input, &zone, &value, error) ? json_from_value(&value) : NULL;
    bool good = tree && json_dump_callback(tree, append, json, JSON_COMPACT | JSON_ENCODE_ANY) == 0;
    buffer_append(json, "\n", 1);
    json_decref(tree);
    msgpack_zone_destroy(&zone);
    return (good && !json->failed) || FAIL_MEMORY(error);
}
