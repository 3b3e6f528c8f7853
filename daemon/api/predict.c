#include "daemon/api/methods.h"
#include "daemon/learn/classes.h"
#include "proto/pack.h"

enum { PREDICTIONS, UNCERTAINTIES, UNKNOWN };

static bool begin(struct call *call)
{
    struct model *model = call->entry->model;
    if (!batch_open(&call->batch, &call->arguments, false, model, call->service->work,
                    call->packed_params.size, &call->error))
        return false;
    /* Each probability comes with its label, which may be long. */
    uint64_t row_bytes = 10 * (uint64_t)model->classes.count + model->classes.bytes.size;
    return call->batch.count * row_bytes <= LIMIT_PROBABILITY_BYTES ||
           FAIL(&call->error, ERROR_LIMIT_EXCEEDED,
                "the probabilities in a reply may take %d MiB, which for this model is %ju rows",
                LIMIT_PROBABILITY_BYTES >> 20, (uintmax_t)(LIMIT_PROBABILITY_BYTES / row_bytes));
}

static void pack_probabilities(const struct model *model, const double *probabilities,
                               struct buffer *out)
{
    pack_map(out, model->classes.count);
    for (uint32_t k = 0; k < model->classes.count; k++) {
        classes_pack(&model->classes, k, out);
        pack_number(out, probabilities[k]);
    }
}

static void pack_interval(const struct model *model, double value, struct buffer *out)
{
    double radius = interval_radius(&model->state.interval);
    pack_array(out, 2);
    pack_number(out, value - radius);
    pack_number(out, value + radius);
}

static bool predict_slice(struct call *call)
{
    struct model *model = call->entry->model;
    struct workspace *work = call->service->work;
    struct batch *batch = &call->batch;
    uint32_t end = batch_slice_end(batch);
    struct sample sample = {0};
    call->effort += (end - batch->next) * batch->row_effort / 2;
    for (; batch->next < end; batch->next++) {
        struct prediction prediction;
        batch_sample(batch, &call->arguments, &sample);
        if (!model_predict(model, &sample, &prediction, work, &call->error))
            return false;
        if (batch->next == 0)
            batch->unknown = encoder_pack_unknown(&model->encoder, &sample, &batch->lists[UNKNOWN]);
        batch_pack_prediction(model, &prediction, &batch->lists[PREDICTIONS]);
        if (model->options.task == TASK_CLASSIFY)
            pack_probabilities(model, work->probabilities, &batch->lists[UNCERTAINTIES]);
        else
            pack_interval(model, prediction.value, &batch->lists[UNCERTAINTIES]);
    }
    return true;
}

enum progress method_predict(struct call *call)
{
    const struct model *model = call->entry->model;
    struct batch *batch = &call->batch;
    struct buffer *out = &call->result;
    bool single = call->arguments.values[ARGUMENT_X];
    if (!call->started && !begin(call))
        return CALL_FAILED;
    if (!predict_slice(call)) {
        if (!single)
            error_prefix(&call->error, "row %u", batch->next);
        return CALL_FAILED;
    }
    if (batch->next < batch->count)
        return CALL_SLICED;
    pack_map(out, 3 + (size_t)(batch->unknown > 0));
    pack_string(out, "y");
    batch_pack_list(&batch->lists[PREDICTIONS], batch->count, single, out);
    pack_string(out, model->options.task == TASK_CLASSIFY ? "probabilities" : "interval");
    batch_pack_list(&batch->lists[UNCERTAINTIES], batch->count, single, out);
    pack_string(out, "seen");
    pack_count(out, model->state.seen);
    if (batch->unknown > 0) {
        pack_string(out, "unknown");
        batch_pack_list(&batch->lists[UNKNOWN], batch->unknown, false, out);
    }
    return CALL_DONE;
}
