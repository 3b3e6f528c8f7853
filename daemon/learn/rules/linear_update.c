/* One step of a linear rule, as the textbook has it or self-tuned. */
#include "daemon/learn/rules/linear.h"

/* What all outputs share in learning one row. */
struct stride {
    const double *direction;
    double relaxation;
    double reach;           /* how far a unit step along `direction` moves the score */
    double room, tightness; /* one over it */
};

static void shrink_by(struct linear *linear, double factor)
{
    linear->state.shrink *= factor;
    if (fabs(linear->state.shrink) > 1e-30)
        return;
    linear_scale_plane(linear, PLANE_WEIGHTS, linear->state.shrink);
    linear->state.shrink = 1;
}

/* The threshold that no feature without effect is likely ever to pass. */
static double significance(const struct linear *linear)
{
    uint32_t bits = 32 - (uint32_t)__builtin_clz(linear->learner.features | 1);
    return sqrt(2 * M_LN2 * bits) + 0.7;
}

static inline void move_weights(struct linear *linear, uint32_t output, const struct row *row,
                                const double *direction, struct dual_step step,
                                struct workspace *work)
{
    const struct options *options = linear->learner.options;
    struct dual dual = {
        .weights = plane_at(linear, PLANE_WEIGHTS, output),
        .traces = plane_at(linear, PLANE_TRACES, output),
    };
    if (options->rule == RULE_BREGMAN) {
        dual.slack = plane_at(linear, PLANE_SLACK, output);
        dual.noise = plane_at(linear, PLANE_NOISE, output);
        step.threshold = dual.noise ? significance(linear) : options->threshold;
        work->simd->step_dual(row, &dual, work->z, direction, &step);
        return;
    }
    double factor = -step.step * step.slope;
    if (options->penalty > 0)
        factor /= linear->state.shrink;
    work->simd->descend(row, direction, dual.weights, factor, dual.traces, step.trace_factor);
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

/* What Kaczmarz multiplies its step by. One over each row's own norm would favour short rows when
 * there is noise, so the mean norm takes its place. A replayed row was drawn in proportion to its
 * norm, which cancels that. */
static double relaxation(struct linear *linear, double norm, const struct lesson *lesson)
{
    const struct options *options = linear->learner.options;
    double *mean = &linear->state.mean_norm, age = (double)lesson->age;
    if (options->replay > 0)
        norm += options->bias;
    if (lesson->replayed)
        return norm > 0 ? 1 / norm : 0;
    *mean += (lesser(norm, *mean > 0 ? 64 * *mean : INFINITY) - *mean) * (1 / lesser(age, 1024));
    if (lesson->age < 64 || lesson->age % TUNER_PERIOD == 0 || linear->state.relaxation == 0) {
        /* Without replay, steps shorten with age, so that the tuner has less to do. */
        double width = lesser(*mean, linear->learner.features) + 1;
        double maturity = options->replay > 0 ? 1 : sqrt(1 + lesser(age, 4096) / (4 * width));
        linear->state.relaxation = *mean > 0 ? 1 / (*mean * maturity) : 0;
    }
    return linear->state.relaxation;
}

static struct stride stride_for(struct linear *linear, const struct row *row,
                                const struct lesson *lesson, struct workspace *work)
{
    if (linear->has[PLANE_SLOWED])
        return (struct stride){
            .direction = work->direction,
            .reach = work->simd->precondition(row, plane_at(linear, PLANE_SLOWED, 0), work->z,
                                              work->direction),
        };
    double norm = work->simd->norm(row->count, work->z);
    return (struct stride){
        .direction = work->z, .relaxation = relaxation(linear, norm, lesson), .reach = norm};
}

/* One output's steps for one row. */
struct steps {
    double weights, bias;
    double overreach; /* how many times the room the tuners' steps would have taken */
};

/* They never go past the label. `reach` is that of the weights that will move. */
static struct steps steps_for(const struct options *options, const struct output *output,
                              double weight, const struct stride *stride, double reach)
{
    struct steps steps = {weight * output->weights_tuner.step,
                          weight * output->bias.tuner.step * options->bias, 0};
    if (options->rule == RULE_KACZMARZ)
        steps.weights *= stride->relaxation;
    if (options->replay > 0) /* projections in two different metrics could diverge */
        steps.bias = steps.weights * options->bias;
    steps.overreach = (steps.weights * reach + steps.bias) * stride->tightness;
    if (steps.overreach > 1) {
        steps.weights /= steps.overreach;
        steps.bias /= steps.overreach;
    }
    return steps;
}

/* No one slope may count as more than about eight usual ones, or it would drown all later evidence.
 */
static void gauge_slope(struct output *output, const struct lesson *lesson, struct dual_step *move)
{
    double squared = square(move->slope), rate = lesson->number < 64 ? 1.0 / 8 : 1.0 / 64;
    rate *= lesser(1, lesson->rarity * (1 / RARE));
    if (__builtin_expect(squared > 16 * output->slope_power, 0))
        output->slope_power += (squared - output->slope_power) * rate;
    double power = greater(output->slope_power, 1e-8);
    move->usual_slope = sqrt(power);
    move->surprise = squared * (1 / power);
    output->slope_power += (squared - output->slope_power) * rate;
}

static void update_output(struct linear *linear, uint32_t index, const struct row *row,
                          const struct lesson *lesson, const struct stride *stride,
                          struct workspace *work)
{
    const struct options *options = linear->learner.options;
    struct output *output = output_at(linear, index);
    double slope = work->slopes[index];
    struct steps steps = steps_for(options, output, lesson->weight, stride, stride->reach);
    double entry = 1;
    if (options->rule == RULE_BREGMAN && steps.overreach > 1) {
        /* Most weights will stay at zero. Those that leave it get the room that is left. */
        double reach = work->simd->active_reach(row, plane_at(linear, PLANE_WEIGHTS, index),
                                                work->z, stride->direction);
        steps = steps_for(options, output, lesson->weight, stride, reach);
        entry = lesser(1, stride->room * greater(1 - steps.overreach, 0.01) /
                              (steps.weights * stride->reach));
    }
    /* In raw units the first step can be so far off that it starves the bias. */
    if (!options->scale && steps.overreach > 16 * greater(lesson->weight, 1))
        output->weights_tuner.step /= 2;

