#include "daemon/learn/model.h"

#include "daemon/learn/classes.h"
#include "daemon/learn/tune.h"
#include "proto/value.h"

#include <stdlib.h>

static bool is_linear(const struct options *options)
{
    return options_kernel_is(options, KERNEL_LINEAR);
}

static bool scales_label(const struct model *model)
{
    return model->options.scale && model->options.task == TASK_REGRESS;
}

static uint32_t outputs_for(uint32_t classes)
{
    return classes > 2 ? classes : 1;
}

static uint32_t widest_row(const struct options *options)
{
    if (!is_linear(options) && !options_kernel_is(options, KERNEL_LEARNT))
        return LIMIT_KERNEL_FEATURES;
    return options->sparse ? LIMIT_SPARSE_FEATURES : LIMIT_FEATURES;
}

static bool reserve(struct model *model, uint32_t features, uint32_t classes)
{
    return (!model->options.scale || scaler_reserve(&model->features, features)) &&
           score_reserve(&model->score, classes) &&
           model->learner->class->reserve(model->learner, features, outputs_for(classes));
}

/* Tells the learner of the features and classes that `reserve` made room for. */
static void take_shape(struct model *model)
{
    model->learner->features = model->encoder.names.count;
    model->learner->outputs = outputs_for(model->classes.count);
}

struct model *model_new(const struct options *options)
{
    const struct learner_class *class = is_linear(options) ? &linear_class : &kernel_class;
    struct model *model = calloc(1, sizeof *model);
    struct learner *learner = calloc(1, class->size);
    if (!model || !learner) {
        free(model);
        free(learner);
        return NULL;
    }
    model->options = *options;
    model->encoder.widest_row = widest_row(options);
    /* Centring would be a bias by another name, and would make a sparse row dense. */
    bool centred = !options->sparse && (options->bias || !is_linear(options));
    model->features.kind = centred ? SCALER_CENTRED_BUT_FLAGS : SCALER_UNCENTRED;
    model->label.kind = options->bias ? SCALER_CENTRED : SCALER_UNCENTRED;
    model->learner = learner;
    *learner = (struct learner){.class = class, .options = &model->options};
    class->start(learner);
    if (!reserve(model, 0, 0) || (scales_label(model) && !scaler_reserve(&model->label, 1))) {
        model_free(model);
        return NULL;
    }
    take_shape(model);
    return model;
}

void model_free(struct model *model)
{
    if (!model)
        return;
    model->learner->class->release(model->learner);
    free(model->learner);
    encoder_free(&model->encoder);
    names_free(&model->classes);
    scaler_free(&model->features);
    scaler_free(&model->label);
    reservoir_free(&model->reservoir);
    score_free(&model->score);
    free(model);
}

static double label_centre(const struct model *model)
{
    return scales_label(model) ? model->label.scaling.centre[0] : 0;
}

/* Zero while every label has been the same. */
static double label_inverse(const struct model *model)
{
    return scales_label(model) ? model->label.scaling.inverse[0] : 1;
}

static double label_scale(const struct model *model)
{
    return label_inverse(model) > 0 ? 1 / label_inverse(model) : 0;
}

static void evaluate(const struct model *model, const struct row *row, struct workspace *work)
{
    if (model->options.scale)
        work->simd->standardise(row, &model->features.scaling, work->z);
    else
        work->simd->zero_missing(row, work->z);
    model->learner->class->evaluate(model->learner, row, work);
}

static bool scores_within(const struct model *model, double bound, const struct workspace *work)
{
    for (uint32_t output = 0; output < model->learner->outputs; output++)
        if (!(fabs(work->scores[output]) <= bound))
            return false;
    return true;
}

static uint32_t likeliest_class(const struct model *model, struct workspace *work)
{
    if (model->classes.count == 0)
        return NO_NAME;
    loss_probabilities(&model->options, work->scores, model->classes.count, work->probabilities);
    uint32_t best = 0;
    for (uint32_t k = 1; k < model->classes.count; k++)
        best = work->probabilities[k] > work->probabilities[best] ? k : best;
    return best;
}

bool model_predict(struct model *model, struct sample *sample, struct prediction *prediction,
                   struct workspace *work, struct error *error)
{
    if (!encoder_read(&model->encoder, sample, work, error))
        return false;
    evaluate(model, &sample->row, work);
    if (!scores_within(model, square(LIMIT_FEATURE_MAGNITUDE), work))
        return FAIL_DIVERGED(error);
    if (model->options.task == TASK_CLASSIFY)
        prediction->class = likeliest_class(model, work);
    else
        prediction->value = label_centre(model) + label_scale(model) * work->scores[0];
    return true;
}

