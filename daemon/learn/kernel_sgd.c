/* Online kernel SGD under a budget: f <- (1 - step * penalty) f - step * slope * K(x, .).
 *
 * Each sample with a slope becomes a centre. At the budget, the lightest centre first passes its
 * weight to its nearest neighbour. Without a given step, several heads with different steps share
 * the centres and are blended. The learnt kernel adds a metric (metric.h) and a linear term. */
#include "daemon/learn/blend.h"
#include "daemon/learn/learner.h"
#include "daemon/learn/metric.h"
#include "daemon/learn/named_kernels.h"
#include "daemon/learn/tune.h"

struct bias {
    float value, energy;
};

/* A function is one head of one output, numbered output * heads + head. */
struct kernel_sgd {
    struct learner learner;
    uint32_t heads;
    bool learnt;
    struct dictionary dictionary;
    struct blend blend;
    struct grid biases; /* one row of struct bias, by function */
    struct metric metric;
    struct grid linear, linear_energy; /* a row for each function, by slot */
};

static uint32_t dimensions_of(const struct kernel_sgd *sgd)
{
    return sgd->learnt ? sgd->metric.dimensions : sgd->learner.features;
}

static uint32_t functions_of(const struct kernel_sgd *sgd)
{
    return sgd->heads * sgd->learner.outputs;
}

static struct panel centres_of(const struct kernel_sgd *sgd)
{
    return dictionary_panel(&sgd->dictionary, &sgd->dictionary.coordinates, dimensions_of(sgd));
}

static struct panel coefficients_of(const struct kernel_sgd *sgd)
{
    return dictionary_panel(&sgd->dictionary, &sgd->dictionary.coefficients, functions_of(sgd));
}

static struct bias *biases_of(const struct kernel_sgd *sgd)
{
    return grid_row(&sgd->biases, 0);
}

static void start(struct learner *learner)
{
    struct kernel_sgd *sgd = (struct kernel_sgd *)learner;
    sgd->heads = options_self_tuning(learner->options) ? MOST_HEADS : 1;
    sgd->learnt = options_kernel_is(learner->options, KERNEL_LEARNT);
    blend_start(&sgd->blend, sgd->heads);
}

static void release(struct learner *learner)
{
    struct kernel_sgd *sgd = (struct kernel_sgd *)learner;
    dictionary_free(&sgd->dictionary);
    grid_free(&sgd->biases);
    metric_free(&sgd->metric);
    grid_free(&sgd->linear);
    grid_free(&sgd->linear_energy);
}

static bool reserve(struct learner *learner, uint32_t features, uint32_t outputs)
{
    struct kernel_sgd *sgd = (struct kernel_sgd *)learner;
    uint32_t functions = sgd->heads * outputs;
    size_t row_bytes = (features + 1) * sizeof(float);
    if (!grid_reserve(&sgd->biases, 1, functions * sizeof(struct bias)) ||
        !dictionary_reserve(&sgd->dictionary, sgd->learnt ? sgd->metric.dimensions : features,
                            functions, sgd->dictionary.count))
        return false;
    return !sgd->learnt || (metric_reserve(&sgd->metric, features) &&
                            grid_reserve(&sgd->linear, functions, row_bytes) &&
                            grid_reserve(&sgd->linear_energy, functions, row_bytes));
}

/* From work->z to work->point and work->similarity. */
static void compare(const struct kernel_sgd *sgd, const struct row *row, struct workspace *work)
{
    struct panel centres = centres_of(sgd);
    if (sgd->learnt) {
        work->simd->squash(row->count, work->z, work->squashed);
        metric_locate(&sgd->metric, row, work);
        work->simd->distances(&centres, work->point, metric_roots(&sgd->metric), work->similarity);
        work->simd->learnt_kernel(centres.columns, work->similarity, work->kernel_slopes);
        return;
    }
    memset(work->point, 0, centres.rows * sizeof(float));
    for (uint32_t i = 0; i < row->count; i++)
        if (work->z[i] != 0)
            work->point[row_slot(row, i)] = (float)work->z[i];
    named_kernel_row(sgd->learner.options, &centres, work->point, work->similarity, work);
}

