#include "daemon/feed/plan.h"

#include "daemon/models/names.h"
#include "proto/value.h"

#include <inttypes.h>
#include <math.h>

struct spelling {
    char bytes[24];
};

/* Empty unless the record has a string or a whole number there. */
static struct text device_of(const struct flat_record *record, const char *key,
                             struct spelling *room)
{
    const msgpack_object *value =
        value_find(&(msgpack_object){MSGPACK_OBJECT_MAP, .via.map = record->values}, key);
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

/* Ends the name that began at `start`. */
static bool end_name(struct buffer *plan, size_t start, struct error *error)
{
    buffer_append(plan, "", 1);
    if (plan->failed)
        return FAIL_MEMORY(error);
    struct text name = {plan->bytes + start, plan->size - start - 1};
    return (name.size <= LIMIT_MODEL_NAME_BYTES && !memchr(name.bytes, '\0', name.size)) ||
           name_check(name, "a model", LIMIT_MODEL_NAME_BYTES, error);
}

/* The route of the template that makes the models STREAM/DEVICE, if it has a key. */
static const struct record_route *route_below(const struct registry *registry, struct text stream)
{
    char folder[LIMIT_MODEL_NAME_BYTES + 1], room[LIMIT_MODEL_NAME_BYTES + 1];
    if (!registry->routes.by_name || stream.size >= LIMIT_MODEL_NAME_BYTES)
        return NULL;
    *(char *)mempcpy(folder, stream.bytes, stream.size) = '/';
    struct text template =
        registry_template_for(registry, (struct text){folder, stream.size + 1}, room);
    return routes_find(&registry->routes, template);
}

/* As the topic pump/7 does. */
static bool names_device(struct text stream, struct text device)
{
    size_t start = stream.size - device.size;
    return stream.size > device.size && stream.bytes[start - 1] == '/' &&
           text_equal((struct text){stream.bytes + start, device.size}, device);
}

static bool is_covered(const struct registry *registry, struct text name)
{
    char room[LIMIT_MODEL_NAME_BYTES + 1];
    return registry_template_for(registry, name, room).size > 0;
}

static bool fill(struct buffer *plan, const struct call *call, const struct flat_record *record,
                 struct error *error)
{
    const struct registry *registry = &call->service->registry;
    struct text stream = record->stream;
    struct spelling room;
    const struct record_route *route = route_below(registry, stream);
    struct text device = route ? device_of(record, route->key, &room) : text_of("");
    if (device.size > 0 && !names_device(stream, device)) {
        buffer_append(plan, stream.bytes, stream.size);
        buffer_append(plan, "/", 1);
        buffer_append(plan, device.bytes, device.size);
        if (!end_name(plan, 0, error))
            return false;
    }
    if (route && !roster_has(&registry->roster, stream)) {
        if (plan->size > 0)
            return true;
        if (!is_covered(registry, stream) && grant_covers(call->grant, text_of(route->name)))
            return FAIL(error, ERROR_BAD_REQUEST,
                        "the record has no %s, which template %s needs to name its model",
                        QUOTE(text_of(route->key)), QUOTE(text_of(route->name)));
    }
    size_t start = plan->size;
    buffer_append(plan, stream.bytes, stream.size);
    return end_name(plan, start, error);
}

bool plan_make(struct buffer *plan, const struct flat_record *record, struct call *call)
{
    buffer_truncate(plan, 0);
    bool good = fill(plan, call, record, &call->error);
    if (!good)
        buffer_truncate(plan, 0);
    return good;
}
