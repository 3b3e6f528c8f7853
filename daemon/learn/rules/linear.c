#include "daemon/learn/rules/linear.h"

/* A young feature's weight is mostly noise, so it is not magnified to follow a widening scale. */
#define MOST_MAGNIFIED 1.1

static void start(struct learner *learner)
{
    struct linear *linear = (struct linear *)learner;
    const struct options *options = learner->options;
    linear->has[PLANE_SLOWED] = options_self_tuning(options) && options->rule != RULE_KACZMARZ;
    linear->has[PLANE_WEIGHTS] = true;
    linear->has[PLANE_TRACES] = options_self_tuning(options);
    linear->has[PLANE_SLACK] = options->rule == RULE_BREGMAN;
    linear->has[PLANE_NOISE] = options->rule == RULE_BREGMAN && isnan(options->threshold);
    for (enum plane plane = PLANE_WEIGHTS; plane < PLANE_KINDS; plane++) {
        linear->first_rows[plane] = linear->has[PLANE_SLOWED] + linear->rows_per_output;
        linear->rows_per_output += linear->has[plane];
    }
    linear->state.shrink = 1;
}

static void release(struct learner *learner)
{
    struct linear *linear = (struct linear *)learner;
    grid_free(&linear->planes);
    grid_free(&linear->outputs);
}

static uint32_t rows_for(const struct linear *linear, uint32_t outputs)
{
    return linear->has[PLANE_SLOWED] + outputs * linear->rows_per_output;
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
    if (!grid_reserve_slots(&linear->planes, rows_for(linear, outputs), features, sizeof(double)) ||
        !grid_reserve_list(&linear->outputs, outputs * sizeof(struct output)))
        return false;
    for (uint32_t output = learner->outputs; output < outputs; output++)
        *output_at(linear, output) = first_steps(learner->options);
    return true;
}

static void evaluate(const struct learner *learner, const struct row *row, struct workspace *work)
{
    const struct linear *linear = (const struct linear *)learner;
    for (uint32_t output = 0; output < learner->outputs; output++) {
        double sum = work->simd->dot(row, plane_at(linear, PLANE_WEIGHTS, output), work->z);
        work->scores[output] = linear->state.shrink * sum + output_at(linear, output)->bias.value;
    }
    work->steady_score = work->scores[learner->options->quantiles.count / 2];
}

void linear_scale_plane(struct linear *linear, enum plane plane, double factor)
{
    for (uint32_t output = 0; output < linear->learner.outputs; output++)
        for (uint32_t slot = 0; slot < linear->learner.features; slot++)
            plane_at(linear, plane, output)[slot] *= factor;
}

/* Lets a feature's weight move as freely as if only `keep` of its past had been seen. */
static void forget(struct linear *linear, uint32_t slot, double keep)
{
    if (linear->has[PLANE_SLOWED]) {
        double *slowed = &plane_at(linear, PLANE_SLOWED, 0)[slot];
        *slowed = greater(FIRST_PACE - (FIRST_PACE - *slowed) / sqrt(keep), 0);
    }
    for (uint32_t output = 0; linear->has[PLANE_NOISE] && output < linear->learner.outputs;
         output++) {
        plane_at(linear, PLANE_NOISE, output)[slot] *= keep;
        plane_at(linear, PLANE_SLACK, output)[slot] *= sqrt(keep);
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
        double *weight = &plane_at(linear, PLANE_WEIGHTS, output)[slot];
        *weight *= lesser(1 / change.gain, MOST_MAGNIFIED);
        output_at(linear, output)->bias.value -= linear->state.shrink * *weight * change.shift;
    }
}

static void rescale_label(struct learner *learner, struct rescale change, const struct simd *simd)
{
    (void)simd;
    struct linear *linear = (struct linear *)learner;
    linear_scale_plane(linear, PLANE_WEIGHTS, change.gain);
    if (linear->has[PLANE_TRACES])
        linear_scale_plane(linear, PLANE_TRACES, change.gain);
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
    grid_archive(&linear->planes, rows_for(linear, learner->outputs),
                 learner->features * sizeof(double), archive);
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
    return linear->state.shrink * plane_at(linear, PLANE_WEIGHTS, output)[slot];
}

double linear_bias(const struct learner *learner, uint32_t output)
{
    return output_at((const struct linear *)learner, output)->bias.value;
}