static void evaluate(const struct learner *learner, const struct row *row, struct workspace *work)
{
    const struct kernel_sgd *sgd = (const struct kernel_sgd *)learner;
    struct panel coefficients = coefficients_of(sgd);
    compare(sgd, row, work);
    work->simd->project(&coefficients, work->similarity, work->per_head);
    for (uint32_t output = 0, function = 0; output < learner->outputs; output++) {
        for (uint32_t head = 0; head < sgd->heads; head++, function++) {
            float score = work->per_head[function] + biases_of(sgd)[function].value;
            if (sgd->learnt)
                score +=
                    work->simd->dot_float(row, grid_floats(&sgd->linear, function), work->squashed);
            work->head_scores[head][output] = score;
        }
    }
    blend_mix(&sgd->blend, sgd->heads, learner->outputs, work);
}

/* Among the centres, the one with the least of `values`. */
static uint32_t least_of(const struct kernel_sgd *sgd, float *values, struct workspace *work)
{
    uint32_t columns = dictionary_columns(&sgd->dictionary);
    for (uint32_t j = sgd->dictionary.count; j < columns; j++)
        values[j] = INFINITY;
    uint32_t least = work->simd->smallest(columns, values);
    return least < sgd->dictionary.count ? least : 0;
}

/* A named kernel between a point and one centre. */
static float named_kernel_at(const struct kernel_sgd *sgd, const float *point, uint32_t centre,
                             struct workspace *work)
{
    struct panel block = centres_of(sgd);
    block.cells += centre - centre % CENTRE_BLOCK;
    block.columns = CENTRE_BLOCK;
    named_kernel_row(sgd->learner.options, &block, point, work->per_centre, work);
    return work->per_centre[centre % CENTRE_BLOCK];
}

static uint32_t lightest_centre(const struct kernel_sgd *sgd, struct workspace *work)
{
    struct panel coefficients = coefficients_of(sgd);
    const float *selves = grid_floats(&sgd->dictionary.traits, CENTRE_SELF);
    for (uint32_t function = 0; function < coefficients.rows; function++)
        work->per_head[function] = (float)sgd->blend.shares[function % sgd->heads] + 0.01f;
    work->simd->combine_squares(&coefficients, work->per_head, work->per_centre);
    for (uint32_t j = 0; !sgd->learnt && j < sgd->dictionary.count; j++)
        work->per_centre[j] *= selves[j];
    return least_of(sgd, work->per_centre, work);
}

/* Frees the lightest centre by projecting it onto its nearest neighbour. */
static uint32_t make_room(struct kernel_sgd *sgd, struct workspace *work)
{
    struct panel centres = centres_of(sgd), coefficients = coefficients_of(sgd);
    uint32_t victim = lightest_centre(sgd, work);
    for (uint32_t i = 0; i < centres.rows; i++)
        work->other_point[i] = *panel_cell(&centres, i, victim);
    work->simd->distances(&centres, work->other_point,
                          sgd->learnt ? metric_roots(&sgd->metric) : NULL, work->per_centre);
    work->per_centre[victim] = INFINITY;
    uint32_t heir = least_of(sgd, work->per_centre, work);

    float overlap = sgd->learnt ? expf(-sqrtf(work->per_centre[heir]))
                                : named_kernel_at(sgd, work->other_point, heir, work) /
                                      grid_floats(&sgd->dictionary.traits, CENTRE_SELF)[heir];
    for (uint32_t function = 0; function < coefficients.rows && isfinite(overlap); function++)
        *panel_cell(&coefficients, function, heir) +=
            overlap * *panel_cell(&coefficients, function, victim);
    return victim;
}

/* Adds -steps[head] * slope * K(x, .) to each function. */
static void add_centre(struct kernel_sgd *sgd, const double *steps, struct workspace *work)
{
    const struct options *options = sgd->learner.options;
    struct dictionary *dictionary = &sgd->dictionary;
    uint32_t centre =
        dictionary->count < options->budget ? dictionary->count++ : make_room(sgd, work);
    struct panel centres = centres_of(sgd), coefficients = coefficients_of(sgd);
    for (uint32_t i = 0; i < centres.rows; i++)
        *panel_cell(&centres, i, centre) = work->point[i];

    float self = sgd->learnt ? 1 : named_kernel_at(sgd, work->point, centre, work);
    grid_floats(&dictionary->traits, CENTRE_SELF)[centre] = self;
    grid_floats(&dictionary->traits, CENTRE_ENERGY)[centre] = 0;
    double unit = !options_self_tuning(options) ? 1 : self > 1e-20f ? 1 / self : 0;
    for (uint32_t output = 0, function = 0; output < sgd->learner.outputs; output++)
        for (uint32_t head = 0; head < sgd->heads; head++, function++)
            *panel_cell(&coefficients, function, centre) =
                (float)(-unit * steps[head] * work->head_slopes[head][output]);
}

