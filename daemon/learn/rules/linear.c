#include "daemon/learn/rules/linear.h"

/* A young feature's weight is mostly noise, so it is not magnified to follow a widening scale. */
#define MOST_MAGNIFIED 1.1

/* The grids with a row for each output that these options need. */
static size_t planes_of(struct linear *linear, struct grid *planes[4])
{
    const struct options *options = linear->learner.options;
    size_t count = 0;
    planes[count++] = &linear->weights;
    if (options_self_tuning(options))
        planes[count++] = &linear->traces;
    if (options->rule == RULE_BREGMAN)
        planes[count++] = &linear->slack;
    if (options->rule == RULE_BREGMAN && isnan(options->threshold))
        planes[count++] = &linear->noise;
    return count;
}

static void start(struct learner *learner)
{
    ((struct linear *)learner)->state.shrink = 1;
}

static void release(struct learner *learner)
{
    struct linear *linear = (struct linear *)learner;
    struct grid *planes[4];
    for (size_t i = planes_of(linear, planes); i-- > 0;)
        grid_free(planes[i]);
    grid_free(&linear->slowed);
    grid_free(&linear->outputs);
}

static struct output first_steps(const struct options *options)
{
    bool logistic = options->loss == LOSS_LOGISTIC;
    double step = logistic ? 1.5 : 0.15;
    return (struct output){
        .weights_tuner.step = options->rule == RULE_KACZMARZ ? 0.3 : step,
        .bias.tuner.step = logistic ? 0.5 : 0.2,
    };
}

static bool reserve(struct learner *learner, uint32_t features, uint32_t outputs)
{
    struct linear *linear = (struct linear *)learner;
    size_t row_bytes = (features + 1) * sizeof(double);
    struct grid *planes[4];
    for (size_t i = planes_of(linear, planes); i-- > 0;)
        if (!grid_reserve(planes[i], outputs, row_bytes))
            return false;
    if ((is_preconditioned(learner->options) && !grid_reserve(&linear->slowed, 1, row_bytes)) ||
        !grid_reserve(&linear->outputs, 1, outputs * sizeof(struct output)))
        return false;
    for (uint32_t output = learner->outputs; output < outputs; output++)
        *output_at(linear, output) = first_steps(learner->options);
    return true;
}

static void evaluate(const struct learner *learner, const struct row *row, struct workspace *work)
{
    const struct linear *linear = (const struct linear *)learner;
    for (uint32_t output = 0; output < learner->outputs; output++) {
        double sum = work->simd->dot(row, grid_doubles(&linear->weights, output), work->z);
        work->scores[output] = linear->state.shrink * sum + output_at(linear, output)->bias.value;
    }
    work->steady_score = work->scores[learner->options->quantiles.count / 2];
}

void linear_scale_plane(struct linear *linear, struct grid *plane, double factor)
{
    for (uint32_t output = 0; output < linear->learner.outputs; output++)
        for (uint32_t slot = 0; slot < linear->learner.features; slot++)
            grid_doubles(plane, output)[slot] *= factor;
}

/* Lets a feature's weight move as freely as if only `keep` of its past had been seen. */
static void forget(struct linear *linear, uint32_t slot, double keep)
{
    if (is_preconditioned(linear->learner.options)) {
        double *slowed = &grid_doubles(&linear->slowed, 0)[slot];
        *slowed = greater(FIRST_PACE - (FIRST_PACE - *slowed) / sqrt(keep), 0);
    }
    for (uint32_t output = 0; linear->noise.cells && output < linear->learner.outputs; output++) {
        grid_doubles(&linear->noise, output)[slot] *= keep;
        grid_doubles(&linear->slack, output)[slot] *= sqrt(keep);
    }
}

static void embolden(struct linear *linear, double factor)
{
    struct output first = first_steps(linear->learner.options);
    for (uint32_t output = 0; output < linear->learner.outputs; output++) {
        tuner_embolden(&output_at(linear, output)->weights_tuner, factor, first.weights_tuner.step);
        tuner_embolden(&output_at(linear, output)->bias.tuner, factor, first.bias.tuner.step);
    }
}

static void refresh(struct learner *learner, double keep)
{
    struct linear *linear = (struct linear *)learner;
    embolden(linear, 1 / keep);
    for (uint32_t slot = 0; slot < learner->features; slot++)
        forget(linear, slot, keep);
}

static void rescale_feature(struct learner *learner, uint32_t slot, struct rescale change)
{
    struct linear *linear = (struct linear *)learner;
    if (change.restarted) {
        /* The weight is more likely to hold in standard units than in raw ones. */
        forget(linear, slot, 0);
        if (learner->options->rule == RULE_KACZMARZ) /* one step serves all its features */
            embolden(linear, 1e6);
        return;
    }
    for (uint32_t output = 0; output < learner->outputs && change.gain > 0; output++) {
        double *weight = &grid_doubles(&linear->weights, output)[slot];
        *weight *= lesser(1 / change.gain, MOST_MAGNIFIED);
        output_at(linear, output)->bias.value -= linear->state.shrink * *weight * change.shift;
    }
}

static void rescale_label(struct learner *learner, struct rescale change, const struct simd *simd)
{
    (void)simd;
    struct linear *linear = (struct linear *)learner;
    linear_scale_plane(linear, &linear->weights, change.gain);
    if (linear->traces.cells)
        linear_scale_plane(linear, &linear->traces, change.gain);
    for (uint32_t index = 0; index < learner->outputs; index++) {
        struct output *output = output_at(linear, index);
        output->bias.value = change.gain * output->bias.value + change.shift;
        output->bias.trace *= change.gain;
        output->slope_power *= square(change.gain);
    }
}

static void archive(struct learner *learner, struct archive *archive)
{
    struct linear *linear = (struct linear *)learner;
    size_t row_bytes = learner->features * sizeof(double);
    struct grid *planes[4];
    for (size_t i = 0, count = planes_of(linear, planes); i < count; i++)
        grid_archive(planes[i], learner->outputs, row_bytes, archive);
    grid_archive(&linear->slowed, is_preconditioned(learner->options), row_bytes, archive);
    grid_archive(&linear->outputs, 1, learner->outputs * sizeof(struct output), archive);
    ARCHIVE(archive, linear->state);
}

static uint64_t effort(const struct learner *learner, uint64_t row_length)
{
    return learner->outputs * (20 + row_length);
}

const struct learner_class linear_class = {
    .size = sizeof(struct linear),
    .start = start,
    .release = release,
    .reserve = reserve,
    .evaluate = evaluate,
    .update = linear_update,
    .refresh = refresh,
    .rescale_feature = rescale_feature,
    .rescale_label = rescale_label,
    .archive = archive,
    .effort = effort,
};

double linear_weight(const struct learner *learner, uint32_t output, uint32_t slot)
{
    const struct linear *linear = (const struct linear *)learner;
    return linear->state.shrink * grid_doubles(&linear->weights, output)[slot];
}

double linear_bias(const struct learner *learner, uint32_t output)
{
    return output_at((const struct linear *)learner, output)->bias.value;
}
