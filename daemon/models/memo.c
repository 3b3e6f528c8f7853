/* A memo is a struct alarm, the key, a NUL, and the list of streams. */
#include "daemon/models/memo.h"

#include "daemon/learn/records/station.h"

void memo_write(struct text name, const struct model *model, struct buffer *out)
{
    struct alarm alarm = station_alarm(model);
    if (alarm.shift == 0 && alarm.since == 0 && !routes_are_needed(name, model->wiring))
        return;
    buffer_append(out, &alarm, sizeof alarm);
    buffer_append(out, model->wiring->key.bytes, model->wiring->key.size);
    buffer_append(out, "", 1);
    buffer_append(out, model->wiring->stream.bytes, model->wiring->stream.size);
}

/* One that is damaged says nothing. It is put right when its model is next loaded. */
bool memo_heed(struct registry *registry, struct text name, struct text memo)
{
    struct alarm alarm;
    struct wiring wiring = no_wiring;
    if (memo.size <= sizeof alarm || memo.bytes[memo.size - 1] != '\0')
        return true;
    memcpy(&alarm, memo.bytes, sizeof alarm);
    wiring.stream = (struct text){memo.bytes + sizeof alarm, memo.size - sizeof alarm};
    wiring_next(&wiring.stream, &wiring.key);
    return registry_route(registry, name, &wiring) &&
           ((alarm.shift == 0 && alarm.since == 0) || alarms_find(&registry->alarms, name) ||
            alarms_add(&registry->alarms, name, alarm));
}
