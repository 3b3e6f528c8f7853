#include "daemon/api/teaching.h"

#include "daemon/api/answer.h"
#include "daemon/api/events.h"
#include "daemon/learn/challenge.h"
#include "daemon/learn/late.h"
#include "daemon/learn/records/station.h"
#include "proto/pack.h"
#include "proto/value.h"

void teaching_leave_gap(struct call *call)
{
    if (arguments_flag(&call->arguments, ARGUMENT_PREDICTIONS))
        pack_nil(&call->batch.lists[PREDICTIONS]);
    if (arguments_flag(&call->arguments, ARGUMENT_ANOMALIES)) {
        pack_nil(&call->batch.lists[NOVELTIES]);
        pack_nil(&call->batch.lists[SURPRISES]);
    }
}

static void refuse(struct call *call)
{
    struct batch *batch = &call->batch;
    batch->refused++;
    pack_map(&batch->lists[REFUSALS], 3);
    pack_string(&batch->lists[REFUSALS], "row");
    pack_count(&batch->lists[REFUSALS], batch->next);
    pack_error_fields(&batch->lists[REFUSALS], &call->error);
    teaching_leave_gap(call);
}

/* Want of memory is not the row's fault, so it keeps its number, as do those after it. The request
 * fails, and when it is sent again the rows before count as duplicates. */
static bool give_back_numbers(struct call *call)
{
    const msgpack_object *source = call->arguments.values[ARGUMENT_SOURCE];
    if (source) /* the latest to be entered, so this takes no memory */
        *sources_enter(&call->entry->model->sources, value_text(source)) -=
            call->batch.count - call->batch.next;
    return source;
}

/* Whether the batch goes on after a row that was not learnt. */
static bool pass_over(struct call *call)
{
    if (call->error.code == ERROR_OUT_OF_MEMORY) {
        call->batch.starved = true;
        error_prefix(&call->error, "the model cannot grow within max_memory, or the machine's");
        if (give_back_numbers(call))
            return false;
    }
    refuse(call);
    return true;
}

/* A trace takes the predictions whose details the model worked out for its own ends. */
static void note_learnt(struct call *call, const struct sample *sample,
                        const struct prediction *before, struct trace *trace)
{
    if (trace && !isnan(before->low) && sample->weight > 0)
        trace_note(trace, call->entry->model, before, call->time);
    if (call->batch.whole_answers)
        answer_pack(call->entry->model, before, call->work, &call->batch.lists[PREDICTIONS]);
    else if (arguments_flag(&call->arguments, ARGUMENT_PREDICTIONS))
        answer_pack_value(call->entry->model, before, &call->batch.lists[PREDICTIONS]);
    if (arguments_flag(&call->arguments, ARGUMENT_ANOMALIES)) {
        pack_number(&call->batch.lists[NOVELTIES], before->novelty);
        pack_number(&call->batch.lists[SURPRISES], sample->surprise);
    }
}

/* The challenger takes the rows that the champion has just learnt, whose `losses` are not NaN. The
 * two cannot take turns by row, since the workspace holds one model's columns for a slice. */
static void shadow_slice(struct call *call, uint32_t start, const double *losses, uint32_t count)
{
    struct batch *batch = &call->batch;
    struct sample sample = {.time = call->time};
    batch->next = start;
    for (uint32_t i = 0; i < count; i++, batch->next++) {
        if (isnan(losses[i]))
            continue;
        batch_sample(batch, &call->arguments, &sample);
        challenge_learn(call->entry->model->challenge, &sample, losses[i], call->work);
    }
}

static bool learn_rows(struct call *call, struct pending_row *pending, struct trace *trace)
{
    struct model *model = call->entry->model;
    struct workspace *work = call->work;
    struct batch *batch = &call->batch;
    uint32_t start = batch->next, end = batch_slice_end(batch), shadowed = 0;
    double losses[CHALLENGED_SLICE_ROWS];
    struct gathering gathering = events_gather(call, end - start);
    /* A row whose label was refused would be learnt with the default, so that label is held. */
    bool paused = station_is_paused(model->station) && !(pending && turns_are_strict(model));
    bool followed = gathering.events & EVENTS_OF_SAMPLES;
    bool detailed =
        followed || batch->whole_answers || arguments_flag(&call->arguments, ARGUMENT_ANOMALIES);
    struct sample sample = {.time = call->time, .details = detailed ? DETAIL_ALL : 0};
    call->effort += (end - start) * batch->row_effort;
    for (; batch->next < end; batch->next++) {
        struct prediction before;
        before.low = NAN;
        uint64_t events = model->state.drift.total;
        batch_sample(batch, &call->arguments, &sample);
        bool learnt = (!paused || FAIL(&call->error, ERROR_PAUSED, "the model is paused")) &&
                      (pending ? late_learn(model, pending, &sample, &before, work, &call->error)
                               : model_learn(model, &sample, &before, work, &call->error));
        if (learnt)
            note_learnt(call, &sample, &before, trace);
        else if (!pass_over(call))
            break;
        if (learnt && followed)
            events_of_sample(&gathering, call, &sample, &before);
        if (model->challenge && !pending)
            losses[shadowed++] = learnt ? challenge_loss(model, &sample, &before) : NAN;
        if (model->state.drift.total != events && !call->replaying)
            events_of_drift(&gathering, call);
    }
    if (shadowed > 0)
        shadow_slice(call, start, losses, shadowed);
    batch->starved |= model->challenge && challenge_was_starved(model);
    return batch->next == end;
}

bool teaching_slice(struct call *call, struct pending_row *pending)
{
    struct trace *trace = call->replaying ? NULL
                                          : traces_teach(&call->service->traces, call->entry,
                                                         call->batch.count, call->time);
    bool held = pending && turns_must_wait(call->entry->model, pending);
    bool whole = learn_rows(call, pending, held ? NULL : trace);
    if (trace)
        trace_leave(trace, call->entry->model, call->time);
    return whole;
}
