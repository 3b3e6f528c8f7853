/* The linear rules: SGD, Kaczmarz and linearized Bregman.
 *
 * All three move the weights against the loss's slope along some direction. They differ in how a
 * step is normalised, and Bregman in passing it through a threshold.
 *
 * To tune a step, each weight carries a trace: its derivative with respect to the step's logarithm.
 * That gives the loss's own derivative, which a tuner descends. The bias has a step of its own, so
 * it can follow a wandering level while the weights stay calm. */
#include "daemon/learn/learner.h"
#include "daemon/learn/tuner.h"

/* A young feature's weight is mostly noise, so it is not magnified to follow a widening scale. */
#define MOST_MAGNIFIED TUNE(mag, 1.1)

struct output {
    struct intercept bias;
    double slope_power; /* the recent mean of its square */
    struct tuner weights_tuner;
};

struct linear {
    struct learner learner;
    struct grid weights, traces, slack, noise; /* a row for each output; see struct dual */
    struct grid energy;                        /* one row: how much was seen of each feature */
    struct grid outputs;                       /* one row of struct output */
    struct {
        double shrink; /* true weights are stored ones times this, so a penalty costs O(1) */
        double mean_norm;
    } state;
};

/* What all outputs share in learning one row. */
struct stride {
    const double *direction;
    double norm;  /* |z|^2 */
    double reach; /* how far a unit step along `direction` moves the score */
    double room;
};

static struct output *output_at(const struct linear *linear, uint32_t output)
{
    return (struct output *)grid_row(&linear->outputs, 0) + output;
}

static bool is_preconditioned(const struct options *options)
{
    return options_self_tuning(options) && options->rule != RULE_KACZMARZ;
}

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
    grid_free(&linear->energy);
    grid_free(&linear->outputs);
}

