#include "daemon/learn/lesson.h"

#include "daemon/learn/tune.h"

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
        observation->farthest_feature = greater(scaler_distance(&model->features, slot, row->values[i]), observation->farthest_feature);
    }
}

void lesson_start_over(struct model *model, double keep)
{
    model->learner->class->refresh(model->learner, keep);
    reservoir_clear(&model->reservoir);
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
    if (!scaler_observe(&model->label, label))
        return;
    bool rescaled = scaler_review(&model->label, 0, label, &change);
    observation->rescaled |= rescaled;
    if (rescaled && !change.restarted) {
        model->learner->class->rescale_label(model->learner, change, simd);
    } else if (rescaled) { /* the function is kept in standard units, as the best guess there is */
        model->state.typical_error = model->interval.state.count = 0;
        if (options_self_tuning(&model->options))
            lesson_start_over(model, TUNE(lkeep, 0.01));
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
    target = clamp(target, -model->label.farthest, model->label.farthest);
    if (!options_self_tuning(&model->options) || model->options.loss == LOSS_QUANTILE ||
        typical_error == 0)
        return target;
    double reach = greater(TUNE(guard, 16) * typical_error, TUNE(guardmin, 0.5));
    return clamp(target, score - reach, score + reach);
}

/* Follows an evaluation. */
static struct lesson lesson_for(const struct model *model, double label, double weight,
                                const struct workspace *work)
{
    struct lesson lesson = {
        .weight = weight, .number = model->state.steps + 1, .age = model->state.age + 1};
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

/* A reading far out that the label does not bear out, or the reverse, is taken for a glitch. A kernel
 * bounds its features anyway. */
static bool is_glitch(const struct model *model, double farthest_feature, double label,
                      const struct lesson *lesson, const struct workspace *work)
{
    if (!options_self_tuning(&model->options) || !model->options.scale)
        return false;
    bool wild_feature = model_is_linear(model) && farthest_feature > TUNE(glf, 4) * SCALER_BOUND;
    if (model->options.task == TASK_CLASSIFY)
        return wild_feature;
    double target = (label - model_label_centre(model)) * lesson->label_unit;
    bool wild = fabs(target) > SCALER_BOUND ? fabs(target) > TUNE(gll, 4) * SCALER_BOUND && farthest_feature < SCALER_BOUND : wild_feature;
    return wild && fabs(target - work->scores[0]) > 8 * lesson->typical_error;
}

/* Whether a past row is from before a scaler restarted, or was a glitch. */
static bool is_outdated(const struct model *model, const struct memory *memory)
{
    const struct row *row = &memory->row;
    double farthest = model_scales_label(model) ? scaler_distance(&model->label, 0, memory->label) : 0;
    for (uint32_t i = 0; model->options.scale && i < row->count; i++)
        farthest = greater(scaler_distance(&model->features, row_slot(row, i), row->values[i]), farthest);
    return farthest > SCALER_BOUND;
}

/* A young kernel model rehearses as much as it learns anew, and then ever more seldom. Late labels
 * leave its quick heads little to go on, so then the past matters more. */
static uint32_t rehearsals(struct model *model, bool late)
{
    if (model->options.replay > 0)
        return model->options.replay;
    if (!options_self_tuning(&model->options) || model->reservoir.count < 20)
        return 0;
    model->state.rehearsals_due += (late ? TUNE(rlate, 4) : 1) * lesser(TUNE(replay, 0.5), TUNE(ryoung, 1500) / (double)(model->state.steps + 1));
    uint32_t due = (uint32_t)model->state.rehearsals_due;
    model->state.rehearsals_due -= due;
    return due;
}

/* In the caller's units. Follows an evaluation. */
static double wander_of(const struct model *model, const struct workspace *work)
{
    return model_is_linear(model) ? 0 : work->wander * model_label_scale(model);
}

static void rehearse(struct model *model, struct memory fresh, bool late, struct workspace *work)
{
    if (model->options.replay > 0)
        fresh.norm = work->simd->norm(fresh.row.count, work->z) + model->options.bias;
    reservoir_offer(&model->reservoir, &fresh, model_memory(model));
    for (uint32_t left = rehearsals(model, late); left > 0; left--) {
        const struct memory *memory = reservoir_draw(&model->reservoir, model->learner->features);
        if (!memory)
            return;
        if (!model_is_linear(model) && is_outdated(model, memory))
            continue;
        model_evaluate(model, &memory->row, work);
        struct lesson lesson = lesson_for(model, memory->label + (wander_of(model, work) - memory->wander), memory->weight, work);
        struct error diverged; /* the next fresh row will report it */
        lesson.replayed = true;
        /* Nor does a kernel rehearse a label that the present contradicts. */
        if (!model_is_linear(model) && model->options.loss == LOSS_SQUARED && model->options.task == TASK_REGRESS &&
            fabs(lesson.target - work->scores[0]) > TUNE(rguard, 4) * lesson.typical_error)
            continue;
        if (!model->learner->class->update(model->learner, &memory->row, &lesson, work, &diverged))
            return;
    }
}

/* A late prediction is judged in the units of its time. */
static void add_served(const struct model *model, const struct served *served, double label,
                       struct lesson *lesson, const struct workspace *work)
{
    const struct prediction *then = &served->prediction;
    lesson->served = served->opinions;
    lesson->served_target = lesson->target;
    if (served->opinions == work->opinions)
        return;
    if (!model_resembles(model, then))
        lesson->served = NULL;
    lesson->served_target = bounded(model, (label - then->centre) * then->inverse, served->scores[0],
                                    lesson->typical_error);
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
        lesson_start_over(model, TUNE(fkeep, 0.02));
    if (model_scales_label(model))
        observe_label(model, label, &observation, work->simd);
    if (stale || observation.rescaled)
        model_evaluate(model, row, work);

    struct lesson lesson = lesson_for(model, label, relative_weight(model, sample->weight), work);
    if (is_glitch(model, observation.farthest_feature, label, &lesson, work))
        return true;
    add_served(model, served, label, &lesson, work);
    if (!model->learner->class->update(model->learner, row, &lesson, work, error))
        return false;
    if (model_memory(model) > 0)
        rehearse(model, (struct memory){*row, label, lesson.weight, .wander = wander_of(model, work)}, served->opinions != work->opinions, work);
    model->state.steps++;
    model->state.age++;
    return true;
}
