/* Learning a sample: check it, judge the prediction by its label, and only then give the lesson. */
#include "daemon/learn/input/classes.h"
#include "daemon/learn/lesson.h"
#include "daemon/learn/random.h"
#include "proto/value.h"

/* Novelty and intervals cost more than a linear model's learning does, so in time they learn from
 * only a random few of the samples. Intervals must follow the errors closely, and wait longer. */
static unsigned details_watched(const struct model *model, bool late)
{
    uint64_t age = model->state.age, seed = model->state.steps;
    bool old = age >= 1 << 16;
    uint64_t one_in = old && model_is_linear(model) ? 32 : 8;
    if (age < 512 || late || (random_bits(&seed) & (one_in - 1)) == 0)
        return DETAIL_ALL;
    return old ? 0 : DETAIL_INTERVAL;
}

static bool read_class(const struct model *model, const msgpack_object *given, double *label,
                       struct error *error)
{
    uint32_t class, classes = model->classes.count;
    if (!classes_find(&model->classes, given, &class, error))
        return false;
    *label = class == NO_NAME ? classes : class;
    if (class == NO_NAME && classes == LIMIT_CLASSES)
        return FAIL(error, ERROR_LIMIT_EXCEEDED,
                    "the label %s is new, and a model has %d classes at most; to predict a number, "
                    "use task regress",
                    DESCRIBE(given), LIMIT_CLASSES);
    if (class == NO_NAME && model->learner->features > LIMIT_WEIGHTS / loss_outputs(classes + 1))
        return FAIL(error, ERROR_LIMIT_EXCEEDED,
                    "the label %s is new, and features times classes may be %d at most",
                    DESCRIBE(given), LIMIT_WEIGHTS);
    return true;
}

/* `label` is the number, or the class's; a new class's is the number of classes. */
static bool read_label(const struct model *model, const struct sample *sample, double *label,
                       struct error *error)
{
    if (!(sample->weight >= 0 && sample->weight <= LIMIT_LABEL_MAGNITUDE))
        return FAIL(error, ERROR_BAD_WEIGHT, "the weight is %g; it must be a number from 0 to %g",
                    sample->weight, LIMIT_LABEL_MAGNITUDE);
    if (model->options.task == TASK_CLASSIFY)
        return read_class(model, &sample->label, label, error);
    double lowest = model->options.transform == TRANSFORM_LOG ? 0 : -LIMIT_LABEL_MAGNITUDE;
    if (value_number(&sample->label, label) && *label >= lowest && *label <= LIMIT_LABEL_MAGNITUDE)
        return true;
    return FAIL(error, ERROR_BAD_LABEL, "the label is %s; it must be a number from %g to %g%s",
                DESCRIBE(&sample->label), lowest, LIMIT_LABEL_MAGNITUDE,
                lowest == 0 ? ", since the model has transform log" : "");
}

bool model_takes_label(const struct model *model, const msgpack_object *label, struct error *error)
{
    return read_label(model, &(struct sample){.label = *label}, &(double){0}, error);
}

/* Whether a given step has run away, or would. The learners check each step too, but only after
 * the scalers have seen the sample. */
static bool diverges(const struct model *model, double label, const struct workspace *work)
{
    const struct options *options = &model->options;
    if (options_self_tuning(options))
        return !options->scale && !model_scores_within(model, DIVERGENCE, work);
    uint64_t number = model->state.steps + 1;
    double decay = options_schedule(options->step, options->step_decay, number) *
                   options_schedule(options->penalty, options->penalty_decay, number);
    double size = options->scale ? 1 : 1 + fabs(label) + fabs(model->score.state.usual);
    return decay > 2 || !model_scores_within(
                            model, options->loss == LOSS_SQUARED ? 1e11 * size : DIVERGENCE, work);
}

static void watch_for_drift(struct model *model, double error, double negligible)
{
    struct drift *drift = &model->state.drift;
    struct drift_event *event = drift_observe(drift, error, negligible);
    if (!event)
        return;
    event->seen = model->state.seen + 1;

    /* The worse the model has become, the less its past is worth. But on a stream that is always
     * changing, the past tends to come back. */
    double keep = greater(square(event->before / event->after), 1e-3);
    bool rare = drift->total == 1 || event->seen - drift_recent(drift, 1)->seen > 2500;
    if (options_self_tuning(&model->options) && keep < 0.1 && (rare || model_is_linear(model)))
        lesson_start_over(model, keep);
}

