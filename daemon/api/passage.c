#include "daemon/api/passage.h"

#include "daemon/api/answer.h"
#include "daemon/api/events.h"
#include "daemon/api/methods.h"
#include "daemon/api/teaching.h"
#include "daemon/learn/records/station.h"
#include "daemon/log.h"

static bool make_row(const struct passage *passage, const msgpack_object_map *fields,
                     const int64_t *time)
{
    return split_row(&passage->call->split, passage->model->wiring, fields, time) ||
           FAIL_MEMORY(&passage->call->error);
}

static bool predict_row(const struct passage *passage, const struct gathering *gathering)
{
    struct call *call = passage->call;
    bool detailed = passage->answers || gathering->followers;
    struct sample sample = {.x = &call->split.row, .details = detailed ? DETAIL_ALL : 0};
    struct prediction prediction;
    call->effort += call->batch.row_effort;
    if (!model_predict(passage->model, &sample, &prediction, call->work, &call->error))
        return false;
    if (passage->answers)
        answer_pack(passage->model, &prediction, call->work, &call->batch.lists[PREDICTIONS]);
    events_of_sample(gathering, call, &sample, &prediction);
    call->service->tally.predicted++;
    return true;
}

/* `time` is the sample's, in milliseconds. */
static void watch(struct passage *passage, const msgpack_object *label, int64_t time)
{
    struct call *call = passage->call;
    struct model *model = passage->model;
    double number;
    if (isnan(model->wiring->alarm) || !value_number(label, &number))
        return;
    call->effort += call->batch.row_effort;
    passage->starved |= !monitor_observe(&model->station->monitor, model, &call->split.row, number,
                                         time, call->work);
}

/* Teaches the row that was made last. A refusal may have touched the model, as a step that diverges
 * does, so a replay must take it too. */
static bool teach_row(struct passage *passage, const msgpack_object *label)
{
    struct call *call = passage->call;
    struct batch *batch = &call->batch;
    call->arguments.values[ARGUMENT_X] = &call->split.row;
    call->arguments.values[ARGUMENT_Y] = label;
    call->arguments.values[ARGUMENT_PREDICTIONS] = NULL;
    batch->next = batch->refused = 0;
    teaching_slice(call, NULL);
    passage->starved |= batch->starved;
    passage->has_changed |= !batch->refused || call->error.code == ERROR_DIVERGED;
    if (!call->replaying)
        call->service->tally.refused += batch->refused;
    if (batch->refused)
        return false;
    passage->learned++;
    return true;
}

static bool passes_gate(struct passage *passage, const msgpack_object_map *fields,
                        const msgpack_object *label)
{
    if (!station_is_paused(passage->model->station) &&
        split_passes(passage->model->wiring, fields, label))
        return true;
    passage->model->station->state.gated++;
    passage->has_changed = true;
    return false;
}

/* For a record that is a sample by itself. */
static bool take_whole(struct passage *passage)
{
    struct call *call = passage->call;
    if (!make_row(passage, passage->fields, passage->time ? &passage->time->via.i64 : NULL))
        return false;
    if (passage->label && passes_gate(passage, passage->fields, passage->label)) {
        call->batch.whole_answers = passage->answers;
        if (!teach_row(passage, passage->label))
            return false;
        watch(passage, passage->label, call_date(call));
        return true;
    }
    struct gathering gathering = events_gather(call, 1);
    return call->replaying || predict_row(passage, &gathering);
}

/* Without memory a label goes on waiting. Any other refusal is of a record long answered. */
static bool teach_joined(struct passage *passage, const struct joined *joined)
{
    struct call *call = passage->call;
    passage->model->station->state.unmatched += !joined->is_enough;
    if (!joined->is_enough || !passes_gate(passage, &joined->fields, &joined->label))
        return true;
    if (make_row(passage, &joined->fields, &joined->time) && teach_row(passage, &joined->label)) {
        if (joined->is_whole) /* a reading that is missing is no fault of the device's */
            watch(passage, &joined->label, joined->time / 1000000);
        return true;
    }
    passage->starved |= call->error.code == ERROR_OUT_OF_MEMORY;
    if (!call->replaying)
        log_line(LOG_WARNING, "model %s cannot learn a joined sample: %s",
                 QUOTE(call_model_name(call)), call->error.message);
    return !passage->starved;
}

static bool check_label(const struct passage *passage)
{
    return !passage->label ||
           model_takes_label(passage->model, passage->label, &passage->call->error);
}

/* Only if anyone is to hear it. A label's followers hear of it when it is learnt. */
static bool predict_joined(const struct passage *passage, int64_t time, struct joined *joined)
{
    struct call *call = passage->call;
    struct gathering gathering = passage->label ? (struct gathering){0} : events_gather(call, 1);
    if (!passage->answers && !(gathering.events & EVENTS_OF_SAMPLES))
        return true;
    readings_join(&passage->model->station->readings, passage->model->wiring, passage->device, time,
                  joined);
    return make_row(passage, &joined->fields, &joined->time) && predict_row(passage, &gathering);
}

/* For a record that may be only a part of a sample. */
static bool take_part(struct passage *passage)
{
    struct call *call = passage->call;
    struct wiring wiring = *passage->model->wiring;
    struct readings *readings = &passage->model->station->readings;
    bool paused = station_is_paused(passage->model->station);
    /* A late label may be from before the pause, so it waits. */
    const msgpack_object *label = paused && isnan(wiring.lookback) ? NULL : passage->label;
    if (paused) /* what is read now serves to predict, but no later label */
        wiring.lookback = NAN;
    int64_t time = passage->time ? passage->time->via.i64 : call->time * 1000000;
    struct joined joined;
    if (!check_label(passage))
        return false;
    bool added = readings_add(readings, &wiring, passage->device, passage->fields, label, time,
                              &call->error);
    passage->starved = !added && call->error.code == ERROR_OUT_OF_MEMORY;
    passage->has_changed = added || passage->starved;
    if (!added)
        return false;
    passage->model->station->state.gated += label != passage->label;
    /* The record is in, so it must not fail and be sent again for want of an answer. */
    passage->answers &= predict_joined(passage, time, &joined);
    while (!paused && readings_join_label(readings, &wiring, passage->device, &joined) &&
           teach_joined(passage, &joined))
        readings_drop_label(readings, passage->device, joined.place);
    return true;
}

static bool needs_station(const struct passage *passage)
{
    const struct wiring *wiring = passage->model->wiring;
    return !isnan(wiring->window) ||
           (passage->label && (passage->time || wiring->when.size > 0 || !isnan(wiring->alarm)));
}

bool passage_take(struct passage *passage)
{
    struct model *model = passage->model;
    bool marked = passage->label && passage->time;
    if ((needs_station(passage) && !station_of(model)) ||
        (marked && !repeats_reserve(&model->station->repeats)))
        return FAIL_MEMORY(&passage->call->error);
    uint64_t mark =
        marked ? repeats_mark(passage->device, passage->fields, passage->time->via.i64) : 0;
    passage->is_duplicate = marked && repeats_have(&model->station->repeats, mark);
    if (passage->is_duplicate)
        return true;
    if (!(isnan(model->wiring->window) ? take_whole(passage) : take_part(passage)))
        return false;
    if (marked)
        repeats_add(&model->station->repeats, mark, passage->call->time);
    passage->has_changed |= marked;
    return true;
}
