#include "client/lib/values.h"

#include "client/lib/reply.h"

struct learnd_value learnd_missing(void)
{
    return (struct learnd_value){.type = LEARND_MISSING};
}

struct learnd_value learnd_number(double number)
{
    return (struct learnd_value){LEARND_NUMBER, .number = number};
}

struct learnd_value learnd_integer(int64_t integer)
{
    return (struct learnd_value){LEARND_INTEGER, .integer = integer};
}

struct learnd_value learnd_boolean(bool boolean)
{
    return (struct learnd_value){LEARND_BOOLEAN, .boolean = boolean};
}

struct learnd_value learnd_text(const char *text)
{
    return text ? (struct learnd_value){LEARND_TEXT, .text = text} : learnd_missing();
}

void values_pack(struct buffer *out, struct learnd_value value)
{
    switch (value.type) {
    case LEARND_NUMBER:
        pack_number(out, value.number);
        break;
    case LEARND_INTEGER:
        msgpack_pack_int64(PACKER(out), value.integer);
        break;
    case LEARND_BOOLEAN:
        pack_bool(out, value.boolean);
        break;
    case LEARND_TEXT:
        pack_string(out, value.text);
        break;
    default:
        pack_nil(out);
    }
}

void values_pack_fields(struct buffer *out, const struct learnd_field *fields, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        pack_string(out, fields[i].name);
        values_pack(out, fields[i].value);
    }
}

bool values_unpack_text(struct text text, msgpack_zone *zone, const char **string)
{
    char *copy = msgpack_zone_malloc(zone, text.size + 1);
    if (!copy)
        return false;
    memcpy(copy, text.bytes, text.size);
    copy[text.size] = '\0';
    *string = copy;
    return true;
}

bool values_unpack(const msgpack_object *packed, msgpack_zone *zone, struct learnd_value *value)
{
    double number;
    if (packed->type == MSGPACK_OBJECT_STR) {
        value->type = LEARND_TEXT;
        return values_unpack_text(value_text(packed), zone, &value->text);
    }
    if (packed->type == MSGPACK_OBJECT_BOOLEAN)
        *value = learnd_boolean(packed->via.boolean);
    else if (reply_is_int64(packed))
        *value = learnd_integer(packed->via.i64);
    else
        *value = value_number(packed, &number) ? learnd_number(number) : learnd_missing();
    return true;
}

bool values_unpack_prediction(const msgpack_object *result, msgpack_zone *zone,
                              struct learnd_prediction *prediction)
{
    struct answer answer = reply_answer(result);
    *prediction = (struct learnd_prediction){.low = answer.low,
                                             .high = answer.high,
                                             .probability = answer.probability,
                                             .novelty = answer.novelty};
    return values_unpack(&answer.y, zone, &prediction->y);
}
