#include "daemon/learn/rules/kernel_sgd.h"

static void start(struct learner *learner)
{
    struct kernel_sgd *sgd = (struct kernel_sgd *)learner;
    sgd->wander.tuner.step = 0.01;
    sgd->tuned = options_self_tuning(learner->options);
    sgd->learnt = options_kernel_is(learner->options, KERNEL_LEARNT);
    blend_start(&sgd->blend, learner->options, sgd->tuned ? MOST_HEADS : 1);
}

static void release(struct learner *learner)
{
    struct kernel_sgd *sgd = (struct kernel_sgd *)learner;
    dictionary_free(&sgd->dictionary);
    blend_free(&sgd->blend);
    grid_free(&sgd->biases);
    embedding_free(&sgd->embedding);
    trend_free(&sgd->trend);
    backbone_free(&sgd->backbone);
}

bool kernel_reserve(struct kernel_sgd *sgd, struct trend_shape shape, uint32_t centres)
{
    return dictionary_reserve(&sgd->dictionary, sgd->learnt ? shape.dimensions : shape.features,
                              sgd->blend.heads * shape.outputs, centres) &&
           (!sgd->learnt || (embedding_reserve(&sgd->embedding, shape.features, shape.dimensions) &&
                             trend_reserve(&sgd->trend, shape))) &&
           (!has_backbone(sgd, shape.outputs) ||
            backbone_reserve(&sgd->backbone, shape.dimensions));
}

static bool reserve(struct learner *learner, uint32_t features, uint32_t outputs)
{
    struct kernel_sgd *sgd = (struct kernel_sgd *)learner;
    struct trend_shape shape = {features, sgd->embedding.dimensions, outputs};
    return grid_reserve_list(&sgd->biases, outputs * sizeof(struct bias)) &&
           blend_reserve(&sgd->blend, outputs) && kernel_reserve(sgd, shape, sgd->dictionary.count);
}

/* From work->z to work->point. */
static void locate(const struct kernel_sgd *sgd, const struct row *row, struct workspace *work)
{
    if (sgd->learnt) {
        work->simd->squash(row->count, work->z, work->squashed);
        embedding_locate(&sgd->embedding, row, work);
        return;
    }
    memset(work->point, 0, sgd->learner.features * sizeof(float));
    for (uint32_t i = 0; i < row->count; i++)
        if (work->z[i] != 0)
            work->point[row_slot(row, i)] = (float)work->z[i];
}

static void evaluate(const struct learner *learner, const struct row *row, struct workspace *work)
{
    const struct kernel_sgd *sgd = (const struct kernel_sgd *)learner;
    struct expansion expansion = expansion_of(sgd);
    /* A kernel that grows with its inputs would magnify a young scaler's mistakes. */
    double bound = sgd->tuned && !sgd->learnt && options_scale_label(learner->options)
                       ? SCALER_BOUND
                       : INFINITY;
    locate(sgd, row, work);
    expansion_evaluate(&expansion, work);
    for (uint32_t output = 0; output < learner->outputs; output++) {
        float common = biases_of(sgd)[output].value + (float)sgd->wander.value;
        if (sgd->learnt)
            common += trend_score(&sgd->trend, output, expansion.dimensions, row, work);
        work->opinions[output] = (struct opinions){0};
        for (uint32_t head = 0; head < expansion.heads; head++)
            work->opinions[output].heads[head] = (float)clamp(
                common + work->per_head[output * expansion.heads + head], -bound, bound);
    }
    work->wander = sgd->wander.value;
    blend_score(&sgd->blend, learner->outputs, work);
    if (has_backbone(sgd, learner->outputs))
        backbone_score(&sgd->backbone, learner->options, expansion.dimensions, work);
    work->steady_score =
        work->opinions[learner->options->quantiles.count / 2].heads[expansion.heads - 1];
}

void kernel_refresh(struct learner *learner, double keep)
{
    struct kernel_sgd *sgd = (struct kernel_sgd *)learner;
    for (uint32_t output = 0; output < learner->outputs; output++)
        biases_of(sgd)[output].energy *= (float)keep;
    if (!sgd->learnt)
        return;
    trend_refresh(&sgd->trend, shape_of(sgd), (float)keep);
    embedding_refresh(&sgd->embedding, (float)keep);
    if (has_backbone(sgd, learner->outputs))
        backbone_refresh(&sgd->backbone, sgd->embedding.dimensions, keep);
}

void kernel_scale_heads(struct kernel_sgd *sgd, double factor, const struct simd *simd)
{
    struct expansion expansion = expansion_of(sgd);
    for (uint32_t head = 0; head < expansion.heads; head++)
        expansion_mix(&expansion, head, factor, head, 0, simd);
}

void kernel_expect_improvement(struct kernel_sgd *sgd)
{
    sgd->power.alert_until = sgd->power.count + lesser(2 * sgd->power.count, 2000);
}

/* Centres stay where they are, since new ones soon replace them. */
static void rescale_feature(struct learner *learner, uint32_t slot, struct rescale change)
{
    struct kernel_sgd *sgd = (struct kernel_sgd *)learner;
    if (change.restarted && sgd->learnt && embedding_has(&sgd->embedding, slot))
        kernel_expect_improvement(sgd);
}

static void rescale_label(struct learner *learner, struct rescale change, const struct simd *simd)
{
    struct kernel_sgd *sgd = (struct kernel_sgd *)learner;
    /* A young scale shrinks as an outlier fades, and what that taught is best not kept. */
    if (sgd->power.count < 256)
        change.gain = lesser(change.gain, 1);
    for (uint32_t output = 0; output < learner->outputs; output++)
        biases_of(sgd)[output].value =
            (float)(change.gain * biases_of(sgd)[output].value + change.shift);
    sgd->wander.value *= change.gain;
    kernel_scale_heads(sgd, change.gain, simd);
    if (sgd->learnt)
        trend_rescale(&sgd->trend, shape_of(sgd), (float)change.gain);
}

static void archive(struct learner *learner, struct archive *archive)
{
    struct kernel_sgd *sgd = (struct kernel_sgd *)learner;
    if (sgd->learnt) {
        embedding_archive(&sgd->embedding, learner->features, archive);
        trend_archive(&sgd->trend, shape_of(sgd), archive);
    }
    if (has_backbone(sgd, learner->outputs))
        backbone_archive(&sgd->backbone, sgd->embedding.dimensions, archive);
    dictionary_archive(&sgd->dictionary, expansion_of(sgd).dimensions,
                       sgd->blend.heads * learner->outputs, learner->options->budget, archive);
    grid_archive(&sgd->biases, 1, learner->outputs * sizeof(struct bias), archive);
    ARCHIVE(archive, sgd->wander);
    ARCHIVE(archive, sgd->power);
    blend_archive(&sgd->blend, learner->outputs, archive);
}

static uint64_t effort(const struct learner *learner, uint64_t row_length)
{
    struct expansion expansion = expansion_of((const struct kernel_sgd *)learner);
    uint64_t dimensions = expansion.dimensions ? expansion.dimensions : row_length;
    return learner->options->budget * (8 + dimensions + expansion.heads * expansion.outputs) / 16 +
           expansion.outputs * (row_length + 4 * dimensions);
}

const struct learner_class kernel_class = {
    .size = sizeof(struct kernel_sgd),
    .start = start,
    .release = release,
    .reserve = reserve,
    .prepare = kernel_prepare,
    .evaluate = evaluate,
    .update = kernel_update,
    .refresh = kernel_refresh,
    .rescale_feature = rescale_feature,
    .rescale_label = rescale_label,
    .archive = archive,
    .effort = effort,
};
