/* The methods that teach: `learn`, and `label` for a row that was predicted earlier. */
#include "daemon/api/methods.h"
#include "daemon/learn/challenge.h"
#include "daemon/learn/late.h"
#include "daemon/log.h"
#include "proto/pack.h"
#include "proto/value.h"

enum { REFUSALS, PREDICTIONS, NOVELTIES, SURPRISES };

/* Holds the place of a row that was not learnt, in the arrays that were asked for. */
static void leave_gap(struct call *call)
{
    if (arguments_flag(&call->arguments, ARGUMENT_PREDICTIONS))
        pack_nil(&call->batch.lists[PREDICTIONS]);
    if (arguments_flag(&call->arguments, ARGUMENT_ANOMALIES)) {
        pack_nil(&call->batch.lists[NOVELTIES]);
        pack_nil(&call->batch.lists[SURPRISES]);
    }
}

static bool check_numbering(const msgpack_object *source, const msgpack_object *seq,
                            struct error *error)
{
    if (!source || !seq || source->via.str.size == 0 || seq->via.u64 == 0)
        return FAIL(error, ERROR_BAD_REQUEST,
                    "source, the writer's name, goes together with seq, the number of the first "
                    "row, from 1 on");
    return source->via.str.size <= LIMIT_SOURCE_BYTES ||
           FAIL(error, ERROR_LIMIT_EXCEEDED, "a source's name may be %d bytes long",
                LIMIT_SOURCE_BYTES);
}

/* Takes the batch's numbers, and steps over the rows whose numbers were taken before. The call
 * reaches the disk whole, so the numbers commit with the rows. */
static bool take_numbers(struct call *call)
{
    const msgpack_object *source = call->arguments.values[ARGUMENT_SOURCE],
                         *seq = call->arguments.values[ARGUMENT_SEQ];
    struct sources *sources = &call->entry->model->sources;
    struct batch *batch = &call->batch;
    if (!source && !seq)
        return true;
    if (!check_numbering(source, seq, &call->error))
        return false;
    uint64_t expected = call->error.expected = sources_next_seq(sources, value_text(source));
    if (seq->via.u64 > expected)
        return FAIL(&call->error, ERROR_SEQ_GAP, "seq is %ju, but for source %s %ju is next",
                    (uintmax_t)seq->via.u64, DESCRIBE(source), (uintmax_t)expected);
    if (expected > (uint64_t)INT64_MAX - batch->count)
        return FAIL(&call->error, ERROR_LIMIT_EXCEEDED, "source %s has used up its numbers",
                    DESCRIBE(source));
    uint64_t *highest = sources_enter(sources, value_text(source)), taken = expected - seq->via.u64;
    if (!highest)
        return FAIL_MEMORY(&call->error);
    batch->duplicates = taken < batch->count ? (uint32_t)taken : batch->count;
    *highest += batch->count - batch->duplicates;
    for (; batch->next < batch->duplicates; batch->next++)
        leave_gap(call);
    return true;
}

static bool begin(struct call *call)
{
    struct entry *entry = call->entry;
    struct batch *batch = &call->batch;
    if (!batch_open(batch, &call->arguments, true, entry->model, call->work,
                    call->packed_params.size, &call->error))
        return false;
    bool sliced = batch_slice_end(batch) < batch->count;
    if (sliced && !call->replaying && !ledger_settle(&entry->ledger, entry->model))
        return FAIL_MEMORY(&call->error);
    return take_numbers(call);
}

static void refuse(struct call *call)
{
    struct batch *batch = &call->batch;
    batch->refused++;
    pack_map(&batch->lists[REFUSALS], 3);
    pack_string(&batch->lists[REFUSALS], "row");
    pack_count(&batch->lists[REFUSALS], batch->next);
    pack_error_fields(&batch->lists[REFUSALS], &call->error);
    leave_gap(call);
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
    if (arguments_flag(&call->arguments, ARGUMENT_PREDICTIONS))
        batch_pack_prediction(call->entry->model, before, &call->batch.lists[PREDICTIONS]);
    if (sample->details) {
        pack_number(&call->batch.lists[NOVELTIES], before->novelty);
        pack_number(&call->batch.lists[SURPRISES], sample->surprise);
    }
}

static void log_drift(const struct call *call, uint64_t events_before)
{
    const struct drift *drift = &call->entry->model->state.drift;
    if (drift->total == events_before || call->replaying)
        return;
    call->service->tally.drifts++;
    const struct drift_event *event = drift_recent(drift, 0);
    log_line(LOG_INFO, "model %s: drift at sample %ju: the mean error rose from %.3g to %.3g",
             QUOTE(text_of(call->entry->name)), (uintmax_t)event->seen, event->before,
             event->after);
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
        batch->starved |=
            !challenge_learn(call->entry->model->challenge, call->arguments.values[ARGUMENT_ID],
                             &sample, losses[i], call->work);
    }
}