/* `label` is the number, or the class's; a new class's is the number of classes. */
static bool read_label(const struct model *model, const msgpack_object *given, double *label,
                       struct error *error)
{
    if (model->options.task == TASK_REGRESS) {
        if (value_number(given, label) && fabs(*label) <= LIMIT_LABEL_MAGNITUDE)
            return true;
        return FAIL(error, ERROR_BAD_LABEL, "the label is %s; it must be a number from -%g to %g",
                    DESCRIBE(given), LIMIT_LABEL_MAGNITUDE, LIMIT_LABEL_MAGNITUDE);
    }
    uint32_t class, classes = model->classes.count;
    if (!classes_find(&model->classes, given, &class, error))
        return false;
    *label = class == NO_NAME ? classes : class;
    if (class == NO_NAME && classes == LIMIT_CLASSES)
        return FAIL(error, ERROR_LIMIT_EXCEEDED,
                    "the label %s is new, and a model has %d classes "
                    "at most; to predict a number, use task regress",
                    DESCRIBE(given), LIMIT_CLASSES);
    if (class == NO_NAME && model->learner->features > LIMIT_WEIGHTS / outputs_for(classes + 1))
        return FAIL(error, ERROR_LIMIT_EXCEEDED,
                    "the label %s is new, and features times classes may be %d at most",
                    DESCRIBE(given), LIMIT_WEIGHTS);
    return true;
}

/* Takes in the sample's new features and class. */
static bool admit(struct model *model, struct sample *sample, bool new_class,
                  struct workspace *work, struct error *error)
{
    uint32_t classes = model->classes.count + new_class;
    uint32_t affordable = LIMIT_WEIGHTS / outputs_for(classes);
    double most = lesser(model->encoder.widest_row, affordable);
    uint32_t room = (uint32_t)lesser(model->learner->features + sample->row.strangers, most);
    if (!reserve(model, room, classes) ||
        (new_class && !classes_add(&model->classes, &sample->label)))
        return FAIL_MEMORY(error);
    bool admitted = encoder_admit(&model->encoder, sample, room, work, error);
    take_shape(model);
    return admitted;
}

/* These two return whether the standardisation changed. */
static bool observe_features(struct model *model, const struct row *row, struct workspace *work)
{
    bool changed = false;
    if (!work->simd->observe(row, &model->features.scaling))
        return false;
    for (uint32_t i = 0; i < row->count; i++) {
        struct rescale change;
        if (!scaler_review(&model->features, row_slot(row, i), row->values[i], &change))
            continue;
        model->learner->class->rescale_feature(model->learner, row_slot(row, i), change);
        changed = true;
    }
    return changed;
}

