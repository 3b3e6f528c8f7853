/* Online kernel SGD under a budget: f <- (1 - step * penalty) f - step * slope * K(x, .).
 *
 * Each sample with a slope becomes a centre (expansion.h). Without a given step, several heads
 * learn at different paces on the same centres, and are blended (blend.h). The learnt kernel also
 * learns its space (embedding.h) and a trend (trend.h). */
#include "daemon/learn/blend.h"
#include "daemon/learn/expansion.h"
#include "daemon/learn/learner.h"
#include "daemon/learn/trend.h"
#include "daemon/learn/tuner.h"
#include "daemon/learn/tune.h"

enum head {
    HEAD_FLEETING, /* long steps, soon forgotten: it follows a stream that changes by the row */
    HEAD_BRISK,
    HEAD_STEADY,
    HEAD_AVERAGE, /* of the steady head over time: the best where nothing changes */
};

/* Work on all coefficients is done once in this many samples. */
enum { UPKEEP_EVERY = 8 };

struct bias {
    float value, energy;
};

struct kernel_sgd {
    struct learner learner;
    bool learnt, tuned;
    struct dictionary dictionary;
    struct blend blend;
    struct grid biases; /* one row of struct bias, by output */
    struct intercept wander; /* so that the centres need not chase a level that does */
    struct embedding embedding;
    struct trend trend;

    /* The mean squared slope that the steps' energies stand for, and its recent value. */
    struct {
        double count, remembered, recent;
        double alert_until; /* a count */
    } power;
};

static struct expansion expansion_of(const struct kernel_sgd *sgd)
{
    return (struct expansion){
        .options = sgd->learner.options,
        .dictionary = (struct dictionary *)&sgd->dictionary,
        .dimensions = sgd->learnt ? sgd->embedding.dimensions : sgd->learner.features,
        .heads = sgd->blend.heads,
        .outputs = sgd->learner.outputs,
        .shares = sgd->blend.state.shares,
    };
}

static struct trend_shape shape_of(const struct kernel_sgd *sgd)
{
    return (struct trend_shape){sgd->learner.features, sgd->embedding.dimensions,
                                sgd->learner.outputs};
}

static struct bias *biases_of(const struct kernel_sgd *sgd)
{
    return grid_row(&sgd->biases, 0);
}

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
}

static bool reserve_for(struct kernel_sgd *sgd, struct trend_shape shape, uint32_t centres)
{
    return dictionary_reserve(&sgd->dictionary, sgd->learnt ? shape.dimensions : shape.features,
                              sgd->blend.heads * shape.outputs, centres) &&
           (!sgd->learnt || (embedding_reserve(&sgd->embedding, shape.features, shape.dimensions) &&
                             trend_reserve(&sgd->trend, shape)));
}

static bool reserve(struct learner *learner, uint32_t features, uint32_t outputs)
{
    struct kernel_sgd *sgd = (struct kernel_sgd *)learner;
    struct trend_shape shape = {features, sgd->embedding.dimensions, outputs};
    return grid_reserve(&sgd->biases, 1, outputs * sizeof(struct bias)) &&
           blend_reserve(&sgd->blend, outputs) && reserve_for(sgd, shape, sgd->dictionary.count);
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
    double bound = sgd->tuned && learner->options->scale && learner->options->task == TASK_REGRESS ? SCALER_BOUND : INFINITY;
    locate(sgd, row, work);
    expansion_evaluate(&expansion, work);
    for (uint32_t output = 0; output < learner->outputs; output++) {
        float common = biases_of(sgd)[output].value + (float)sgd->wander.value;
        if (sgd->learnt)
            common += trend_score(&sgd->trend, output, expansion.dimensions, row, work);
        work->opinions[output] = (struct opinions){0};
        for (uint32_t head = 0; head < expansion.heads; head++)
            work->opinions[output].heads[head] = (float)clamp(common + work->per_head[output * expansion.heads + head], -bound, bound);
    }
    work->wander = sgd->wander.value;
    blend_score(&sgd->blend, learner->outputs, work);
    work->steady_score = work->opinions[learner->options->quantiles.count / 2].heads[expansion.heads - 1];
}