static bool learn_rows(struct call *call, struct pending_row *pending, struct trace *trace)
{
    struct model *model = call->entry->model;
    struct workspace *work = call->work;
    struct batch *batch = &call->batch;
    uint32_t start = batch->next, end = batch_slice_end(batch), shadowed = 0;
    double losses[CHALLENGED_SLICE_ROWS];
    struct sample sample = {
        .time = call->time,
        .details = arguments_flag(&call->arguments, ARGUMENT_ANOMALIES) ? DETAIL_ALL : 0};
    call->effort += (end - start) * batch->row_effort;
    for (; batch->next < end; batch->next++) {
        struct prediction before;
        before.low = NAN;
        uint64_t events = model->state.drift.total;
        batch_sample(batch, &call->arguments, &sample);
        bool learnt = pending ? late_learn(model, pending, &sample, &before, work, &call->error)
                              : model_learn(model, &sample, &before, work, &call->error);
        if (learnt)
            note_learnt(call, &sample, &before, trace);
        else if (!pass_over(call))
            break;
        if (model->challenge)
            losses[shadowed++] = learnt ? challenge_loss(model, &sample, &before) : NAN;
        log_drift(call, events);
    }
    if (shadowed > 0)
        shadow_slice(call, start, losses, shadowed);
    return batch->next == end;
}

/* `pending` is the row of a `label` call. */
static bool learn_slice(struct call *call, struct pending_row *pending)
{
    struct trace *trace = call->replaying ? NULL
                                          : traces_teach(&call->service->traces, call->entry,
                                                         call->batch.count, call->time);
    bool whole = learn_rows(call, pending, trace);
    if (trace)
        trace_leave(trace, call->entry->model, call->time);
    return whole;
}

static void pack_list(struct call *call, const char *key, int list, uint32_t count)
{
    pack_string(&call->result, key);
    batch_pack_list(&call->batch.lists[list], count, false, &call->result);
}

static enum progress finish(struct call *call)
{
    const struct batch *batch = &call->batch;
    struct buffer *out = &call->result;
    if (call->replaying)
        return batch->starved ? CALL_FAIL_MEMORY(call) : CALL_DONE;
    call_record(call);
    struct service_tally *tally = &call->service->tally;
    uint32_t learned = batch->count - batch->refused - batch->duplicates;
    tally->learned += learned;
    tally->refused += batch->refused;
    tally->duplicates += batch->duplicates;
    bool predictions = arguments_flag(&call->arguments, ARGUMENT_PREDICTIONS);
    bool anomalies = arguments_flag(&call->arguments, ARGUMENT_ANOMALIES);
    pack_map(out, 4 + (size_t)predictions + 2 * (size_t)anomalies);
    pack_string(out, "learned");
    pack_count(out, learned);
    pack_string(out, "duplicates");
    pack_count(out, batch->duplicates);
    pack_list(call, "refused", REFUSALS, batch->refused);
    pack_string(out, "seen");
    pack_count(out, call->entry->model->state.seen);
    if (predictions)
        pack_list(call, "predictions", PREDICTIONS, batch->count);
    if (anomalies) {
        pack_list(call, "novelty", NOVELTIES, batch->count);
        pack_list(call, "surprise", SURPRISES, batch->count);
    }
    return CALL_DONE;
}

enum progress method_learn(struct call *call)
{
    if (call->started)
        batch_plan_slices(&call->batch, call->entry->model);
    else if (!begin(call))
        return CALL_FAILED;
    call->entry->ledger.mid_call = true;
    if (learn_slice(call, NULL))
        return call->batch.next < call->batch.count ? CALL_SLICED : finish(call);
    if (!call->replaying)
        call_record(call);
    return CALL_FAILED;
}

enum progress method_label(struct call *call)
{
    const msgpack_object *id = call->arguments.values[ARGUMENT_ID];
    if (!id || !call->arguments.values[ARGUMENT_Y])
        return CALL_FAIL(call, ERROR_BAD_REQUEST, "label needs id, as given to predict, and y");
    struct pending_row *row = late_find(call->entry->model, id, call->time, &call->error);
    if (!row)
        return CALL_FAILED;
    batch_open_one(&call->batch, call->entry->model, pending_part(row, PENDING_ROW).size);
    learn_slice(call, row);
    return finish(call);
}