static bool observe_label(struct model *model, double label, const struct simd *simd)
{
    struct rescale change;
    if (!scaler_observe(&model->label, label) || !scaler_review(&model->label, 0, label, &change))
        return false;
    if (change.narrowed) { /* what was learnt on a glitch's scale is worthless */
        change.gain = change.shift = 0;
        model->state.interval = (struct interval){0};
    }
    model->learner->class->rescale_label(model->learner, change, simd);
    return true;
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

static struct lesson lesson_for(const struct model *model, double label, double weight)
{
    struct lesson lesson = {.weight = weight, .number = model->state.steps + 1};
    if (model->options.task == TASK_CLASSIFY) {
        lesson.class = (uint32_t)label;
        return lesson;
    }
    lesson.label_unit = label_inverse(model);
    lesson.typical_error = model->state.interval.typical * lesson.label_unit;
    lesson.target = (label - label_centre(model)) * lesson.label_unit;
    if (model->options.scale)
        lesson.target = clamp(lesson.target, -SCALER_REACH, SCALER_REACH);
    return lesson;
}

/* A young kernel model rehearses as much as it learns anew, and then ever more seldom. */
static uint32_t rehearsals(struct model *model)
{
    if (!options_self_tuning(&model->options) || model->state.steps < 20)
        return 0;
    model->state.rehearsals_due +=
        lesser(TUNE(replay, 1), TUNE(ryoung, 4000) / (double)model->state.steps);
    uint32_t due = (uint32_t)model->state.rehearsals_due;
    model->state.rehearsals_due -= due;
    return due;
}

/* How many past rows it keeps. */
static uint32_t memory_of(const struct model *model)
{
    if (is_linear(&model->options))
        return model->options.replay > 0 ? model->options.budget : 0;
    return 2 * model->options.budget;
}

static void replay(struct model *model, const struct row *row, double label, double weight,
                   struct workspace *work)
{
    struct memory fresh = {*row, label, weight, .norm = 1};
    if (model->options.replay > 0)
        fresh.norm = work->simd->norm(row->count, work->z) + model->options.bias;
    reservoir_offer(&model->reservoir, &fresh, memory_of(model));
    for (uint32_t i = model->options.replay ? model->options.replay : rehearsals(model); i > 0;
         i--) {
        const struct memory *memory = reservoir_draw(&model->reservoir, model->learner->features);
        if (!memory)
            return;
        struct lesson lesson = lesson_for(model, memory->label, memory->weight);
        struct error diverged; /* the next fresh row will report it */
        lesson.replayed = true;
        evaluate(model, &memory->row, work);
        if (!model->learner->class->update(model->learner, &memory->row, &lesson, work, &diverged))
            return;
    }
}

/* Whether a given step has run away, or would. The learners check each step too, but only after
 * the scalers have seen the sample. */
static bool diverges(const struct model *model, double label, const struct workspace *work)
{
    const struct options *options = &model->options;
    if (options_self_tuning(options))
        return !scores_within(model, DIVERGENCE, work);
    uint64_t number = model->state.steps + 1;
    double decay = options_schedule(options->step, options->step_decay, number) *
                   options_schedule(options->penalty, options->penalty_decay, number);
    double size = options->scale ? 1 : 1 + fabs(label) + fabs(model->score.state.usual);
    return decay > 2 ||
           !scores_within(model, options->loss == LOSS_SQUARED ? 1e11 * size : DIVERGENCE, work);
}

/* Follows model_predict on the same sample. */
static bool teach(struct model *model, struct sample *sample, double label, struct workspace *work,
                  struct error *error)
{
    bool new_class = model->options.task == TASK_CLASSIFY && label == model->classes.count;
    bool changed = new_class || sample->row.strangers > 0;
    if (diverges(model, label, work))
        return FAIL_DIVERGED(error);
    if (changed && !admit(model, sample, new_class, work, error))
        return false;
    if (model->options.scale)
        changed |= observe_features(model, &sample->row, work);
    if (scales_label(model))
        changed |= observe_label(model, label, work->simd);
    if (changed)
        evaluate(model, &sample->row, work);

    struct lesson lesson = lesson_for(model, label, relative_weight(model, sample->weight));
    lesson.served = work->opinions;
    lesson.served_target = lesson.target;
    if (!model->learner->class->update(model->learner, &sample->row, &lesson, work, error))
        return false;
    if (memory_of(model) > 0)
        replay(model, &sample->row, label, lesson.weight, work);
    model->state.steps++;
    return true;
}

static void score(struct model *model, const struct prediction *prediction, double label,
                  uint32_t classes_then, const struct workspace *work)
{
    if (model->options.task == TASK_CLASSIFY) {
        uint32_t class = (uint32_t)label;
        score_classification(&model->score, prediction->class,
                             class < classes_then ? work->probabilities[class] : 0, class);
        return;
    }
    score_regression(&model->score, prediction->value, label);
    if (model->state.steps > 1) /* the first prediction knew nothing, not even the units */
        interval_learn(&model->state.interval, prediction->value - label);
}

bool model_learn(struct model *model, struct sample *sample, struct prediction *before,
                 struct workspace *work, struct error *error)
{
    double label;
    uint32_t classes_then = model->classes.count;
    if (!(sample->weight >= 0 && sample->weight <= LIMIT_LABEL_MAGNITUDE))
        return FAIL(error, ERROR_BAD_WEIGHT, "the weight is %g; it must be a number from 0 to %g",
                    sample->weight, LIMIT_LABEL_MAGNITUDE);
    if (!read_label(model, &sample->label, &label, error) ||
        !model_predict(model, sample, before, work, error))
        return false;
    if (sample->weight > 0) {
        if (!teach(model, sample, label, work, error))
            return false;
        score(model, before, label, classes_then, work);
    }
    model->state.seen++;
    return true;
}

uint64_t model_effort(const struct model *model, uint64_t row_length)
{
    uint64_t update = model->learner->class->effort(model->learner, row_length);
    return 20 + update * (1 + model->options.replay);
}

static double feature_inverse(const struct model *model, uint32_t slot)
{
    return model->options.scale ? model->features.scaling.inverse[slot] : 1;
}

double model_weight(const struct model *model, uint32_t output, uint32_t slot)
{
    return label_scale(model) * linear_weight(model->learner, output, slot) *
           feature_inverse(model, slot);
}

double model_bias(const struct model *model, uint32_t output)
{
    double bias = label_centre(model) + label_scale(model) * linear_bias(model->learner, output);
    for (uint32_t slot = 0; model->options.scale && slot < model->learner->features; slot++)
        bias -= model_weight(model, output, slot) * model->features.scaling.centre[slot];
    return bias;
}

void model_archive(struct model *model, struct archive *archive)
{
    encoder_archive(&model->encoder, archive);
    classes_archive(&model->classes, archive);
    uint32_t features = model->encoder.names.count, classes = model->classes.count;
    if (!archive_expect(archive, features <= LIMIT_WEIGHTS / outputs_for(classes)) ||
        !archive_allocated(archive, reserve(model, features, classes)))
        return;
    take_shape(model);
    ARCHIVE(archive, model->state);
    score_archive(&model->score, classes, archive);
    if (model->options.scale)
        scaler_archive(&model->features, features, archive);
    if (scales_label(model))
        scaler_archive(&model->label, 1, archive);
    if (memory_of(model) > 0)
        reservoir_archive(&model->reservoir, memory_of(model), features, archive);
    model->learner->class->archive(model->learner, archive);
}