static double step_of(const struct kernel_sgd *sgd, enum head head, const struct lesson *lesson,
                      double room)
{
    const struct options *options = sgd->learner.options;
    if (!sgd->tuned)
        return lesson->weight *
               options_schedule(options->step, options->step_decay, lesson->number);
    const double paces[MOST_HEADS] = {TUNE(p0, 0.7), TUNE(p1, 0.5), TUNE(p2, 0.33), 0};
    const double class_paces[MOST_HEADS] = {TUNE(c0, 7), TUNE(c1, 5.2), TUNE(c2, 1.7), 0};
    double pace = options->loss == LOSS_LOGISTIC ? class_paces[head] : paces[head];
    if (lesson->replayed)
        pace *= head == HEAD_FLEETING ? 0 : TUNE(rp, 0.45);
    /* A weight takes no step past the label, allowing for the trend's part. An ordinary step may
     * pass it, or a quantile would be pulled towards the mean. */
    return lesser(lesson->weight * pace,
                  options->task == TASK_REGRESS ? greater(0.6 * room, pace) : room);
}

/* Finds each head's slopes and step. Returns the steepest slope. */
static double plan_steps(const struct kernel_sgd *sgd, const struct lesson *lesson, double *steps,
                         struct workspace *work)
{
    uint32_t outputs = sgd->learner.outputs;
    double steepest = 0;
    for (uint32_t head = 0; head < sgd->blend.heads; head++) {
        for (uint32_t output = 0; output < outputs; output++)
            work->trial_scores[output] = work->opinions[output].heads[head];
        double room = loss_slopes(sgd->learner.options, lesson, work->trial_scores, outputs,
                                  work->head_slopes[head]);
        steps[head] = step_of(sgd, head, lesson, room);
        for (uint32_t output = 0; output < outputs && steps[head] > 0; output++)
            steepest = greater(steepest, fabs(work->head_slopes[head][output]));
    }
    return steepest;
}

/* The bias and the trend, from work->slopes. */
static void learn_common(struct kernel_sgd *sgd, const struct row *row, const struct lesson *lesson,
                         double given_step, struct workspace *work)
{
    const struct options *options = sgd->learner.options;
    double step = lesser(lesson->weight, 2);
    if (lesson->replayed)
        step *= TUNE(rtrend, 0.45);
    for (uint32_t output = 0; output < sgd->learner.outputs && options->bias; output++) {
        struct bias *bias = &biases_of(sgd)[output];
        double slope = work->slopes[output];
        bias->energy += sgd->tuned ? (float)square(slope) : 0;
        bias->value -=
            (float)(slope * (sgd->tuned ? TUNE(bias, 0.1) * step / sqrt(bias->energy + 0.002)
                                        : given_step));
    }
    if (sgd->learnt)
        trend_learn(&sgd->trend, shape_of(sgd), row, (float)step, options->task == TASK_CLASSIFY,
                    lesson, work);
}

static void learn_space(struct kernel_sgd *sgd, const struct lesson *lesson, struct workspace *work)
{
    struct expansion expansion = expansion_of(sgd);
    struct panel coefficients = expansion_coefficients(&expansion);
    double least = sgd->learner.options->task == TASK_CLASSIFY ? TUNE(ggate, 0.005) : 1e-6;
    bool pulled = false;
    for (uint32_t output = 0, function = 0; output < expansion.outputs; output++) {
        for (uint32_t head = 0; head < expansion.heads; head++, function++) {
            double factor = expansion.shares[head] * work->head_slopes[head][output];
            if (sgd->tuned && sgd->learner.options->task == TASK_REGRESS && lesson->typical_error > 0) factor = expansion.shares[head] * clamp(work->head_slopes[head][output], -TUNE(ghub, 1e9) * lesson->typical_error, TUNE(ghub, 1e9) * lesson->typical_error);
            /* The quick heads are meant to be wrong about the past. */
            if (lesson->replayed)
                factor *= head < HEAD_STEADY ? 0 : TUNE(rgeo, 1);
            work->per_head[function] = fabs(factor) > least ? (float)factor : 0;
            pulled |= work->per_head[function] != 0;
        }
    }
    if (!pulled || sgd->dictionary.count <= 4 || expansion.dimensions == 0)
        return;
    work->simd->combine(&coefficients, work->per_head, work->per_centre);
    embedding_learn(&sgd->embedding, &sgd->dictionary, work->per_centre, work);
}

static void add_centre(struct kernel_sgd *sgd, const double *steps, bool grow, struct workspace *work)
{
    struct expansion expansion = expansion_of(sgd);
    for (uint32_t output = 0, function = 0; output < expansion.outputs; output++)
        for (uint32_t head = 0; head < expansion.heads; head++)
            work->per_head[function++] = (float)(-steps[head] * work->head_slopes[head][output]);
    expansion_add(&expansion, grow, sgd->tuned, work);
}

