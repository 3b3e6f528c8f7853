#include "daemon/api/methods.h"
#include "daemon/learn/input/classes.h"
#include "proto/pack.h"

#define BIAS NO_NAME

/* With two classes, the weights count towards the positive one. */
static double value_of(const struct model *model, uint32_t output, uint32_t slot)
{
    double value = slot == BIAS ? model_bias(model, output) : model_weight(model, output, slot);
    return (model_positive_class(model) == 0 ? value : -value) + 0.0; /* no negative zero */
}

/* A number; for several quantiles, or from three classes on, a map. */
static void pack_weight(const struct model *model, uint32_t slot, struct buffer *out)
{
    if (model->learner->outputs == 1) {
        pack_number(out, value_of(model, 0, slot));
        return;
    }
    pack_map(out, model->learner->outputs);
    for (uint32_t output = 0; output < model->learner->outputs; output++) {
        if (model->options.task == TASK_CLASSIFY)
            classes_pack(&model->classes, output, out);
        else
            pack_number(out, quantile_level(&model->options.quantiles, output));
        pack_number(out, value_of(model, output, slot));
    }
}

/* A categorical feature shows as its categories, and as itself only if it has also had numbers. */
static bool is_shown(const struct model *model, uint32_t slot)
{
    return !encoder_has_categories(&model->encoder, slot) || model_weight(model, 0, slot) != 0;
}

static void pack_weights(const struct model *model, struct buffer *out)
{
    uint32_t shown = 0;
    for (uint32_t slot = 0; slot < model->learner->features; slot++)
        shown += is_shown(model, slot);
    pack_map(out, shown);
    for (uint32_t slot = 0; slot < model->learner->features; slot++) {
        if (!is_shown(model, slot))
            continue;
        slots_pack_name(&model->encoder.names, &model->classes, slot, out);
        pack_weight(model, slot, out);
    }
}

enum progress method_weights(struct call *call)
{
    const struct model *model = call->entry->model;
    struct buffer *out = &call->result;
    if (!model_is_linear(model))
        return CALL_FAIL(call, ERROR_NOT_LINEAR,
                         "model %s is a kernel model, and has no weights; those with kernel linear "
                         "or rule kaczmarz or bregman have",
                         QUOTE(text_of(call->entry->name)));
    bool binary = model->classes.count == 1 || model->classes.count == 2;
    pack_map(out, 2 + (size_t)binary);
    pack_string(out, "weights");
    pack_weights(model, out);
    pack_string(out, "bias");
    pack_weight(model, BIAS, out);
    if (binary) {
        pack_string(out, "class");
        classes_pack(&model->classes, model_positive_class(model), out);
    }
    return CALL_DONE;
}