/* Finds each head's slopes and step. Returns the steepest slope. */
static double plan_steps(const struct kernel_sgd *sgd, const struct lesson *lesson, double *steps,
                         struct workspace *work)
{
    const struct options *options = sgd->learner.options;
    double steepest = 0, pace = options->loss == LOSS_LOGISTIC ? 6 : 1;
    for (uint32_t head = 0; head < sgd->heads; head++) {
        double room = loss_slopes(options, lesson, work->head_scores[head], sgd->learner.outputs,
                                  work->head_slopes[head]);
        if (options_self_tuning(options))
            steps[head] = lesser(lesson->weight * pace,
                                 options->task == TASK_REGRESS ? greater(room, pace) : room);
        else
            steps[head] = lesson->weight *
                          options_schedule(options->step, options->step_decay, lesson->number);
        for (uint32_t output = 0; output < sgd->learner.outputs; output++)
            steepest = greater(steepest, fabs(work->head_slopes[head][output]));
        pace *= 0.4;
    }
    return steepest;
}

/* The bias and the linear term. */
static void learn_trend(struct kernel_sgd *sgd, const struct row *row, const struct lesson *lesson,
                        const double *steps, struct workspace *work)
{
    const struct options *options = sgd->learner.options;
    float step =
        (float)(lesser(lesson->weight, 2) * 0.1 * lesser(1, 4 / sqrt(sgd->metric.breadth + 1e-6)));
    for (uint32_t output = 0, function = 0; output < sgd->learner.outputs; output++) {
        for (uint32_t head = 0; head < sgd->heads; head++, function++) {
            float slope = (float)work->head_slopes[head][output];
            struct bias *bias = &biases_of(sgd)[function];
            if (options->bias && !options_self_tuning(options))
                bias->value -= (float)steps[head] * slope;
            if (fabsf(slope) < 1e-4f)
                continue;
            if (options->bias && options_self_tuning(options)) {
                bias->energy += slope * slope;
                bias->value -= step * slope / sqrtf(bias->energy + 1e-3f);
            }
            if (sgd->learnt)
                work->simd->adagrad(row, grid_floats(&sgd->linear, function),
                                    grid_floats(&sgd->linear_energy, function), work->squashed,
                                    slope, step);
        }
    }
}

static void learn_geometry(struct kernel_sgd *sgd, struct workspace *work)
{
    struct panel coefficients = coefficients_of(sgd);
    bool pulled = false;
    for (uint32_t output = 0, function = 0; output < sgd->learner.outputs; output++) {
        for (uint32_t head = 0; head < sgd->heads; head++, function++) {
            double factor = sgd->blend.shares[head] * work->head_slopes[head][output];
            work->per_head[function] = fabs(factor) > 1e-4 ? (float)factor : 0;
            pulled |= work->per_head[function] != 0;
        }
    }
    if (!pulled || sgd->dictionary.count <= 4 || sgd->metric.dimensions == 0)
        return;
    work->simd->combine(&coefficients, work->per_head, work->per_centre);
    metric_learn(&sgd->metric, &sgd->dictionary, work->per_centre, work);
}

static void scale_row(const struct grid *grid, uint32_t row, uint32_t count, double factor)
{
    float *cells = grid_floats(grid, row);
    for (uint32_t i = 0; i < count; i++)
        cells[i] = fabs(cells[i] * factor) > 1e-30 ? (float)(cells[i] * factor) : 0;
}

static void penalise(struct kernel_sgd *sgd, const double *decays)
{
    bool tuned = options_self_tuning(sgd->learner.options);
    for (uint32_t function = 0; function < functions_of(sgd); function++) {
        double decay = decays[function % sgd->heads];
        scale_row(&sgd->dictionary.coefficients, function, sgd->dictionary.count,
                  tuned ? 1 / (1 + decay) : 1 - decay);
    }
}

