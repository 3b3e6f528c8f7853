#include "daemon/mqtt/payload.h"

#include "daemon/json/arena.h"
#include "daemon/mqtt/timestamp.h"
#include "proto/decimal.h"
#include "proto/frame.h"
#include "proto/pack.h"
#include "proto/value.h"

#include <arpa/inet.h>
#include <stdio.h>

/* Each value repeats the names above it, so a message can grow a lot as it is flattened. */
enum { MOST_FLAT_BYTES = 8 << 20 };

static const char *const time_keys[] = {"time", "timestamp", "ts"};

struct flattener {
    struct buffer *out;
    struct error *error;
    uint32_t count;
    bool in_tags; /* which are categories, whatever they look like */
    size_t name_size;
    char name[LIMIT_NAME_BYTES + 1]; /* each level of it ends in a dot */
};

/* Many devices write their numbers in quotes. A zero in front marks a code, as does great length.
 */
static const json_t *unquote(const json_t *value)
{
    const char *start = json_string_value(value);
    if (!start)
        return value;
    uint64_t whole = 0;
    double number;
    const char *digits = start + (*start == '-'), *point = decimal_add_digits(digits, &whole);
    const char *end = start + json_string_length(value);
    if (point == digits || (*digits == '0' && point > digits + 1) || whole > INT64_MAX ||
        point - digits > DECIMAL_SAFE_DIGITS)
        return value;
    if (point == end)
        return json_integer(*start == '-' ? -(json_int_t)whole : (json_int_t)whole);
    bool is_number = *point == '.' && decimal_read_rest(start, point, whole, &number) == end;
    return is_number && isfinite(number) ? json_real(number) : value;
}

static void pack_scalar(struct buffer *out, const json_t *value)
{
    if (json_is_real(value))
        pack_number(out, json_real_value(value));
    else if (json_is_integer(value))
        pack_integer(out, json_integer_value(value));
    else if (json_is_string(value))
        pack_text(out, (struct text){json_string_value(value), json_string_length(value)});
    else if (json_is_boolean(value))
        pack_bool(out, json_is_true(value));
    else
        pack_nil(out);
}

static bool flatten(struct flattener *flat, json_t *value);

static bool flatten_member(struct flattener *flat, const char *key, json_t *value)
{
    size_t before = flat->name_size, size = strlen(key);
    if (size >= sizeof flat->name - before)
        return FAIL(flat->error, ERROR_LIMIT_EXCEEDED,
                    "with the names above it, that of %s is longer than %d bytes",
                    QUOTE(text_of(key)), LIMIT_NAME_BYTES);
    *stpcpy(flat->name + before, key) = '.';
    flat->name_size += size + 1;
    bool good = flatten(flat, value);
    flat->name_size = before;
    return good;
}

static bool is_time_key(const char *key)
{
    for (size_t i = 0; i < COUNT_OF(time_keys); i++)
        if (strcmp(key, time_keys[i]) == 0)
            return true;
    return false;
}

static bool flatten_object(struct flattener *flat, json_t *object)
{
    const char *key;
    json_t *member;
    json_object_foreach(object, key, member)
    {
        if ((flat->name_size > 0 || !is_time_key(key)) && !flatten_member(flat, key, member))
            return false;
    }
    return true;
}

static bool flatten_array(struct flattener *flat, const json_t *array)
{
    for (size_t i = 0; i < json_array_size(array); i++) {
        char index[24];
        snprintf(index, sizeof index, "%zu", i);
        if (!flatten_member(flat, index, json_array_get(array, i)))
            return false;
    }
    return true;
}

static bool flatten(struct flattener *flat, json_t *value)
{
    if (json_is_object(value))
        return flatten_object(flat, value);
    if (json_is_array(value))
        return flatten_array(flat, value);
    pack_text(flat->out, (struct text){flat->name, flat->name_size - 1});
    pack_scalar(flat->out, flat->in_tags ? value : unquote(value));
    flat->count++;
    return flat->out->size <= MOST_FLAT_BYTES ||
           FAIL(flat->error, ERROR_LIMIT_EXCEEDED, "flattened, it takes more than %d MiB",
                MOST_FLAT_BYTES >> 20);
}

/* Telegraf's, whose `name` is no feature. */
static bool is_metric(const json_t *object)
{
    return json_is_object(json_object_get(object, "fields")) &&
           json_is_object(json_object_get(object, "tags")) && json_object_get(object, "name");
}

static bool flatten_record(struct flattener *flat, const char *level, json_t *record)
{
    if (json_is_number(record) || json_is_boolean(record))
        return flatten_member(flat, level, record);
    if (!is_metric(record))
        return flatten(flat, record);
    flat->in_tags = true;
    bool good = flatten(flat, json_object_get(record, "tags"));
    flat->in_tags = false;
    return good && flatten(flat, json_object_get(record, "fields"));
}

/* The count is not known until the end, so it goes into a header of the widest kind. */
static bool pack_values(struct buffer *out, const char *level, json_t *record, struct error *error)
{
    struct flattener flat = {.out = out, .error = error};
    pack_map(out, UINT32_MAX);
    size_t count_at = out->size - sizeof flat.count;
    if (!flatten_record(&flat, level, record))
        return false;
    if (!out->failed)
        memcpy(out->bytes + count_at, &(uint32_t){htonl(flat.count)}, sizeof flat.count);
    return flat.count > 0 || FAIL(error, ERROR_BAD_MESSAGE, "the record has no values");
}

