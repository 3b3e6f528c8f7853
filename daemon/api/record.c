/* The method for flat records, which hold their own label if they have one. */
#include "daemon/api/answer.h"
#include "daemon/api/events.h"
#include "daemon/api/methods.h"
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

static enum progress reply(struct call *call)
{
    const struct model *model = call->entry->model;
    const struct batch *batch = &call->batch;
    const msgpack_object *label = call->split.label, *time = call->arguments.values[ARGUMENT_TIME];
    struct service_tally *tally = &call->service->tally;
    struct buffer *out = &call->result;
    bool answers = batch->whole_answers && !batch->duplicates, learnt = label && !batch->duplicates;
    tally->learned += learnt;
    tally->predicted += !label;
    tally->duplicates += batch->duplicates;
    pack_map(out, answers ? 4 + answer_fields(model) + (label != NULL) + (time != NULL) : 3);
    pack_string(out, "learned");
    pack_count(out, learnt);
    pack_string(out, "duplicates");
    pack_count(out, batch->duplicates);
    pack_string(out, "seen");
    pack_count(out, model->state.seen);
    if (answers) {
        echo(call, "model", call->arguments.values[ARGUMENT_MODEL]);
        echo(call, "label", label);
        echo(call, "time", time);
        batch_pack_list(&batch->lists[PREDICTIONS], 1, true, out);
    }
    return CALL_DONE;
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

static enum progress only_predict(struct call *call)
{
    struct model *model = call->entry->model;
    struct gathering gathering = events_gather(call, 1);
    bool detailed = call->batch.whole_answers || gathering.followers;
    struct sample sample = {.x = &call->split.row, .details = detailed ? DETAIL_ALL : 0};
    struct prediction prediction;
    call->effort += call->batch.row_effort;
    if (!model_predict(model, &sample, &prediction, call->work, &call->error))
        return CALL_FAILED;
    if (call->batch.whole_answers)
        answer_pack(model, &prediction, call->work, &call->batch.lists[PREDICTIONS]);
    events_of_sample(&gathering, call, &sample, &prediction);
    hint_at_target(call);
    call->fetched.needless = true;
    return reply(call);
}

/* A step that diverges may have touched the scalers, so a replay must take it too. */
static enum progress teach(struct call *call, const uint64_t *mark)
{
    struct model *model = call->entry->model;
    struct batch *batch = &call->batch;
    if (mark && !(station_of(model) && repeats_reserve(&model->station->repeats)))
        return CALL_FAIL_MEMORY(call);
    call->arguments.values[ARGUMENT_X] = &call->split.row;
    call->arguments.values[ARGUMENT_Y] = call->split.label;
    teaching_slice(call, NULL);
    if (mark && !batch->refused)
        repeats_add(&model->station->repeats, *mark, call->time);
    if (call->replaying)
        return batch->starved ? CALL_FAIL_MEMORY(call) : CALL_DONE;
    if (!batch->refused || call->error.code == ERROR_DIVERGED)
        call_record(call);
    call->service->tally.refused += batch->refused;
    return batch->refused ? CALL_FAILED : reply(call);
}

enum progress method_record(struct call *call)
{
    if (!check(call))
        return CALL_FAILED;
    const struct model *model = call->entry->model;
    const msgpack_object_map *fields = &call->arguments.values[ARGUMENT_X]->via.map;
    const msgpack_object *time = call->arguments.values[ARGUMENT_TIME];
    if (!split_record(&call->split, model->wiring, fields, time ? &time->via.i64 : NULL))
        return CALL_FAIL_MEMORY(call);
    batch_open_one(&call->batch, model, call->packed_params.size);
    call->batch.whole_answers = arguments_flag(&call->arguments, ARGUMENT_PREDICTIONS);
    if (!call->split.label)
        return call->replaying ? CALL_DONE : only_predict(call);
    call->entry->needs_no_hint = true;
    if (!time)
        return teach(call, NULL);
    uint64_t mark = repeats_mark(fields, time->via.i64);
    call->batch.duplicates = model->station && repeats_have(&model->station->repeats, mark);
    if (!call->batch.duplicates)
        return teach(call, &mark);
    return call->replaying ? CALL_DONE : reply(call);
}
