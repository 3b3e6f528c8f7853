#include "daemon/api/answer.h"
#include "daemon/api/events.h"
#include "daemon/api/methods.h"
#include "daemon/api/settling.h"
#include "daemon/learn/challenge.h"
#include "daemon/learn/late.h"
#include "proto/pack.h"

enum { PREDICTIONS, UNCERTAINTIES, NOVELTIES, QUANTILES, UNKNOWN };

static bool begin(struct call *call)
{
    struct model *model = call->entry->model;
    if (call->arguments.values[ARGUMENT_ID] && call->arguments.values[ARGUMENT_ROWS])
        return FAIL(&call->error, ERROR_BAD_REQUEST, "id goes with x, for one row");
    if (!batch_open(&call->batch, &call->arguments, false, model, call->work,
                    call->packed_params.size, &call->error))
        return false;
    /* Each probability comes with its label, which may be long. */
    uint64_t row_bytes = 10 * (uint64_t)model->learner->outputs + model->classes.bytes.size;
    return call->batch.count * row_bytes <= LIMIT_PROBABILITY_BYTES ||
           FAIL(
               &call->error, ERROR_LIMIT_EXCEEDED,
               "the probabilities or quantiles in a reply may take %d MiB, which for this model is "
               "%ju rows",
               LIMIT_PROBABILITY_BYTES >> 20, (uintmax_t)(LIMIT_PROBABILITY_BYTES / row_bytes));
}

static void note_prediction(struct call *call, const struct prediction *prediction)
{
    const struct model *model = call->entry->model;
    const struct workspace *work = call->work;
    struct buffer *lists = call->batch.lists;
    answer_pack_value(model, prediction, &lists[PREDICTIONS]);
    pack_number(&lists[NOVELTIES], prediction->novelty);
    answer_pack_uncertainty(model, prediction, work, &lists[UNCERTAINTIES]);
    if (model->options.loss == LOSS_QUANTILE)
        answer_pack_quantiles(model, work, &lists[QUANTILES]);
}

/* It leaves the workspace to the challenger, if there is one. */
static bool keep_for_label(struct call *call, const struct sample *sample,
                           const struct prediction *prediction)
{
    struct model *model = call->entry->model;
    const msgpack_object *id = call->arguments.values[ARGUMENT_ID];
    bool kept = late_keep(model, id, sample, prediction, call->work, &call->error);
    call->batch.starved =
        kept ? challenge_was_starved(model) : call->error.code == ERROR_OUT_OF_MEMORY;
    if (call->replaying)
        return call->batch.starved ? FAIL_MEMORY(&call->error) : kept;
    if (kept || call->batch.starved)
        call_record(call);
    return kept;
}

static bool predict_slice(struct call *call)
{
    struct model *model = call->entry->model;
    struct batch *batch = &call->batch;
    uint32_t end = batch_slice_end(batch);
    struct sample sample = {.time = call->time, .details = DETAIL_ALL};
    struct gathering gathering = events_gather(call, end - batch->next);
    call->effort += (end - batch->next) * batch->row_effort;
    for (; batch->next < end; batch->next++) {
        struct prediction prediction;
        batch_sample(batch, &call->arguments, &sample);
        if (!model_predict(model, &sample, &prediction, call->work, &call->error))
            return false;
        if (batch->next == 0)
            batch->unknown = encoder_pack_unknown(&model->encoder, &sample, &batch->lists[UNKNOWN]);
        note_prediction(call, &prediction);
        if (gathering.followers)
            events_of_sample(&gathering, call, &sample, &prediction);
        if (call->arguments.values[ARGUMENT_ID] && !keep_for_label(call, &sample, &prediction))
            return false;
    }
    return true;
}

/* An array with an entry for each row, or for `x`, the entry itself. */
static void pack_by_row(struct call *call, const char *key, int list)
{
    pack_string(&call->result, key);
    batch_pack_list(&call->batch.lists[list], call->batch.count, call->arguments.values[ARGUMENT_X],
                    &call->result);
}

static void reply(struct call *call)
{
    const struct model *model = call->entry->model;
    const struct batch *batch = &call->batch;
    bool quantiles = model->options.loss == LOSS_QUANTILE;
    pack_map(&call->result, 4 + (size_t)quantiles + (size_t)(batch->unknown > 0));
    pack_by_row(call, "y", PREDICTIONS);
    pack_by_row(call, answer_uncertainty_key(model), UNCERTAINTIES);
    if (quantiles)
        pack_by_row(call, "quantiles", QUANTILES);
    pack_by_row(call, "novelty", NOVELTIES);
    pack_string(&call->result, "seen");
    pack_count(&call->result, model->state.seen);
    if (batch->unknown > 0) {
        pack_string(&call->result, "unknown");
        batch_pack_list(&batch->lists[UNKNOWN], batch->unknown, false, &call->result);
    }
}

enum progress method_predict(struct call *call)
{
    if (!call->started && !begin(call))
        return CALL_FAILED;
    /* A row that has expired is learnt before another can take its id or its room. */
    if (call->arguments.values[ARGUMENT_ID] && !call->replaying &&
        settling_slice(call) == SETTLING_GOES_ON)
        return CALL_SLICED;
    if (!predict_slice(call)) {
        if (call->arguments.values[ARGUMENT_ROWS])
            error_prefix(&call->error, "row %u", call->batch.next);
        return CALL_FAILED;
    }
    if (call->batch.next < call->batch.count)
        return CALL_SLICED;
    if (call->replaying)
        return CALL_DONE;
    call->service->tally.predicted += call->batch.count;
    reply(call);
    return CALL_DONE;
}
