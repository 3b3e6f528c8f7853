/* From a sample to what the model says of it. */
#include "daemon/learn/model.h"

void model_evaluate(const struct model *model, const struct row *row, struct workspace *work)
{
    if (model->options.scale)
        work->simd->standardise(row, &model->features.scaling, work->z);
    else
        work->simd->zero_missing(row, work->z);
    model->learner->class->evaluate(model->learner, row, work);
}

bool model_scores_within(const struct model *model, double bound, const struct workspace *work)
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
    calibration_apply(model->state.calibration.sharpness, work->scores, model->classes.count,
                      work->probabilities);
    uint32_t best = 0;
    for (uint32_t k = 1; k < model->classes.count; k++)
        best = work->probabilities[k] > work->probabilities[best] ? k : best;
    return best;
}

static void choose_class(const struct model *model, struct prediction *prediction,
                         struct workspace *work)
{
    prediction->value = prediction->class = likeliest_class(model, work);
    if (isnan(model->wiring->cutoff) || model->classes.count != 2)
        return;
    uint32_t positive = model_positive_class(model);
    prediction->class =
        work->probabilities[positive] >= model->wiring->cutoff ? positive : !positive;
}

/* Quantiles are learnt apart, and may cross. Sorting them can only bring them nearer the truth. */
static double sort_quantiles(const struct model *model, struct workspace *work)
{
    const struct quantiles *quantiles = &model->options.quantiles;
    uint32_t middle = 0;
    for (uint32_t i = 0, place; i < quantiles->count; i++) {
        double estimate = model_label_centre(model) + model_label_scale(model) * work->scores[i];
        for (place = i; place > 0 && work->estimates[place - 1] > estimate; place--)
            work->estimates[place] = work->estimates[place - 1];
        work->estimates[place] = estimate;
        if (fabs(quantile_level(quantiles, i) - 0.5) <
            fabs(quantile_level(quantiles, middle) - 0.5) - 1e-12)
            middle = i;
    }
    return work->estimates[middle];
}

/* The previous label, if the model's forecasts may lean on it; otherwise NaN. */
static double anchor_of(const struct model *model, const struct row *row)
{
    const struct options *options = &model->options;
    if (row->history == 0 || !options_scale_label(options) || options->loss == LOSS_QUANTILE ||
        model_is_linear(model) || !options_self_tuning(options))
        return NAN;
    double previous = row->values[row->count - row->history];
    return gauge_distance(&model->label, previous) < SCALER_BOUND ? previous : NAN;
}

void model_interpret(const struct model *model, const struct row *row,
                     struct prediction *prediction, struct workspace *work)
{
    prediction->value = prediction->class = 0;
    prediction->classes = model->classes.count;
    prediction->steps = model->state.steps;
    prediction->centre = model_label_centre(model);
    prediction->inverse = model_label_inverse(model);
    prediction->sharpness = model->state.calibration.sharpness;
    if (model->options.task == TASK_CLASSIFY)
        choose_class(model, prediction, work);
    else if (model->options.loss == LOSS_QUANTILE)
        prediction->value = sort_quantiles(model, work);
    else
        prediction->value = prediction->centre + model_label_scale(model) * work->scores[0];
    anchor_apply(&model->state.anchor, anchor_of(model, row), prediction);
    prediction->value = model_nearest_possible(model, prediction->value);
}

/* Learning the row overwrites the originals. */
static void keep_answer(const struct model *model, struct workspace *work)
{
    if (model->options.task == TASK_CLASSIFY)
        memcpy(work->answer, work->probabilities, model->classes.count * sizeof(double));
    else if (model->options.loss == LOSS_QUANTILE)
        for (uint32_t i = 0; i < model->options.quantiles.count; i++)
            work->answer[i] = model_untransform(model, work->estimates[i]);
}

static void express(const struct model *model, unsigned details, struct prediction *prediction)
{
    prediction->value = model_untransform(model, prediction->value);
    if (!(details & DETAIL_INTERVAL))
        return;
    prediction->low = model_untransform(model, prediction->low);
    prediction->high = model_untransform(model, prediction->high);
}

bool model_predict(struct model *model, struct sample *sample, struct prediction *prediction,
                   struct workspace *work, struct error *error)
{
    if (!sample->history)
        sample->history = (const double *)model->history.cells;
    if (!encoder_read(&model->encoder, sample, work, error))
        return false;
    model_evaluate(model, &sample->row, work);
    if (!model_scores_within(model, square(LIMIT_FEATURE_MAGNITUDE), work))
        return FAIL_DIVERGED(error);
    model_interpret(model, &sample->row, prediction, work);
    if (sample->details == DETAIL_ALL)
        keep_answer(model, work);
    if (sample->details & DETAIL_NOVELTY)
        novelty_predict(&model->novelty, model->learner->features, &sample->row, prediction, work);
    if (sample->details & DETAIL_INTERVAL && model->options.task == TASK_REGRESS)
        interval_predict(&model->interval, model->options.coverage, &sample->row, prediction, work);
    else if (sample->details)
        prediction->low = prediction->high = prediction->spread = prediction->shape = 0;
    if (model->options.task == TASK_REGRESS &&
        (sample->details || model->options.transform != TRANSFORM_NONE))
        express(model, sample->details, prediction);
    return true;
}
