#include "daemon/http/translate.h"

#include "daemon/json/arena.h"
#include "daemon/json/print.h"
#include "proto/frame.h"
#include "proto/json.h"
#include "proto/pack.h"

#include <openssl/evp.h>
#include <stdatomic.h>

enum { ZONE_BYTES = 1024 };

/* What msgpack-c holds for all the calls under way. It is not in heap_used. */
static atomic_size_t all_decoded;

static struct text text_in(const json_t *string)
{
    return (struct text){json_string_value(string), json_string_length(string)};
}

static void pack_json(struct buffer *out, json_t *value);

static void pack_members(struct buffer *out, json_t *object)
{
    const char *key;
    json_t *member;
    pack_map(out, json_object_size(object));
    json_object_foreach(object, key, member)
    {
        pack_string(out, key);
        pack_json(out, member);
    }
}

static void pack_items(struct buffer *out, const json_t *array)
{
    size_t count = json_array_size(array);
    pack_array(out, count);
    for (size_t i = 0; i < count; i++)
        pack_json(out, json_array_get(array, i));
}

static void pack_json(struct buffer *out, json_t *value)
{
    if (json_is_real(value))
        pack_number(out, json_real_value(value));
    else if (json_is_integer(value))
        msgpack_pack_int64(PACKER(out), json_integer_value(value));
    else if (json_is_string(value))
        pack_text(out, text_in(value));
    else if (json_is_object(value))
        pack_members(out, value);
    else if (json_is_array(value))
        pack_items(out, value);
    else if (json_is_boolean(value))
        pack_bool(out, json_is_true(value));
    else
        pack_nil(out);
}

/* OpenSSL would take padding or spaces in places where they throw the count of bytes off. */
static bool pack_base64(struct buffer *out, struct text text)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    size_t used = strspn(text.bytes, digits), padding = strspn(text.bytes + used, "=");
    if (used + padding != text.size || text.size % 4 != 0 || padding > 2)
        return false;
    size_t size = text.size / 4 * 3 - padding;
    msgpack_pack_bin(PACKER(out), size);
    if (size > 0 && buffer_reserve(out, size + padding)) {
        EVP_DecodeBlock((unsigned char *)out->bytes + out->size, (const unsigned char *)text.bytes,
                        (int)text.size);
        out->size += size;
    }
    return true;
}

/* These take a bin and never a string, so a string can stand for one. */
static bool takes_bin(const char *key)
{
    static const char *const keys[] = {"data", "rows", "labels", "weights"};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (strcmp(key, keys[i]) == 0)
            return true;
    return false;
}

static bool pack_params(struct buffer *out, json_t *object, struct error *error)
{
    const char *key;
    json_t *value;
    if (!json_is_object(object))
        return FAIL(error, ERROR_BAD_REQUEST, "the body must be a JSON object, or empty");
    pack_array(out, 1);
    pack_map(out, json_object_size(object));
    json_object_foreach(object, key, value)
    {
        pack_string(out, key);
        if (!json_is_string(value) || !takes_bin(key))
            pack_json(out, value);
        else if (!pack_base64(out, text_in(value)))
            return FAIL(error, ERROR_BAD_REQUEST,
                        "%s is a string, so it must be base64, with padding and no line breaks",
                        key);
    }
    return !out->failed || FAIL_MEMORY(error);
}

/* jansson's message may end in a piece of the body, which is quoted afresh. */
static bool explain(const json_error_t *fault, struct error *error)
{
    static const char near[] = " near '";
    const char *piece = strstr(fault->text, near);
    int size = (int)(piece ? (size_t)(piece - fault->text) : strlen(fault->text));
    struct text quoted = text_of(piece ? piece + strlen(near) : "'");
    quoted.size -= quoted.size > 0;
    bool too_deep = json_error_code(fault) == json_error_stack_overflow;
    return FAIL(error, too_deep ? ERROR_LIMIT_EXCEEDED : ERROR_BAD_MESSAGE,
                "the body cannot be read as JSON: line %d, column %d: %.*s%s%s", fault->line,
                fault->column, size, fault->text, piece ? " near " : "",
                piece ? QUOTE(quoted) : "");
}

static bool parse_and_pack(struct buffer *json, struct buffer *packed, struct error *error)
{
    json_error_t fault;
    struct text text = json->size > 0 ? buffer_text(json) : text_of("{}");
    json_t *value =
        arena_load(text, JSON_DECODE_ANY | JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL, &fault);
    buffer_free(json);
    return arena_check(error) &&
           (value ? pack_params(packed, value, error) : explain(&fault, error));
}

static bool decode(struct params *params, size_t most_memory, struct error *error)
{
    struct frame frame = {0};
    struct text packed = buffer_text(&params->packed);
    if (frame_scan(&frame, packed, FRAME_REQUEST_LIMITS, error) != FRAME_WHOLE)
        return false;
    params->decoded = frame.values * sizeof params->value;
    all_decoded += params->decoded;
    if (heap_used() + all_decoded > most_memory)
        return FAIL(error, ERROR_LIMIT_EXCEEDED,
                    "%zu values do not fit under max_memory, which is %zu MiB; send smaller "
                    "batches, or raise it",
                    frame.values, most_memory >> 20);
    params->zone = msgpack_zone_new(ZONE_BYTES);
    return params->zone ? frame_decode(&packed, params->zone, &params->value, error)
                        : FAIL_MEMORY(error);
}

static size_t limit_for(const struct buffer *message, size_t most_memory)
{
    return message->size <= TRANSLATE_SMALL_BYTES ? SIZE_MAX : most_memory;
}

bool translate_request(struct buffer *json, size_t most_memory, struct params *params,
                       struct error *error)
{
    size_t limit = limit_for(json, most_memory);
    arena_open(limit);
    bool packed = json->failed ? FAIL_MEMORY(error) : parse_and_pack(json, &params->packed, error);
    arena_close();
    return packed && decode(params, limit, error);
}

void params_free(struct params *params)
{
    all_decoded -= params->decoded;
    msgpack_zone_free(params->zone);
    buffer_free(&params->packed);
    *params = (struct params){0};
}

static bool dump(const msgpack_object *value, struct buffer *json, struct error *error)
{
    json_t *tree = json_from_value(value);
    if (tree)
        print_json(json, tree);
    buffer_append(json, "\n", 1);
    return arena_check(error) && ((tree && !json->failed) || FAIL_MEMORY(error));
}

bool translate_reply(const struct buffer *packed, size_t most_memory, struct buffer *json,
                     struct error *error)
{
    msgpack_zone zone;
    msgpack_object value;
    struct text input = buffer_text(packed);
    if (packed->failed || !msgpack_zone_init(&zone, ZONE_BYTES))
        return FAIL_MEMORY(error);
    arena_open(limit_for(packed, most_memory));
    bool good = frame_decode(&input, &zone, &value, error) && dump(&value, json, error);
    arena_close();
    msgpack_zone_destroy(&zone);
    return good;
}
