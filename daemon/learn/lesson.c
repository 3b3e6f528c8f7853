#include "daemon/learn/lesson.h"

#include "daemon/learn/rehearsal.h"

/* What the scalers made of a sample. */
struct observation {
    bool rescaled, restarted;
    double farthest_feature; /* in scales, if one was out of bounds */
};

static void observe_features(struct model *model, const struct row *row,
                             struct observation *observation, struct workspace *work)
{
    const struct learner_class *class = model->learner->class;
    if (!work->simd->observe(row, &model->features.scaling))
        return;
    for (uint32_t i = 0; i < row->count; i++) {
        uint32_t slot = row_slot(row, i);
        struct rescale change;
        bool rescaled = scaler_review(&model->features, slot, row->values[i], &change);
        if (rescaled)
            class->rescale_feature(model->learner, slot, change);
        observation->restarted |= rescaled && change.restarted;
        observation->rescaled |= rescaled;
        observation->farthest_feature = greater(
            scaler_distance(&model->features, slot, row->values[i]), observation->farthest_feature);
    }
}

void lesson_start_over(struct model *model, double keep)
{
    model->learner->class->refresh(model->learner, keep);
    if (model->reservoir)
        reservoir_clear(model->reservoir);
    model->state.age = 0;
}

/* Whether a feature that only now came to life may have spoilt much of a young model's past. Each
 * new start must wait twice as long as the one before. */
static bool was_misled(const struct model *model)
{
    return options_self_tuning(&model->options) && model->state.steps > 32 &&
           model->state.steps < 4096 && 2 * model->state.age >= model->state.steps;
}

static void observe_label(struct model *model, double label, struct observation *observation,
                          const struct simd *simd)
{
    struct rescale change;
    if (!gauge_observe(&model->label, label))
        return;
    bool rescaled = gauge_review(&model->label, label, &change);
    observation->rescaled |= rescaled;
    if (rescaled && !change.restarted) {
        model->learner->class->rescale_label(model->learner, change, simd);
    } else if (rescaled) { /* the function is kept in standard units, as the best guess there is */
        model->state.typical_error = model->state.outlier_share = model->interval.state.count = 0;
        model->state.anchor = (struct anchor){0};
        if (options_self_tuning(&model->options))
            lesson_start_over(model, 0.01);
    }
}

/* Self-tuned steps go by a weight's size among the others, so that its unit does not matter. */
static double relative_weight(struct model *model, double weight)
{
    double *mean = &model->state.mean_log_weight;
    if (!options_self_tuning(&model->options) || (weight == 1 && *mean == 0))
        return weight;
    double log_weight = log(weight);
    *mean += (log_weight - *mean) / lesser((double)model->state.steps + 1, 4096);
    return exp(clamp(log_weight - *mean, -50, 50));
}

/* A label, or a reading, that is wildly off may teach no more than a merely surprising one. */
static double bounded(const struct model *model, double target, double score, double typical_error)
{
    if (!model->options.scale)
        return target;
    /* With age, even a kernel can tell a rare large outcome from a scale that is still wrong. */
    double farthest = lesser(model->label.farthest + (double)model->state.age / 16, FARTHEST_LINE);
    target = clamp(target, -farthest, farthest);
    if (!options_self_tuning(&model->options) || model->options.loss == LOSS_QUANTILE ||
        typical_error == 0)
        return target;
    double reach = greater(16 * typical_error, 0.5);
    /* Where such labels keep coming, they teach still less, unless the model is on their trail. */
    if (model->state.outlier_share > 1.0 / 250)
        reach = greater(greater(5 * typical_error, 0.2), target > score ? 3 * score : -3 * score);
    return clamp(target, score - reach, score + reach);
}

struct lesson lesson_for(const struct model *model, double label, double weight,
                         const struct workspace *work)
{
    struct lesson lesson = {.weight = weight,
                            .number = model->state.steps + 1,
                            .age = model->state.age + 1,
                            .rarity = model_rarity(model)};
    if (model->options.task == TASK_CLASSIFY) {
        lesson.class = (uint32_t)label;
        return lesson;
    }
    lesson.label_unit = model_label_inverse(model);
    lesson.typical_error = model->state.typical_error * lesson.label_unit;
    lesson.target = bounded(model, (label - model_label_centre(model)) * lesson.label_unit,
                            work->scores[0], lesson.typical_error);
    return lesson;
}

/* A reading far out that the label does not bear out, or the reverse, is taken for a glitch. A
 * kernel bounds its features anyway. */
static bool is_glitch(const struct model *model, double farthest_feature, double label,
                      const struct lesson *lesson, const struct workspace *work)
{
    if (!options_self_tuning(&model->options) || !model->options.scale)
        return false;
    bool wild_feature = model_is_linear(model) && farthest_feature > 4 * SCALER_BOUND;
    if (model->options.task == TASK_CLASSIFY)
        return wild_feature;
    double target = (label - model_label_centre(model)) * lesson->label_unit;
    bool wild = fabs(target) > SCALER_BOUND
                    ? fabs(target) > 4 * SCALER_BOUND && farthest_feature < SCALER_BOUND
                    : wild_feature;
    return wild && fabs(target - work->scores[0]) > 8 * lesson->typical_error;
}

/* A late prediction is judged in the units of its time. */
static void add_served(const struct model *model, const struct served *served, double label,
                       struct lesson *lesson, const struct workspace *work)
{
    const struct prediction *then = served->prediction;
    lesson->served = served->opinions;
    lesson->served_target = lesson->target;
    if (served->opinions == work->opinions)
        return;
    if (!model_resembles(model, then))
        lesson->served = NULL;
    lesson->served_target = bounded(model, (label - then->centre) * then->inverse,
                                    served->scores[0], lesson->typical_error);
}

bool lesson_reserve(struct model *model, const struct row *row, uint32_t classes)
{
    struct learner *learner = model->learner;
    if (model->reservoir && !reservoir_reserve(model->reservoir, row, model_memory(model)))
        return false;
    return !learner->class->prepare ||
           learner->class->prepare(learner, row, model_outputs(model, classes),
                                   model->state.steps + 1, 1 + rehearsals_at_most(model));
}

bool lesson_give(struct model *model, const struct sample *sample, double label,
                 const struct served *served, bool stale, struct workspace *work,
                 struct error *error)
{
    const struct row *row = &sample->row;
    struct observation observation = {0};
    if (model->options.scale)
        observe_features(model, row, &observation, work);
    if (observation.restarted && was_misled(model))
        lesson_start_over(model, 0.02);
    if (options_scale_label(&model->options))
        observe_label(model, label, &observation, work->simd);
    if (stale || observation.rescaled)
        model_evaluate(model, row, work);

    struct lesson lesson = lesson_for(model, label, relative_weight(model, sample->weight), work);
    if (is_glitch(model, observation.farthest_feature, label, &lesson, work))
        return true;
    add_served(model, served, label, &lesson, work);
    if (!model->learner->class->update(model->learner, row, &lesson, work, error))
        return false;
    if (model->reservoir)
        rehearse(model, (struct memory){.row = *row, .label = label, .weight = lesson.weight},
                 served->opinions != work->opinions, work);
    model->state.steps++;
    model->state.age++;
    return true;
}
