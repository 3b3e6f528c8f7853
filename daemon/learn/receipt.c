/* A receipt is the prediction, the history, the scores, and a kernel's opinions, end to end. */
#include "daemon/learn/receipt.h"

/* In place of a prediction's count of classes, once their numbers have lost their meaning. */
#define LOST_CLASSES UINT32_MAX

static size_t history_size(const struct model *model)
{
    return model->options.history * sizeof(double);
}

static size_t scores_size(const struct model *model, const struct prediction *then)
{
    return model_outputs(model, then->classes) * sizeof(double);
}

static size_t opinions_size(const struct model *model, const struct prediction *then)
{
    return model_is_linear(model) ? 0
                                  : model_outputs(model, then->classes) * sizeof(struct opinions);
}

void receipt_write(const struct model *model, const struct sample *sample,
                   const struct prediction *prediction, const struct workspace *work,
                   struct buffer *out)
{
    buffer_append(out, prediction, sizeof *prediction);
    buffer_append(out, sample->history, history_size(model));
    buffer_append(out, work->scores, scores_size(model, prediction));
    buffer_append(out, work->opinions, opinions_size(model, prediction));
}

static const char *take(const char *from, void *to, size_t size)
{
    memcpy(to, from, size);
    return from + size;
}

/* For a classifier, an earlier label that is not among the first `classes` becomes unknown. */
static const char *take_history(const struct model *model, const char *from, uint32_t classes,
                                double history[LIMIT_HISTORY])
{
    from = take(from, history, history_size(model));
    for (uint32_t lag = 0; model->options.task == TASK_CLASSIFY && lag < model->options.history;
         lag++)
        if (!(history[lag] >= 0 && history[lag] < classes))
            history[lag] = NAN;
    return from;
}

bool receipt_read(const struct model *model, struct text receipt, struct sample *sample,
                  struct prediction *then, struct workspace *work)
{
    sample->history = receipt.size > 0 ? work->served_history : NULL;
    if (receipt.size == 0)
        return false;
    const char *next = take(receipt.bytes, then, sizeof *then);
    next = take_history(model, next, model->classes.count, work->served_history);
    if (then->classes > model->classes.count)
        return false;
    next = take(next, work->served_scores, scores_size(model, then));
    take(next, work->served_opinions, opinions_size(model, then));
    return true;
}

bool receipt_learn(struct model *model, struct text receipt, struct sample *sample,
                   struct prediction *judged, struct workspace *work, struct error *error)
{
    struct served then = {judged, work->served_scores, work->served_opinions};
    return receipt_read(model, receipt, sample, judged, work)
               ? model_learn_late(model, sample, &then, work, error)
               : model_learn(model, sample, judged, work, error);
}

void receipt_keep_classes(const struct model *model, char *receipt, uint32_t classes)
{
    struct prediction then;
    double history[LIMIT_HISTORY];
    take_history(model, take(receipt, &then, sizeof then), classes, history);
    then.classes = then.classes > classes ? LOST_CLASSES : then.classes;
    memcpy(mempcpy(receipt, &then, sizeof then), history, history_size(model));
}

bool receipt_is_sound(const struct model *model, struct text receipt)
{
    struct prediction then;
    size_t least = sizeof then + history_size(model);
    if (receipt.size < least)
        return receipt.size == 0;
    take(receipt.bytes, &then, sizeof then);
    if (then.to_previous != 0 && !options_scale_label(&model->options))
        return false;
    if (then.classes == LOST_CLASSES)
        return true;
    return receipt.size == least + scores_size(model, &then) + opinions_size(model, &then) &&
           (model->options.task == TASK_REGRESS || then.class < then.classes ||
            then.class == NO_NAME);
}