static bool update(struct learner *learner, const struct row *row, const struct lesson *lesson,
                   struct workspace *work, struct error *error)
{
    struct kernel_sgd *sgd = (struct kernel_sgd *)learner;
    const struct options *options = learner->options;
    bool tuned = options_self_tuning(options);
    double steps[MOST_HEADS] = {0}, decays[MOST_HEADS];
    double steepest = plan_steps(sgd, lesson, steps, work);
    double penalty = options_schedule(options->penalty, options->penalty_decay, lesson->number);
    for (uint32_t head = 0; head < MOST_HEADS; head++)
        decays[head] = penalty * steps[head] / lesson->weight;
    /* Squares of slopes and coefficients must fit a float too. */
    if (!(square(steepest * greater(steps[0], 1)) <= DIVERGENCE) || (!tuned && decays[0] > 2))
        return FAIL_DIVERGED(error);
    uint32_t dimensions = sgd->learnt ? metric_room(&sgd->metric, row) : learner->features;
    uint32_t centres = sgd->dictionary.count + (sgd->dictionary.count < options->budget);
    if (!dictionary_reserve(&sgd->dictionary, dimensions, functions_of(sgd), centres))
        return FAIL_MEMORY(error);

    if (tuned)
        blend_learn(&sgd->blend, sgd->heads, learner->outputs, options, lesson, work);
    learn_trend(sgd, row, lesson, steps, work);
    if (sgd->learnt) {
        learn_geometry(sgd, work);
        metric_seat(&sgd->metric, row, work);
    }
    if (penalty > 0)
        penalise(sgd, decays);
    /* A sample that is already classified with confidence is not worth a centre. */
    if (steepest > (tuned && options->task == TASK_CLASSIFY ? 0.03 : 0))
        add_centre(sgd, steps, work);
    return true;
}

static void rescale_feature(struct learner *learner, uint32_t slot, struct rescale change,
                            struct workspace *work)
{
    struct kernel_sgd *sgd = (struct kernel_sgd *)learner;
    if (sgd->learnt) {
        metric_rescale(&sgd->metric, &sgd->dictionary, slot, change, work);
        return;
    }
    if (change.narrowed)
        scale_row(&sgd->dictionary.coordinates, slot, sgd->dictionary.count, 0);
}

static void rescale_label(struct learner *learner, struct rescale change)
{
    struct kernel_sgd *sgd = (struct kernel_sgd *)learner;
    if (TUNE(lcomp, 1) == 0)
        return;
    for (uint32_t function = 0; function < functions_of(sgd); function++) {
        struct bias *bias = &biases_of(sgd)[function];
        bias->value = (float)(change.gain * bias->value + change.shift);
        scale_row(&sgd->dictionary.coefficients, function, sgd->dictionary.count, change.gain);
        if (sgd->learnt)
            scale_row(&sgd->linear, function, learner->features, change.gain);
    }
}

static void archive(struct learner *learner, struct archive *archive)
{
    struct kernel_sgd *sgd = (struct kernel_sgd *)learner;
    uint32_t functions = functions_of(sgd);
    if (sgd->learnt) {
        metric_archive(&sgd->metric, learner->features, archive);
        grid_archive(&sgd->linear, functions, learner->features * sizeof(float), archive);
        grid_archive(&sgd->linear_energy, functions, learner->features * sizeof(float), archive);
    }
    dictionary_archive(&sgd->dictionary, dimensions_of(sgd), functions, learner->options->budget,
                       archive);
    grid_archive(&sgd->biases, 1, functions * sizeof(struct bias), archive);
    ARCHIVE(archive, sgd->blend);
}

static uint64_t effort(const struct learner *learner, uint64_t row_length)
{
    const struct kernel_sgd *sgd = (const struct kernel_sgd *)learner;
    uint64_t dimensions = dimensions_of(sgd) ? dimensions_of(sgd) : row_length;
    return learner->options->budget * (8 + dimensions + functions_of(sgd)) / 12 +
           functions_of(sgd) * row_length / 2;
}

const struct learner_class kernel_class = {
    sizeof(struct kernel_sgd), start,         release, reserve, evaluate, update,
    rescale_feature,           rescale_label, archive, effort,
};