static void penalise(struct kernel_sgd *sgd, const double *steps, const struct lesson *lesson,
                     const struct simd *simd)
{
    struct expansion expansion = expansion_of(sgd);
    double penalty = lesson_penalty(sgd->learner.options, lesson);
    for (uint32_t head = 0; head < expansion.heads; head++) {
        double decay = penalty * steps[head] / lesson->weight;
        expansion_mix(&expansion, head, sgd->tuned ? 1 / (1 + decay) : 1 - decay, head, 0, simd);
    }
}

static void refresh(struct learner *learner, double keep)
{
    struct kernel_sgd *sgd = (struct kernel_sgd *)learner;
    for (uint32_t output = 0; output < learner->outputs; output++)
        biases_of(sgd)[output].energy *= (float)keep;
    if (!sgd->learnt)
        return;
    trend_refresh(&sgd->trend, shape_of(sgd), (float)keep);
    embedding_refresh(&sgd->embedding, (float)keep);
}

static void scale_heads(struct kernel_sgd *sgd, double factor, const struct simd *simd)
{
    struct expansion expansion = expansion_of(sgd);
    for (uint32_t head = 0; head < expansion.heads; head++)
        expansion_mix(&expansion, head, factor, head, 0, simd);
}

/* If errors become far smaller soon after a feature has come to life, much of what the centres
 * hold is old noise, and steps that were set by the old errors are too short to undo it. */
static void outgrow_errors(struct kernel_sgd *sgd, double slope, const struct simd *simd)
{
    double rate = 1 / ++sgd->power.count;
    sgd->power.remembered += (square(slope) - sgd->power.remembered) * rate;
    sgd->power.recent += (square(slope) + 1e-8 - sgd->power.recent) * greater(rate, TUNE(prate, 0.02));
    if (sgd->power.count > sgd->power.alert_until || sgd->power.remembered <= TUNE(pfall, 2.5) * sgd->power.recent)
        return;
    sgd->power.remembered /= 2;
    refresh(&sgd->learner, TUNE(pkeep, 0.2));
    scale_heads(sgd, TUNE(pshrink, 0.6), simd);
}

static void expect_improvement(struct kernel_sgd *sgd)
{
    sgd->power.alert_until = sgd->power.count + lesser(TUNE(alert, 2) * sgd->power.count, 2000);
}

static void follow_wander(struct intercept *wander, double slope, uint64_t number)
{
    wander->tuner.slope += slope * wander->trace;
    intercept_move(wander, wander->tuner.step, slope, slope, 1);
    if (number % TUNER_PERIOD == 0)
        tuner_adjust(&wander->tuner, 1e-5, 0.5);
}

static void keep_up(struct kernel_sgd *sgd, uint64_t age, struct workspace *work)
{
    struct expansion expansion = expansion_of(sgd);
    if (sgd->tuned) {
        double rate =
            UPKEEP_EVERY * greater(TUNE(avg, 0.0008),
                                   TUNE(avgc, 5) / ((double)age + UPKEEP_EVERY * TUNE(avgc, 5)));
        expansion_mix(&expansion, HEAD_FLEETING, exp(-UPKEEP_EVERY * TUNE(decay, 0.012)), HEAD_FLEETING, 0, work->simd);
        expansion_mix(&expansion, HEAD_AVERAGE, 1 - rate, HEAD_STEADY, rate, work->simd);
    }
    expansion_weigh(&expansion, work);
}

/* A young model has little to store, so it takes up its budget as samples come: the sooner, the
 * more dimensions and outputs it has. */
static uint32_t centres_allowed(const struct kernel_sgd *sgd, uint64_t samples)
{
    uint32_t budget = sgd->learner.options->budget;
    if (!sgd->learnt || !sgd->tuned)
        return budget;
    double wanted = TUNE(grow0, 128) + (double)samples * sgd->learner.outputs * sgd->embedding.dimensions / TUNE(grow, 200);
    return (uint32_t)lesser(budget, CENTRE_BLOCK * (double)(uint64_t)(wanted / CENTRE_BLOCK));
}

/* A small slope teaches little. Skipping the dearest steps for it makes learning twice as fast. */
struct gates {
    double space, centre;
};

