/* The methods of a plant's operator. */
#include "daemon/api/alarm.h"
#include "daemon/api/methods.h"
#include "daemon/learn/records/station.h"
#include "daemon/log.h"
#include "proto/pack.h"

static enum progress conclude(struct call *call, const char *news, const char *key, bool value)
{
    if (call->replaying)
        return CALL_DONE;
    call->batch.starved = false;
    call_record(call);
    if (news)
        log_line(LOG_INFO, "model %s: %s", QUOTE(call_model_name(call)), news);
    alarm_announce(call->service, call->entry->name, station_alarm(call->entry->model));
    pack_map(&call->result, 1);
    pack_string(&call->result, key);
    pack_bool(&call->result, value);
    return CALL_DONE;
}

static enum progress set_paused(struct call *call, bool paused)
{
    struct station *station = station_of(call->entry->model);
    if (!station)
        return CALL_FAIL_MEMORY(call);
    station->state.paused = paused;
    return conclude(call, paused ? "paused" : "resumed", "paused", paused);
}

enum progress method_pause(struct call *call)
{
    return set_paused(call, true);
}

enum progress method_resume(struct call *call)
{
    return set_paused(call, false);
}

static struct monitor *monitor_of(struct call *call)
{
    struct model *model = call->entry->model;
    if (isnan(model->wiring->alarm))
        error_set(&call->error, ERROR_BAD_REQUEST,
                  "model %s has no alarm; give it one with `learnctl set MODEL alarm=0.05`",
                  QUOTE(call_model_name(call)));
    else if (station_of(model) || FAIL_MEMORY(&call->error))
        return &model->station->monitor;
    return NULL;
}

enum progress method_clear(struct call *call)
{
    struct monitor *monitor = monitor_of(call);
    if (!monitor)
        return CALL_FAILED;
    bool was_raised = monitor->state.alarm.shift != 0;
    if (was_raised)
        monitor_clear(monitor);
    return conclude(call, NULL, "cleared", was_raised);
}

enum progress method_renew(struct call *call)
{
    struct monitor *monitor = monitor_of(call);
    if (!monitor)
        return CALL_FAILED;
    monitor_renew(monitor);
    return conclude(call, "a new reference is begun", "renewed", true);
}

static bool is_shown(const struct call *call, const struct raised *raised)
{
    const msgpack_object *given = call->arguments.values[ARGUMENT_PREFIX];
    struct text name = text_of(raised->model), prefix = given ? value_text(given) : text_of("");
    return raised->alarm.shift != 0 && grant_covers(call->grant, name) &&
           name.size >= prefix.size && text_equal((struct text){name.bytes, prefix.size}, prefix);
}

enum progress method_alarms(struct call *call)
{
    const struct raised *all = call->service->registry.alarms.by_model;
    struct buffer *out = &call->result;
    size_t count = 0;
    for (const struct raised *each = all; each; each = each->hh.next)
        count += is_shown(call, each);
    pack_map(out, 1);
    pack_string(out, "alarms");
    pack_array(out, count);
    for (const struct raised *each = all; each; each = each->hh.next) {
        if (!is_shown(call, each))
            continue;
        pack_map(out, 1 + ALARM_FIELDS);
        pack_string(out, "model");
        pack_string(out, each->model);
        alarm_pack(each->alarm, out);
    }
    return CALL_DONE;
}
