/* The method for flat records, which hold their own label if they have one. */
#include "daemon/api/alarm.h"
#include "daemon/api/answer.h"
#include "daemon/api/methods.h"
#include "daemon/api/passage.h"
#include "daemon/api/teaching.h"
#include "daemon/learn/records/station.h"
#include "daemon/log.h"
#include "proto/pack.h"

#define TARGET_ADVICE "name the field to learn with `learnctl set MODEL target=FIELD`"

static bool check(struct call *call)
{
    const msgpack_object *x = call->arguments.values[ARGUMENT_X],
                         *time = call->arguments.values[ARGUMENT_TIME];
    const struct model *model = call->entry->model;
    if (!x || x->type != MSGPACK_OBJECT_MAP)
        return FAIL(&call->error, ERROR_BAD_REQUEST, "record needs x, a map of its fields");
    if (time && time->type == MSGPACK_OBJECT_POSITIVE_INTEGER && time->via.u64 > INT64_MAX)
        return FAIL(&call->error, ERROR_BAD_REQUEST, "time is in nanoseconds, up to the year 2262");
    return model->wiring->target.size > 0 || model->state.steps > 0 ||
           FAIL(&call->error, ERROR_BAD_REQUEST,
                "model %s has no target, so records cannot teach it; " TARGET_ADVICE,
                QUOTE(call_model_name(call)));
}

static void echo(struct call *call, const char *key, const msgpack_object *value)
{
    if (value) {
        pack_string(&call->result, key);
        pack_value(&call->result, value);
    }
}

static void reply(const struct passage *passage)
{
    struct call *call = passage->call;
    struct buffer *out = &call->result;
    bool answers = passage->answers && !passage->is_duplicate;
    size_t echoes =
        1 + (size_t)(passage->label != NULL) + (passage->time != NULL) + (passage->device.size > 0);
    pack_map(out, 3 + (answers ? echoes + answer_fields(passage->model) : 0));
    pack_string(out, "learned");
    pack_count(out, passage->learned);
    pack_string(out, "duplicates");
    pack_count(out, passage->is_duplicate);
    pack_string(out, "seen");
    pack_count(out, passage->model->state.seen);
    if (!answers)
        return;
    msgpack_object device = value_of_text(passage->device);
    echo(call, "model", call->arguments.values[ARGUMENT_MODEL]);
    echo(call, "device", passage->device.size > 0 ? &device : NULL);
    echo(call, "label", passage->label);
    echo(call, "time", passage->time);
    batch_pack_list(&call->batch.lists[PREDICTIONS], 1, true, out);
}

/* A target that is misspelt, or not given, would otherwise pass in silence. */
static void hint_at_target(struct call *call)
{
    struct entry *entry = call->entry;
    struct text target = entry->model->wiring->target;
    if (!entry->needs_no_hint && target.size > 0)
        log_line(LOG_INFO, "model %s: a record without %s is only predicted",
                 QUOTE(text_of(entry->name)), QUOTE(target));
    else if (!entry->needs_no_hint)
        log_line(LOG_WARNING,
                 "model %s has no target, so records are only predicted; " TARGET_ADVICE,
                 QUOTE(text_of(entry->name)));
    entry->needs_no_hint = true;
}

static void account(const struct passage *passage)
{
    struct call *call = passage->call;
    call->batch.starved = passage->starved;
    if (passage->has_changed)
        call_record(call);
    call->fetched.needless = !passage->has_changed;
    call->service->tally.learned += passage->learned;
    call->service->tally.duplicates += passage->is_duplicate;
    call->entry->needs_no_hint |= passage->label != NULL;
    hint_at_target(call);
    if (station_alarm(passage->model).shift != 0)
        alarm_announce(call->service, call->entry->name, station_alarm(passage->model));
}

enum progress method_record(struct call *call)
{
    if (!check(call))
        return CALL_FAILED;
    const msgpack_object *const *given = call->arguments.values;
    struct model *model = call->entry->model;
    struct passage passage = {call, model, &given[ARGUMENT_X]->via.map,
                              .time = given[ARGUMENT_TIME]};
    struct spelt room;
    passage.label = split_label(model->wiring, passage.fields);
    passage.device = given[ARGUMENT_DEVICE]
                         ? value_text(given[ARGUMENT_DEVICE])
                         : split_device(passage.fields, model->wiring->key, &room);
    passage.answers = !call->replaying && arguments_flag(&call->arguments, ARGUMENT_PREDICTIONS);
    batch_open_one(&call->batch, model, call->packed_params.size);
    bool taken = passage_take(&passage);
    if (call->replaying)
        return passage.starved || (!taken && call->error.code == ERROR_OUT_OF_MEMORY)
                   ? CALL_FAIL_MEMORY(call)
                   : CALL_DONE;
    account(&passage);
    if (taken)
        reply(&passage);
    return taken ? CALL_DONE : CALL_FAILED;
}
