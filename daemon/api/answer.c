#include "daemon/api/answer.h"

#include "daemon/learn/input/classes.h"
#include "proto/pack.h"

void answer_pack_value(const struct model *model, const struct prediction *prediction,
                       struct buffer *out)
{
    if (model->options.task == TASK_REGRESS)
        pack_number(out, prediction->value);
    else if (prediction->class == NO_NAME)
        pack_nil(out);
    else
        classes_pack(&model->classes, prediction->class, out);
}

static void pack_numbers(const double *numbers, uint32_t count, struct buffer *out)
{
    pack_array(out, count);
    for (uint32_t i = 0; i < count; i++)
        pack_number(out, numbers[i]);
}

const char *answer_uncertainty_key(const struct model *model)
{
    return model->options.task == TASK_CLASSIFY ? "probabilities" : "interval";
}

void answer_pack_uncertainty(const struct model *model, const struct prediction *prediction,
                             const struct workspace *work, struct buffer *out)
{
    if (model->options.task == TASK_REGRESS) {
        pack_numbers((double[]){prediction->low, prediction->high}, 2, out);
        return;
    }
    pack_map(out, prediction->classes);
    for (uint32_t k = 0; k < prediction->classes; k++) {
        classes_pack(&model->classes, k, out);
        pack_number(out, work->answer[k]);
    }
}

void answer_pack_quantiles(const struct model *model, const struct workspace *work,
                           struct buffer *out)
{
    pack_numbers(work->answer, model->options.quantiles.count, out);
}

size_t answer_fields(const struct model *model)
{
    return 3 + (size_t)(model->options.loss == LOSS_QUANTILE);
}

void answer_pack(const struct model *model, const struct prediction *prediction,
                 const struct workspace *work, struct buffer *out)
{
    pack_string(out, "y");
    answer_pack_value(model, prediction, out);
    pack_string(out, answer_uncertainty_key(model));
    answer_pack_uncertainty(model, prediction, work, out);
    pack_string(out, "novelty");
    pack_number(out, prediction->novelty);
    if (model->options.loss == LOSS_QUANTILE) {
        pack_string(out, "quantiles");
        answer_pack_quantiles(model, work, out);
    }
}

void answer_pack_drift(const struct drift_event *drift, struct buffer *out)
{
    pack_string(out, "seen");
    pack_count(out, drift->seen);
    pack_string(out, "error_before");
    pack_number(out, drift->before);
    pack_string(out, "error_after");
    pack_number(out, drift->after);
}