    double trace = work->simd->dot(row, plane_at(linear, PLANE_TRACES, index), work->z);
    if (!lesson->replayed) {
        output->weights_tuner.slope += slope * trace;
        output->bias.tuner.slope += slope * output->bias.trace;
    }
    double push = steps.overreach > 1 ? 0 : slope, curvature = lesser(stride->tightness, 1);
    struct dual_step move = {.step = steps.weights,
                             .entry = entry,
                             .slope = slope,
                             .trace_factor = -steps.weights * (push + curvature * trace)};
    if (options->rule == RULE_BREGMAN)
        gauge_slope(output, lesson, &move);
    move_weights(linear, index, row, stride->direction, move, work);
    intercept_move(&output->bias, steps.bias, slope, push, curvature);
}

/* Where a class is rare it is its rows that tell, so the tuners wait for them. */
static bool tuning_is_due(const struct lesson *lesson)
{
    if (lesson->number % TUNER_PERIOD != 0 || lesson->replayed)
        return false;
    if (lesson->rarity >= RARE)
        return true;
    int doublings = (int)lesser(greater(logb(3 * RARE / lesson->rarity), 0), 16);
    return lesson->number % ((uint64_t)TUNER_PERIOD << doublings) == 0;
}

/* It must not leap at each row of a rare class. Bregman's has to stay quick, though, or whatever it
 * left over would make every feature seem significant. */
static double longest_bias_step(const struct options *options, const struct lesson *lesson)
{
    if (lesson->rarity >= RARE || options->rule == RULE_BREGMAN)
        return 4;
    return clamp(2 / (lesson->rarity * (double)lesson->age), 0.01, 4);
}

static void adjust_steps(struct linear *linear, const struct lesson *lesson)
{
    const struct options *options = linear->learner.options;
    for (uint32_t output = 0; output < linear->learner.outputs; output++) {
        tuner_adjust(&output_at(linear, output)->weights_tuner, options->scale ? 1e-4 : 1e-30,
                     options->replay > 0 ? 1.5 : 100);
        tuner_adjust(&output_at(linear, output)->bias.tuner, 1e-3,
                     longest_bias_step(options, lesson));
    }
}

static void update_tuned(struct linear *linear, const struct row *row, const struct lesson *lesson,
                         double room, struct workspace *work)
{
    const struct options *options = linear->learner.options;
    struct stride stride = stride_for(linear, row, lesson, work);
    /* The threshold moves Bregman's weights a little too. */
    stride.room = greater(room, 1e-100) * (options->rule == RULE_BREGMAN ? 0.9 : 1);
    stride.tightness = 1 / stride.room;
    if (options->penalty > 0) {
        double norm = work->simd->norm(row->count, work->z);
        double step = norm > 0 ? output_at(linear, 0)->weights_tuner.step * stride.reach / norm : 0;
        shrink_by(linear, 1 / (1 + step * lesson_penalty(options, lesson)));
    }
    for (uint32_t output = 0; output < linear->learner.outputs; output++)
        if (options->task == TASK_REGRESS || fabs(work->slopes[output]) > 1e-6)
            update_output(linear, output, row, lesson, &stride, work);
    if (tuning_is_due(lesson))
        adjust_steps(linear, lesson);
}

bool linear_update(struct learner *learner, const struct row *row, const struct lesson *lesson,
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