static double served_probability(const struct served *served, uint32_t class,
                                 struct workspace *work)
{
    const struct prediction *then = served->prediction;
    if (served->scores != work->scores)
        calibration_apply(then->sharpness, served->scores, then->classes, work->probabilities);
    return class < then->classes ? work->probabilities[class] : 0;
}

static double class_surprise(double probability)
{
    return 0 - log10(greater(probability, 1e-6));
}

/* A model may learn thousands of rows that were all served while it knew next to nothing. Those
 * predictions are scored, but it must be tuned by fresh ones, or it would not be tuned at all. And
 * a classifier that was tuned by last night's would correct a new rate of its classes twice. */
static bool has_outgrown(const struct model *model, const struct prediction *then)
{
    return (model->state.steps >= then->steps + 64 && !model_resembles(model, then)) ||
           (model->state.steps >= then->steps + 256 && model->options.task == TASK_CLASSIFY);
}

/* The workspace has the probabilities that were served. */
static void calibrate(struct model *model, const struct served *served, uint32_t class,
                      const struct workspace *work)
{
    if (options_self_tuning(&model->options) && model_resembles(model, served->prediction))
        calibration_learn(&model->state.calibration, served->prediction, served->scores,
                          work->probabilities, class, model_rarity(model));
}

static void judge_class(struct model *model, struct sample *sample, const struct served *served,
                        uint32_t class, struct workspace *work)
{
    const struct prediction *then = served->prediction;
    double probability = served_probability(served, class, work);
    score_classification(&model->score, then->value == class, probability, class);
    if (then->classes == 2 && model->classes.count == 2)
        ranking_add(model->score.ranking,
                    (struct ranked_row){then->sharpness * served->scores[0], work->probabilities[0],
                                        then->class, class});
    if (!has_outgrown(model, then))
        calibrate(model, served, class, work);
    if (sample->details)
        sample->surprise = class_surprise(probability);
    watch_for_drift(model, 1 - probability, 0.05);
}

static void gauge_error(struct model *model, double size)
{
    double *typical = &model->state.typical_error, *outliers = &model->state.outlier_share;
    double most = 16 * *typical;
    *outliers += ((size > most) + 1e-100 - *outliers) * (1.0 / 2048);
    if (*typical > 0)
        *typical += (lesser(size, most) - *typical) * (model->state.steps < 64 ? 0.125 : 1.0 / 64);
    else
        *typical = size;
    *typical *= *typical > 1e-100;
}

/* Both `then` and `label` are as learnt. */
static void judge_number(struct model *model, struct sample *sample, const struct prediction *then,
                         double label, struct workspace *work)
{
    /* The rule's own error, even where its value was impossible and was not served. */
    double size = fabs(label - (then->to_previous == 0 ? then->unanchored : then->value));
    if (sample->details)
        sample->surprise = interval_surprise(then, label);
    if (model->state.steps == 0) /* that prediction knew nothing, not even the units */
        return;
    if (then->to_previous != 0 && gauge_distance(&model->label, label) < SCALER_BOUND)
        anchor_learn(&model->state.anchor, then, label);
    gauge_error(model, size);

    /* A quick learner hides a change within a few rows, so its steadiest part is watched. A
     * forecaster, though, is meant to follow the level. */
    double scale = model_label_scale(model);
    double watched =
        model->options.history > 0 ? size : fabs(label - model_steady_label(model, work));
    watch_for_drift(model, watched, model->options.scale ? 0.02 * scale : 0);
}

/* The prediction as the label is learnt. If that differs, it is written in `spare`. */
static const struct prediction *as_learnt(const struct model *model,
                                          const struct prediction *prediction, bool with_interval,
                                          struct prediction *spare)
{
    if (model->options.transform == TRANSFORM_NONE)
        return prediction;
    *spare = *prediction;
    spare->value = model_transform(model, prediction->value);
    if (with_interval) {
        spare->low = model_transform(model, prediction->low);
        spare->high = model_transform(model, prediction->high);
    }
    return spare;
}

/* In the caller's units. */
static void score_number(struct model *model, double predicted, double label, unsigned watched)
{
    struct domain *domain = &model->state.domain;
    domain_observe(domain, label);
    score_regression(&model->score, predicted, label);
    if (watched == DETAIL_ALL && model->options.transform == TRANSFORM_NONE &&
        !domain->has_negative && label > 0)
        skew_observe(&model->state.skew, predicted, label,
                     lesser(fabs(label - predicted), 16 * model->state.typical_error));
}

