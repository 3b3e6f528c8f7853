#include "daemon/learn/records/split.h"

#include "daemon/learn/records/condition.h"
#include "proto/calendar.h"
#include "proto/value.h"

#include <endian.h>
#include <inttypes.h>
#include <stdio.h>

enum { EXTENSION_TIMESTAMP = -1 };

static bool is_field(const msgpack_object *key, struct text name)
{
    return name.size > 0 && key->type == MSGPACK_OBJECT_STR && text_equal(value_text(key), name);
}

static const msgpack_object *field_of(const msgpack_object_map *record, struct text name)
{
    for (uint32_t i = record->size; i-- > 0;)
        if (is_field(&record->ptr[i].key, name))
            return &record->ptr[i].val;
    return NULL;
}

struct text split_device(const msgpack_object_map *record, struct text key, struct spelt *room)
{
    const msgpack_object *value = field_of(record, key);
    double number;
    room->bytes[0] = '\0';
    if (value && value->type == MSGPACK_OBJECT_STR)
        return value_text(value);
    if (value && value->type == MSGPACK_OBJECT_POSITIVE_INTEGER)
        snprintf(room->bytes, sizeof room->bytes, "%" PRIu64, value->via.u64);
    else if (value && value_number(value, &number) && number == floor(number) &&
             fabs(number) < 0x1p53)
        snprintf(room->bytes, sizeof room->bytes, "%.0f", number);
    return text_of(room->bytes);
}

const msgpack_object *split_label(const struct wiring *wiring, const msgpack_object_map *record)
{
    const msgpack_object *label = field_of(record, wiring->target);
    return label && !value_is_missing(label) ? label : NULL;
}

bool split_is_feature(const struct wiring *wiring, const msgpack_object *name)
{
    if (wiring->features.size > 0)
        return name->type == MSGPACK_OBJECT_STR && wiring_lists(wiring->features, value_text(name));
    return !is_field(name, wiring->target) && !is_field(name, wiring->key);
}

bool split_is_tested(const struct wiring *wiring, const msgpack_object *name)
{
    struct condition condition;
    for (struct text list = wiring->when, each; wiring_next(&list, &each);)
        if (condition_read(each, &condition) && is_field(name, condition.field))
            return !is_field(name, wiring->target);
    return false;
}

bool split_passes(const struct wiring *wiring, const msgpack_object_map *record,
                  const msgpack_object *label)
{
    struct condition condition;
    for (struct text list = wiring->when, each; wiring_next(&list, &each);) {
        condition_read(each, &condition);
        bool of_target = text_equal(condition.field, wiring->target);
        if (!condition_holds(&condition, of_target ? label : field_of(record, condition.field)))
            return false;
    }
    return true;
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

bool split_row(struct split *split, const struct wiring *wiring, const msgpack_object_map *record,
               const int64_t *time)
{
    buffer_truncate(&split->pairs, 0);
    if (!buffer_reserve(&split->pairs, (record->size + 1) * sizeof *record->ptr))
        return false;
    msgpack_object_kv *pairs = (msgpack_object_kv *)split->pairs.bytes, *next = pairs;
    for (uint32_t i = 0; i < record->size; i++)
        if (split_is_feature(wiring, &record->ptr[i].key))
            *next++ = (msgpack_object_kv){record->ptr[i].key, as_feature(&record->ptr[i].val)};
    if (wiring->calendar && time)
        *next++ = as_timestamp(*time, split->timestamp);
    split->row = (msgpack_object){MSGPACK_OBJECT_MAP, .via.map = {(uint32_t)(next - pairs), pairs}};
    return true;
}
