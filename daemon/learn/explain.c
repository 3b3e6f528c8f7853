#include "daemon/learn/explain.h"

enum {
    ROWS_SAMPLED = 256,
    /* A wider row is taken in this many runs of features, which share their effect equally. */
    MOST_RUNS = 1024,
};

/* A copy of a row whose features can be hidden and shown. */
struct trial {
    const struct row *whole;
    struct row row;
    uint32_t run; /* features that are hidden together */
};

static struct trial trial_of(const struct row *row, struct workspace *work)
{
    struct trial trial = {row, *row, (row->count + MOST_RUNS - 1) / MOST_RUNS};
    trial.row.values = work->trial_values;
    for (uint32_t i = 0; i < round_up(row->count, ROW_PADDING); i++)
        trial.row.values[i] = i < row->count ? row->values[i] : NAN;
    return trial;
}

static uint32_t run_end(const struct trial *trial, uint32_t first)
{
    return (uint32_t)lesser(first + trial->run, trial->row.count);
}

static void show(struct trial *trial, uint32_t first, bool visible)
{
    for (uint32_t i = first; i < run_end(trial, first); i++)
        trial->row.values[i] = visible ? trial->whole->values[i] : NAN;
}

static void credit(const struct model *model, const struct trial *trial, uint32_t first,
                   double amount, double *totals)
{
    uint32_t present = 0, end = run_end(trial, first);
    for (uint32_t i = first; i < end; i++)
        present += isnan(trial->whole->values[i]) == 0;
    for (uint32_t i = first; i < end; i++)
        if (!isnan(trial->whole->values[i]))
            totals[slots_feature_of(&model->encoder.names, row_slot(&trial->row, i))] +=
                amount / present;
}

/* The value, or the probability of `class`. */
static double outcome(const struct model *model, const struct row *row, uint32_t class,
                      struct workspace *work)
{
    struct prediction prediction;
    model_evaluate(model, row, work);
    model_interpret(model, row, &prediction, work);
    if (model->options.task == TASK_REGRESS)
        return model_untransform(model, prediction.value);
    return class < prediction.classes ? work->probabilities[class] : 0;
}

/* How much the prediction for a past row's own label moves without each feature. */
static void occlude(struct model *model, const struct memory *memory, double *squares,
                    struct workspace *work)
{
    struct trial trial = trial_of(&memory->row, work);
    uint32_t class = model->options.task == TASK_CLASSIFY ? (uint32_t)memory->label : 0;
    double whole = outcome(model, &trial.row, class, work);
    for (uint32_t first = 0; first < trial.row.count; first += trial.run) {
        show(&trial, first, false);
        credit(model, &trial, first, square(outcome(model, &trial.row, class, work) - whole),
               squares);
        show(&trial, first, true);
    }
}

/* A linear model needs no trials: a term's variance follows from its weight. */
static void add_variances(const struct model *model, double *squares, double *means)
{
    uint32_t features = model->learner->features;
    for (uint32_t output = 0; output < model->learner->outputs; output++) {
        memset(means, 0, features * sizeof *means);
        for (uint32_t slot = 0; slot < features; slot++) {
            uint32_t feature = slots_feature_of(&model->encoder.names, slot);
            double weight = linear_weight(model->learner, output, slot), presence = 1;
            if (model->options.scale)
                presence =
                    lesser(scaler_count(&model->features, slot) / (double)model->state.steps, 1);
            squares[feature] += presence * square(weight);
            if (model->options.scale && scaler_is_constant(&model->features, slot))
                means[feature] += presence * weight;
        }
        for (uint32_t slot = 0; slot < features; slot++)
            squares[slot] = greater(squares[slot] - square(means[slot]), 0);
    }
}

uint32_t explain_importance_steps(const struct model *model)
{
    if (model_is_linear(model))
        return model->state.steps > 0;
    return (uint32_t)lesser(model->reservoir->count, ROWS_SAMPLED);
}

void explain_importance_step(struct model *model, uint32_t step, double *squares,
                             struct workspace *work)
{
    if (model_is_linear(model)) {
        add_variances(model, squares, work->trial_values);
        return;
    }
    uint32_t index = model->reservoir->count > ROWS_SAMPLED
                         ? step * model->reservoir->count / ROWS_SAMPLED
                         : step;
    occlude(model, reservoir_get(model->reservoir, index, model->learner->features), squares, work);
}

/* Features are hidden one after another, and then shown in the same order. Each is credited with
 * the mean of the two changes that it made, so the shares add up exactly, and an interaction is
 * split evenly between its two features. */
double explain_shares(const struct model *model, const struct row *row,
                      const struct prediction *prediction, double *shares, struct workspace *work)
{
    struct trial trial = trial_of(row, work);
    double latest = outcome(model, &trial.row, prediction->class, work), base = latest;
    for (int visible = 0; visible < 2; visible++) {
        base = latest;
        for (uint32_t first = 0; first < row->count; first += trial.run) {
            double before = latest;
            show(&trial, first, visible);
            latest = outcome(model, &trial.row, prediction->class, work);
            credit(model, &trial, first, (visible ? latest - before : before - latest) / 2, shares);
        }
    }
    return base;
}

void explain_importance_finish(const struct model *model, double *squares)
{
    double total = 0;
    for (uint32_t slot = 0; slot < model->learner->features; slot++)
        total += squares[slot] = sqrt(squares[slot]);
    for (uint32_t slot = 0; slot < model->learner->features; slot++)
        squares[slot] = total > 0 && isfinite(total) ? squares[slot] / total : 0;
}