/* Returns the label as it is learnt. */
static double review_number(struct model *model, struct sample *sample, double label,
                            const struct prediction *fresh, const struct prediction *then,
                            unsigned watched, struct workspace *work)
{
    struct prediction spares[2];
    bool with_interval = (watched | sample->details) & DETAIL_INTERVAL;
    score_number(model, then->value, label, watched);
    label = model_transform(model, label);
    fresh = as_learnt(model, fresh, with_interval, &spares[0]);
    then = as_learnt(model, then, with_interval, &spares[1]);
    if (watched & DETAIL_INTERVAL && model->state.steps > 0)
        interval_learn(&model->interval, model->options.coverage, &sample->row, fresh,
                       model_resembles(model, then) ? then : fresh, label, work);
    judge_number(model, sample, then, label, work);
    return label;
}

static void remember(struct model *model, double label)
{
    double *history = grid_doubles(&model->history, 0);
    memmove(history + 1, history, (model->options.history - 1) * sizeof *history);
    history[0] = label;
}

/* Follows model_predict, which gave `fresh`. */
static bool teach(struct model *model, struct sample *sample, double label,
                  const struct prediction *fresh, const struct served *served, unsigned watched,
                  struct workspace *work, struct error *error)
{
    bool classify = model->options.task == TASK_CLASSIFY;
    bool new_class = classify && label == model->classes.count;
    bool grows = new_class || sample->row.strangers > 0;
    uint32_t features = model->learner->features;
    if (diverges(model, label, work))
        return FAIL_DIVERGED(error);
    if (!lesson_reserve(model, &sample->row, model->classes.count + new_class) ||
        (watched & DETAIL_NOVELTY && !novelty_reserve(&model->novelty, features)))
        return FAIL_MEMORY(error);
    if (grows && !model_admit(model, sample, new_class, work, error))
        return false;

    if (watched & DETAIL_NOVELTY && model->state.steps > 0)
        novelty_learn(&model->novelty, features, fresh, work);
    const struct served *guide = served, now = {fresh, work->scores, work->opinions};
    if (served->prediction != fresh && has_outgrown(model, served->prediction))
        guide = &now;
    if (classify && guide != served)
        calibrate(model, guide, (uint32_t)label, work);
    if (classify)
        judge_class(model, sample, served, (uint32_t)label, work);
    else
        label = review_number(model, sample, label, fresh, served->prediction, watched, work);
    if (model->options.transform == TRANSFORM_LOG && model->state.domain.least == 0)
        return true; /* zeros alone give no unit to learn in */
    if (!lesson_give(model, sample, label, guide, grows, work, error))
        return false;
    if (model->options.history > 0)
        remember(model, label);
    return true;
}

/* If `late` is NULL, the prediction made now counts as served. */
static bool learn(struct model *model, struct sample *sample, const struct served *late,
                  struct prediction *fresh, struct workspace *work, struct error *error)
{
    double label;
    struct served now = {fresh, work->scores, work->opinions};
    unsigned asked = sample->details, watched = details_watched(model, late);
    sample->details |= watched;
    sample->surprise = 0;
    bool good = read_label(model, sample, &label, error) &&
                model_predict(model, sample, fresh, work, error);
    sample->details = asked;
    if (good && sample->weight > 0)
        good = teach(model, sample, label, fresh, late ? late : &now, watched, work, error);
    model->state.seen += good;
    return good;
}

/* On a small linear model, calls would cost as much as the arithmetic. */
__attribute__((flatten)) bool model_learn(struct model *model, struct sample *sample,
                                          struct prediction *before, struct workspace *work,
                                          struct error *error)
{
    return learn(model, sample, NULL, before, work, error);
}

bool model_learn_late(struct model *model, struct sample *sample, const struct served *served,
                      struct workspace *work, struct error *error)
{
    struct prediction fresh;
    return learn(model, sample, served, &fresh, work, error);
}

bool model_check_label(const struct model *model, struct sample *sample,
                       const struct served *served, struct workspace *work, struct error *error)
{
    double label;
    struct prediction spare;
    sample->surprise = 0;
    if (!read_label(model, sample, &label, error))
        return false;
    if (!sample->details || sample->weight == 0)
        return true;
    sample->surprise = model->options.task == TASK_CLASSIFY
                           ? class_surprise(served_probability(served, (uint32_t)label, work))
                           : interval_surprise(as_learnt(model, served->prediction, true, &spare),
                                               model_transform(model, label));
    return true;
}
