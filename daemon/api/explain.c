#include "daemon/learn/explain.h"
#include "daemon/api/answer.h"
#include "daemon/api/methods.h"
#include "proto/pack.h"

enum { SQUARES, SHARES, RANKING };

struct ranked {
    double value;
    uint32_t slot;
};

static int by_size(const void *first, const void *second)
{
    const struct ranked *a = first, *b = second;
    double size_a = fmax(fabs(a->value), -1), size_b = fmax(fabs(b->value), -1); /* NaN is last */
    if (size_a != size_b)
        return size_a < size_b ? 1 : -1;
    return a->slot < b->slot ? -1 : 1;
}

static double *list_of(struct call *call, int list)
{
    return (double *)call->batch.lists[list].bytes;
}

static bool begin(struct call *call)
{
    size_t slots = call->entry->model->learner->features + 1;
    for (int list = 0; list < BATCH_LISTS; list++) {
        size_t size = slots * (list == RANKING ? sizeof(struct ranked) : sizeof(double));
        buffer_truncate(&call->batch.lists[list], 0);
        if (!buffer_reserve(&call->batch.lists[list], size))
            return FAIL_MEMORY(&call->error);
        memset(call->batch.lists[list].bytes, 0, size);
    }
    call->batch.next = 0;
    return true;
}

/* A map by the user's names, largest first. */
static void pack_ranking(struct call *call, const double *values, bool with_zeros)
{
    const struct encoder *encoder = &call->entry->model->encoder;
    struct ranked *ranking = (struct ranked *)call->batch.lists[RANKING].bytes;
    uint32_t count = 0;
    for (uint32_t slot = 0; slot < encoder->names.count; slot++)
        if (values[slot] != 0 || (with_zeros && slots_feature_of(&encoder->names, slot) == slot))
            ranking[count++] = (struct ranked){values[slot], slot};
    qsort(ranking, count, sizeof *ranking, by_size);
    pack_map(&call->result, count);
    for (uint32_t i = 0; i < count; i++) {
        slots_pack_name(&encoder->names, &call->entry->model->classes, ranking[i].slot,
                        &call->result);
        pack_number(&call->result, ranking[i].value);
    }
}

static void pack_importance(struct call *call)
{
    double *importance = list_of(call, SQUARES);
    explain_importance_finish(call->entry->model, importance);
    pack_string(&call->result, "importance");
    pack_ranking(call, importance, true);
}

static bool pack_shares(struct call *call)
{
    struct model *model = call->entry->model;
    struct workspace *work = call->work;
    struct sample sample = {.x = call->arguments.values[ARGUMENT_X]};
    struct prediction prediction;
    if (!model_predict(model, &sample, &prediction, work, &call->error))
        return false;
    struct buffer *out = &call->result, *unknown = &call->batch.lists[SQUARES];
    pack_string(out, "y");
    answer_pack_value(model, &prediction, out);
    if (model->options.task == TASK_CLASSIFY) {
        pack_string(out, "probability");
        pack_number(out, prediction.classes > 0 ? work->probabilities[prediction.class] : 0);
    }
    pack_string(out, "unknown");
    batch_pack_list(unknown, encoder_pack_unknown(&model->encoder, &sample, unknown), false, out);
    pack_string(out, "base");
    pack_number(out, explain_shares(model, &sample.row, &prediction, list_of(call, SHARES), work));
    pack_string(out, "shares");
    pack_ranking(call, list_of(call, SHARES), false);
    return true;
}

enum progress method_explain(struct call *call)
{
    struct model *model = call->entry->model;
    bool with_row = call->arguments.values[ARGUMENT_X];
    if (!call->started && !begin(call))
        return CALL_FAILED;
    if (call->batch.next < explain_importance_steps(model)) {
        explain_importance_step(model, call->batch.next++, list_of(call, SQUARES), call->work);
        return CALL_SLICED;
    }
    pack_map(&call->result, with_row ? 6 + (size_t)(model->options.task == TASK_CLASSIFY) : 2);
    pack_string(&call->result, "seen");
    pack_count(&call->result, model->state.seen);
    pack_importance(call);
    return !with_row || pack_shares(call) ? CALL_DONE : CALL_FAILED;
}