static struct gates gates_for(const struct kernel_sgd *sgd, const struct lesson *lesson)
{
    const struct options *options = sgd->learner.options;
    if (sgd->tuned && options->task == TASK_CLASSIFY)
        return (struct gates){.centre = TUNE(gate, 0.04)};
    if (!sgd->tuned || options->loss != LOSS_SQUARED)
        return (struct gates){0};
    double maturity = lesser(1, (double)lesson->age / 1000);
    return (struct gates){TUNE(sgate, 1.3) * maturity * lesson->typical_error, TUNE(rgate, 0.6) * lesson->typical_error};
}

/* Everything but the expansion. Follows plan_steps. */
static void learn_around(struct kernel_sgd *sgd, const struct row *row, const struct lesson *lesson,
                         double given_step, double steepest, struct workspace *work)
{
    const struct options *options = sgd->learner.options;
    bool prompt = lesson->served == work->opinions, classify = options->task == TASK_CLASSIFY;
    bool unanimous = classify && prompt && steepest < TUNE(unan, 0.005);
    blend_learn(&sgd->blend, sgd->learner.outputs, lesson, !unanimous, work);
    if (sgd->tuned && !classify && options->loss == LOSS_SQUARED && !lesson->replayed) {
        outgrow_errors(sgd, work->slopes[0], work->simd);
        /* A rare large error is its own centre's business, and must not shake the whole function. */
        double most = lesson->typical_error > 0 ? TUNE(hub, 6) * lesson->typical_error : INFINITY;
        work->slopes[0] = clamp(work->slopes[0], -most, most);
        if (prompt && options->bias)
            follow_wander(&sgd->wander, work->slopes[0], lesson->number);
    }
    learn_common(sgd, row, lesson, given_step, work);
    if (sgd->learnt && steepest > gates_for(sgd, lesson).space)
        learn_space(sgd, lesson, work);
    if (sgd->learnt && !lesson->replayed && embedding_seat(&sgd->embedding, &sgd->dictionary, row, work))
        expect_improvement(sgd);
}

static bool update(struct learner *learner, const struct row *row, const struct lesson *lesson,
                   struct workspace *work, struct error *error)
{
    struct kernel_sgd *sgd = (struct kernel_sgd *)learner;
    const struct options *options = learner->options;
    double steps[MOST_HEADS] = {0}, steepest = plan_steps(sgd, lesson, steps, work);
    /* Squares of slopes and coefficients must fit a float too. */
    if (!(square(steepest * greater(steps[0], 1)) <= DIVERGENCE))
        return FAIL_DIVERGED(error);
    struct trend_shape shape = shape_of(sgd);
    bool growing = sgd->dictionary.count < centres_allowed(sgd, lesson->number);
    shape.dimensions = sgd->learnt ? embedding_room(&sgd->embedding, row) : 0;
    if ((growing || shape.dimensions > sgd->embedding.dimensions) &&
        !reserve_for(sgd, shape, sgd->dictionary.count + growing))
        return FAIL_MEMORY(error);

    learn_around(sgd, row, lesson, steps[0], steepest, work);
    if (options->penalty > 0)
        penalise(sgd, steps, lesson, work->simd);
    if (steepest > gates_for(sgd, lesson).centre)
        add_centre(sgd, steps, growing, work);
    if (lesson->number % UPKEEP_EVERY == 0 && !lesson->replayed)
        keep_up(sgd, lesson->age, work);
    return true;
}

/* Centres stay where they are, since new ones soon replace them. But a feature that has come to
 * life may explain what was taken for noise. */
static void rescale_feature(struct learner *learner, uint32_t slot, struct rescale change)
{
    struct kernel_sgd *sgd = (struct kernel_sgd *)learner;
    if (change.restarted && sgd->learnt && embedding_has(&sgd->embedding, slot))
        expect_improvement(sgd);
}

static void rescale_label(struct learner *learner, struct rescale change, const struct simd *simd)
{
    struct kernel_sgd *sgd = (struct kernel_sgd *)learner;
    /* A scale shrinks when an early outlier fades, and what was learnt from that is best not kept. */
    if (sgd->power.count < TUNE(gyoung, 256))
        change.gain = lesser(change.gain, 1);
    for (uint32_t output = 0; output < learner->outputs; output++)
        biases_of(sgd)[output].value =
            (float)(change.gain * biases_of(sgd)[output].value + change.shift);
    sgd->wander.value *= change.gain;
    scale_heads(sgd, change.gain, simd);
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
    .evaluate = evaluate,
    .update = update,
    .refresh = refresh,
    .rescale_feature = rescale_feature,
    .rescale_label = rescale_label,
    .archive = archive,
    .effort = effort,
};
