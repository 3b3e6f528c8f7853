#include "daemon/feed/delivery.h"

#include "daemon/api/clearance.h"
#include "daemon/feed/plan.h"
#include "proto/clock.h"
#include "proto/pack.h"
#include "proto/value.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { FAMINE_BORNE_MS = 3000, FAMINE_FORGOTTEN_MS = 60000 };

void delivery_begin(struct delivery *delivery, const struct flat_record *record)
{
    delivery->record = *record;
    delivery->planned = false;
    delivery->latest = delivery->next = 0;
}

static void add(struct delivery *delivery, const char *key, msgpack_object value)
{
    delivery->pairs[delivery->map.via.map.size++] =
        (msgpack_object_kv){value_of_string(key), value};
}

static bool begin_call(struct delivery *delivery, struct text device, struct call *call)
{
    const struct flat_record *record = &delivery->record;
    delivery->map = (msgpack_object){MSGPACK_OBJECT_MAP, .via.map = {0, delivery->pairs}};
    delivery->params = (msgpack_object){MSGPACK_OBJECT_ARRAY, .via.array = {1, &delivery->map}};
    add(delivery, "model", value_of_text(delivery->model));
    add(delivery, "x", (msgpack_object){MSGPACK_OBJECT_MAP, .via.map = record->values});
    if (record->has_time)
        add(delivery, "time", value_of_integer(record->time));
    if (device.size > 0)
        add(delivery, "device", value_of_text(device));
    if (delivery->wants_predictions)
        add(delivery, "predictions", (msgpack_object){MSGPACK_OBJECT_BOOLEAN, .via.boolean = true});
    buffer_truncate(&delivery->packed, 0);
    pack_value(&delivery->packed, &delivery->params);
    if (delivery->packed.failed)
        return FAIL_MEMORY(&call->error);
    return call_begin(call, text_of("record"), &delivery->params, buffer_text(&delivery->packed));
}

enum delivery_step delivery_next(struct delivery *delivery, struct call *call)
{
    if (delivery->planned && delivery->next == delivery->plan.size)
        return DELIVERY_OVER;
    call->waits = 0;
    call->arguments.values[ARGUMENT_MODEL] = NULL; /* that of the call before */
    if (!delivery->planned) {
        delivery->planned = true;
        delivery->model = delivery->record.stream;
        if (!plan_make(&delivery->plan, &delivery->record, call))
            return DELIVERY_REFUSED;
    }
    delivery->latest = delivery->next;
    struct destination destination;
    struct text rest = {delivery->plan.bytes + delivery->next,
                        delivery->plan.size - delivery->next};
    plan_next(&rest, &destination);
    delivery->model = destination.model;
    delivery->next = delivery->plan.size - rest.size;
    return begin_call(delivery, destination.device, call) ? DELIVERY_BEGUN : DELIVERY_REFUSED;
}

/* A model that does not fit for seconds on end never will, and must not hold up the others. */
static bool may_find_memory(const struct call *call)
{
    const msgpack_object *model = call->arguments.values[ARGUMENT_MODEL];
    if (!model)
        return true;
    uint64_t name = XXH3_64bits(model->via.str.ptr, model->via.str.size);
    struct famine *famine = &call->service->famines[name % COUNT_OF(call->service->famines)];
    int64_t now = clock_ms();
    if (famine->name != name || now - famine->latest > FAMINE_FORGOTTEN_MS)
        *famine = (struct famine){.name = name, .since = now};
    famine->latest = now;
    return now - famine->since < FAMINE_BORNE_MS;
}

bool delivery_should_repeat(const struct call *call)
{
    enum error_code code = call->error.code;
    if (code == ERROR_OUT_OF_MEMORY)
        return may_find_memory(call);
    return code == ERROR_STORAGE_FAILED || code == ERROR_DAMAGED_FILE ||
           clearance_lacked_room(call);
}

void delivery_repeat(struct delivery *delivery)
{
    delivery->next = delivery->latest;
    delivery->planned = delivery->plan.size > 0;
}

void delivery_free(struct delivery *delivery)
{
    buffer_free(&delivery->plan);
    buffer_free(&delivery->packed);
    *delivery = (struct delivery){.wants_predictions = delivery->wants_predictions};
}