static bool pack_time(struct buffer *out, const json_t *record, struct error *error)
{
    for (size_t i = 0; i < COUNT_OF(time_keys); i++) {
        const json_t *value = json_object_get(record, time_keys[i]);
        int64_t time;
        if (!value || json_is_null(value))
            continue;
        if (!timestamp_read(unquote(value), &time))
            return FAIL(error, ERROR_BAD_MESSAGE,
                        "%s must be like \"2027-01-31T17:05:00Z\", or a number of s, ms, µs or ns "
                        "since 1970, and before 2262",
                        time_keys[i]);
        pack_integer(out, time);
        return true;
    }
    pack_nil(out);
    return true;
}

/* A bad record is replaced by the complaint, and spoils no other. */
static void pack_record(struct buffer *out, const char *level, json_t *record)
{
    struct error error;
    size_t start = out->size;
    pack_array(out, 2);
    if ((pack_time(out, record, &error) && pack_values(out, level, record, &error)) || out->failed)
        return;
    buffer_truncate(out, start);
    pack_string(out, error.message);
}

static bool pack_batch(struct buffer *out, const json_t *batch, struct error *error)
{
    for (size_t i = 0; i < json_array_size(batch); i++) {
        if (!json_is_object(json_array_get(batch, i)))
            return FAIL(error, ERROR_BAD_MESSAGE, "an array must hold only objects");
        if (out->size > MOST_FLAT_BYTES)
            return FAIL(error, ERROR_LIMIT_EXCEEDED, "it holds too many records");
        pack_record(out, NULL, json_array_get(batch, i));
    }
    return true;
}

static bool pack_message(struct buffer *out, const char *topic, json_t *value, struct error *error)
{
    const json_t *metrics = json_object_get(value, "metrics");
    const char *slash = strrchr(topic, '/');
    if (json_is_array(value))
        return pack_batch(out, value, error);
    if (is_metric(json_array_get(metrics, 0)))
        return pack_batch(out, metrics, error);
    if (json_is_string(value) || json_is_null(value))
        return FAIL(error, ERROR_BAD_MESSAGE,
                    "it must be an object, an array of objects, a number or a boolean");
    pack_record(out, slash ? slash + 1 : topic, value);
    return true;
}

/* Counters may pass 2^63, where jansson's integers end. */
static json_t *load(struct text json, struct error *error)
{
    const size_t flags = JSON_DECODE_ANY | JSON_REJECT_DUPLICATES;
    json_error_t fault = {0};
    text_take(&json, TEXT_BYTE_ORDER_MARK);
    json_t *value = arena_load(json, flags, &fault);
    if (!value && json_error_code(&fault) == json_error_numeric_overflow)
        value = arena_load(json, flags | JSON_DECODE_INT_AS_REAL, &fault);
    if (!arena_check(error))
        return NULL;
    if (!value)
        error_set(error, ERROR_BAD_MESSAGE, "it is not JSON: line %d, column %d: %s", fault.line,
                  fault.column, QUOTE(text_of(fault.text)));
    return value;
}

bool payload_read(struct payload *payload, const char *topic, struct text json, struct error *error)
{
    payload->topic = text_of(topic);
    payload->unread.size = 0;
    if (payload->packed.capacity > PAYLOAD_MOST_BYTES)
        buffer_free(&payload->packed);
    buffer_truncate(&payload->packed, 0);
    if (json.size > PAYLOAD_MOST_BYTES)
        return FAIL(error, ERROR_LIMIT_EXCEEDED, "it is larger than %d MiB",
                    PAYLOAD_MOST_BYTES >> 20);
    arena_open(SIZE_MAX);
    json_t *value = load(json, error);
    bool good = value && pack_message(&payload->packed, topic, value, error) &&
                arena_check(error) && (!payload->packed.failed || FAIL_MEMORY(error));
    arena_close();
    if (good)
        payload->unread = buffer_text(&payload->packed);
    return good;
}

bool payload_next(struct payload *payload, struct flat_record *record, struct error *error)
{
    struct text rest = payload->unread;
    msgpack_object item;
    if (!payload->zone && !(payload->zone = msgpack_zone_new(MSGPACK_ZONE_CHUNK_SIZE)))
        return FAIL_MEMORY(error);
    if (!frame_decode(&rest, payload->zone, &item, error))
        return FAIL_MEMORY(error);
    payload->unread = rest;
    if (item.type == MSGPACK_OBJECT_STR)
        return FAIL(error, ERROR_BAD_MESSAGE, "%.*s", (int)item.via.str.size, item.via.str.ptr);
    const msgpack_object *time = item.via.array.ptr, *values = time + 1;
    *record = (struct flat_record){.stream = payload->topic, .values = values->via.map};
    record->has_time = time->type != MSGPACK_OBJECT_NIL;
    record->time = record->has_time ? time->via.i64 : 0;
    return true;
}

void payload_free(struct payload *payload)
{
    if (payload->zone)
        msgpack_zone_free(payload->zone);
    buffer_free(&payload->packed);
    *payload = (struct payload){0};
}
