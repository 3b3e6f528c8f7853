/* The methods of a plant's operator. */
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
    log_line(LOG_INFO, "model %s: %s", QUOTE(call_model_name(call)), news);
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
