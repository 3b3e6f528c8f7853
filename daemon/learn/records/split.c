#include "daemon/learn/records/split.h"

#include "proto/calendar.h"
#include "proto/value.h"

#include <endian.h>
#include <math.h>

enum { EXTENSION_TIMESTAMP = -1 };

static bool is_field(const msgpack_object *key, struct text name)
{
    return name.size > 0 && key->type == MSGPACK_OBJECT_STR && text_equal(value_text(key), name);
}

static bool is_missing(const msgpack_object *value)
{
    double number;
    return value->type == MSGPACK_OBJECT_NIL || (value_number(value, &number) && isnan(number));
}

static msgpack_object extension(int8_t type, struct text bytes)
{
    return (msgpack_object){MSGPACK_OBJECT_EXT,
                            .via.ext = {type, (uint32_t)bytes.size, bytes.bytes}};
}

/* The protocols that bring records have no other way to write a date. */
static msgpack_object as_feature(const msgpack_object *value)
{
    bool is_date =
        value->type == MSGPACK_OBJECT_STR && calendar_read(value_text(value), &(struct moment){0});
    return is_date ? extension(EXTENSION_DATE, value_text(value)) : *value;
}

static msgpack_object_kv as_timestamp(int64_t time, char room[12])
{
    uint64_t seconds = htobe64((uint64_t)(time / 1000000000));
    memset(room, 0, 4);
    memcpy(room + 4, &seconds, sizeof seconds);
    return (msgpack_object_kv){value_of_string("timestamp"),
                               extension(EXTENSION_TIMESTAMP, (struct text){room, 12})};
}

bool split_record(struct split *split, const struct wiring *wiring,
                  const msgpack_object_map *record, const int64_t *time)
{
    buffer_truncate(&split->pairs, 0);
    if (!buffer_reserve(&split->pairs, (record->size + 1) * sizeof *record->ptr))
        return false;
    msgpack_object_kv *pairs = (msgpack_object_kv *)split->pairs.bytes, *next = pairs;
    split->label = NULL;
    for (uint32_t i = 0; i < record->size; i++) {
        const msgpack_object_kv *pair = &record->ptr[i];
        if (is_field(&pair->key, wiring->target))
            split->label = is_missing(&pair->val) ? NULL : &pair->val;
        else if (!is_field(&pair->key, wiring->key))
            *next++ = (msgpack_object_kv){pair->key, as_feature(&pair->val)};
    }
    if (wiring->calendar && time)
        *next++ = as_timestamp(*time, split->timestamp);
    split->row = (msgpack_object){MSGPACK_OBJECT_MAP, .via.map = {(uint32_t)(next - pairs), pairs}};
    return true;
}