static struct output first_steps(const struct options *options)
{
    bool logistic = options->loss == LOSS_LOGISTIC;
    double step = logistic ? TUNE(l0, 1.5) : TUNE(s0, 0.15);
    return (struct output){
        .weights_tuner.step = options->rule == RULE_KACZMARZ ? TUNE(k0, 0.3) : step,
        .bias.tuner.step = logistic ? TUNE(lb0, 0.5) : TUNE(b0, 0.2),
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
    if ((is_preconditioned(learner->options) && !grid_reserve(&linear->energy, 1, row_bytes)) ||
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

static void scale_plane(struct linear *linear, struct grid *plane, double factor)
{
    for (uint32_t output = 0; output < linear->learner.outputs; output++)
        for (uint32_t slot = 0; slot < linear->learner.features; slot++)
            grid_doubles(plane, output)[slot] *= factor;
}

static void shrink_by(struct linear *linear, double factor)
{
    linear->state.shrink *= factor;
    if (fabs(linear->state.shrink) > 1e-30)
        return;
    scale_plane(linear, &linear->weights, linear->state.shrink);
    linear->state.shrink = 1;
}

/* The threshold that no feature without effect is likely ever to pass. */
static double significance(const struct linear *linear)
{
    uint32_t bits = 32 - (uint32_t)__builtin_clz(linear->learner.features | 1);
    return sqrt(2 * M_LN2 * bits) + TUNE(sig, 0.7);
}

static void move_weights(struct linear *linear, uint32_t output, const struct row *row,
                         const double *direction, struct dual_step step, struct workspace *work)
{
    const struct options *options = linear->learner.options;
    struct dual dual = {
        .weights = grid_doubles(&linear->weights, output),
        .traces = options_self_tuning(options) ? grid_doubles(&linear->traces, output) : NULL,
    };
    if (options->rule == RULE_BREGMAN) {
        bool given = !isnan(options->threshold);
        dual.slack = grid_doubles(&linear->slack, output);
        dual.noise = given ? NULL : grid_doubles(&linear->noise, output);
        step.threshold = given ? options->threshold : significance(linear);
        work->simd->step_dual(row, &dual, work->z, direction, &step);
        return;
    }
    double factor = -step.step * step.slope / linear->state.shrink;
    work->simd->add_scaled(row, dual.weights, direction, factor);
    if (dual.traces)
        work->simd->add_scaled(row, dual.traces, direction, step.trace_factor);
}

static bool update_textbook(struct linear *linear, const struct row *row,
                            const struct lesson *lesson, struct workspace *work,
                            struct error *error)
{
    const struct options *options = linear->learner.options;
    double norm = work->simd->norm(row->count, work->z) + options->bias;
    double step = options_schedule(options->step, options->step_decay, lesson->number);
    double decay = step * lesson_penalty(options, lesson);
    if (options->rule == RULE_KACZMARZ)
        step = norm > 0 ? step * lesser(lesson->weight, greater(1, 1 / step)) / norm : 0;
    else
        step *= lesson->weight;

    for (uint32_t output = 0; output < linear->learner.outputs; output++)
        if (!(fabs(step * work->slopes[output]) * sqrt(norm) <= DIVERGENCE))
            return FAIL_DIVERGED(error);
    shrink_by(linear, 1 - decay);
    for (uint32_t output = 0; output < linear->learner.outputs; output++) {
        struct dual_step move = {.step = step, .slope = work->slopes[output], .entry = 1};
        move_weights(linear, output, row, work->z, move, work);
        output_at(linear, output)->bias.value -= options->bias * step * move.slope;
    }
    return true;
}

static struct stride stride_for(struct linear *linear, const struct row *row,
                                const struct lesson *lesson, struct workspace *work)
{
    struct stride stride = {.direction = work->z};
    if (is_preconditioned(linear->learner.options)) {
        stride.direction = work->direction;
        stride.reach = work->simd->precondition(row, grid_doubles(&linear->energy, 0), work->z,
                                                work->direction);
        return stride;
    }
    stride.reach = stride.norm = work->simd->norm(row->count, work->z);
    if (linear->learner.options->replay > 0)
        stride.norm += linear->learner.options->bias;
    if (lesson->replayed)
        return stride;
    /* Dividing by each row's own norm would favour short rows when there is noise. A replayed row
     * was drawn in proportion to its norm, which cancels that. */
    double rate = greater(1 / (double)lesson->age, 1.0 / 1024);
    double *mean = &linear->state.mean_norm;
    *mean += rate * (lesser(stride.norm, *mean > 0 ? 64 * *mean : INFINITY) - *mean);
    stride.norm = *mean;
    if (linear->learner.options->replay == 0) /* relax with age, so that the tuner has less to do */
        stride.norm *= sqrt(1 + lesser((double)lesson->age, 4096) / (TUNE(kage, 4) * (lesser(*mean, linear->learner.features) + 1)));
    return stride;
}

static void update_output(struct linear *linear, uint32_t index, const struct row *row,
                          const struct lesson *lesson, struct stride stride, struct workspace *work)
{
    const struct options *options = linear->learner.options;
    struct output *output = output_at(linear, index);
    double slope = work->slopes[index];
    double whole_reach = stride.reach;
    if (options->rule == RULE_BREGMAN)
        stride.reach = work->simd->active_reach(row, grid_doubles(&linear->weights, index), work->z,
                                                stride.direction);
    double step = lesson->weight * output->weights_tuner.step;
    double bias_step = lesson->weight * output->bias.tuner.step * options->bias;
    if (options->rule == RULE_KACZMARZ)
        step /= stride.norm + (stride.norm == 0);
    if (options->replay > 0) /* projections in two different metrics could diverge */
        bias_step = step * options->bias;

    /* Never past the label. When that binds, a longer step would make no difference. */
    double move = step * stride.reach + bias_step;
    bool capped = move > stride.room;
    if (!options->scale && move > 16 * stride.room * greater(lesson->weight, 1)) /* so far off that it starves the bias */
        output->weights_tuner.step /= 2;
    if (capped) {
        step *= stride.room / move;
        bias_step *= stride.room / move;
    }
    double trace = work->simd->dot(row, grid_doubles(&linear->traces, index), work->z);
    if (!lesson->replayed) {
        output->weights_tuner.slope += slope * trace;
        output->bias.tuner.slope += slope * output->bias.trace;
    }
    double push = capped ? 0 : slope, curvature = 1 / greater(stride.room, 1);
    struct dual_step weights_move = {
        .step = step, .slope = slope, .trace_factor = -step * (push + curvature * trace)};
    if (options->rule == RULE_BREGMAN) {
        output->slope_power += (square(slope) - output->slope_power) * (lesson->number < 64 ? 0.125 : 1.0 / TUNE(pmem, 64));
        weights_move.usual_slope = sqrt(greater(output->slope_power, TUNE(pfloor, 1e-8)));
        weights_move.entry = lesser(1, greater(stride.room - move, 0.01 * stride.room) / (step * whole_reach + 1e-300));
    }
    move_weights(linear, index, row, stride.direction, weights_move, work);
    intercept_move(&output->bias, bias_step, slope, push, curvature);
}

static void adjust_steps(struct linear *linear)
{
    for (uint32_t output = 0; output < linear->learner.outputs; output++) {
        tuner_adjust(&output_at(linear, output)->weights_tuner, linear->learner.options->scale ? 1e-4 : 1e-30,
                     linear->learner.options->replay > 0 ? 1.5 : TUNE(wmax, 100));
        tuner_adjust(&output_at(linear, output)->bias.tuner, TUNE(bmin, 1e-3), TUNE(bmax, 4));
    }
}

static void update_tuned(struct linear *linear, const struct row *row, const struct lesson *lesson,
                         double room, struct workspace *work)
{
    const struct options *options = linear->learner.options;
    struct stride stride = stride_for(linear, row, lesson, work);
    /* The threshold moves Bregman's weights a little too. */
    stride.room = options->rule == RULE_BREGMAN ? 0.9 * room : room;
    if (options->penalty > 0) {
        double norm = work->simd->norm(row->count, work->z);
        double step = norm > 0 ? output_at(linear, 0)->weights_tuner.step * stride.reach / norm : 0;
        shrink_by(linear, 1 / (1 + step * lesson_penalty(options, lesson)));
    }
    for (uint32_t output = 0; output < linear->learner.outputs; output++)
        if (options->task == TASK_REGRESS || fabs(work->slopes[output]) > TUNE(cgate, 1e-6))
            update_output(linear, output, row, lesson, stride, work);
    if (lesson->number % TUNER_PERIOD == 0 && !lesson->replayed)
        adjust_steps(linear);
}

static bool update(struct learner *learner, const struct row *row, const struct lesson *lesson,
                   struct workspace *work, struct error *error)
{
    const struct options *options = learner->options;
    double room = loss_slopes(options, lesson, work->scores, learner->outputs, work->slopes);
    if (options->rule == RULE_KACZMARZ && options->task == TASK_CLASSIFY) {
        /* The whole way to the margin is one projection. */
        for (uint32_t output = 0; output < learner->outputs; output++)
            work->slopes[output] *= room;
        room = 1;
    }
    if (!options_self_tuning(options))
        return update_textbook((struct linear *)learner, row, lesson, work, error);
    update_tuned((struct linear *)learner, row, lesson, room, work);
    return true;
}

/* Lets a feature's weight move as freely as if only `keep` of its past had been seen. */
static void forget(struct linear *linear, uint32_t slot, double keep)
{
    if (is_preconditioned(linear->learner.options))
        grid_doubles(&linear->energy, 0)[slot] *= keep;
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
    /* After a restart, a weight is more likely to hold in standard units than in the old raw ones. */
    for (uint32_t output = 0; output < learner->outputs && !change.restarted && change.gain > 0; output++) {
        double *weight = &grid_doubles(&linear->weights, output)[slot];
        *weight *= lesser(1 / change.gain, MOST_MAGNIFIED);
        output_at(linear, output)->bias.value -= linear->state.shrink * *weight * change.shift;
    }
    if (!change.restarted)
        return;
    forget(linear, slot, 0);
    if (options_self_tuning(learner->options) && !is_preconditioned(learner->options)) /* one step serves all features */
        embolden(linear, 1e6);
}

static void rescale_label(struct learner *learner, struct rescale change, const struct simd *simd)
{
    (void)simd;
    struct linear *linear = (struct linear *)learner;
    scale_plane(linear, &linear->weights, change.gain);
    if (linear->traces.cells)
        scale_plane(linear, &linear->traces, change.gain);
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
    grid_archive(&linear->energy, is_preconditioned(learner->options), row_bytes, archive);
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
    .update = update,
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
