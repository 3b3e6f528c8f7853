/* One step of kernel SGD. The constants were found by search over many streams. */
#include "daemon/learn/rules/kernel_sgd.h"

enum {
    UPKEEP_EVERY = 8, /* samples between passes over all the coefficients */
    FIRST_CENTRES = 128,
};

#define FLEETING_DECAY 0.012 /* for each sample */
#define REHEARSAL_PACE 0.45  /* a past sample has had one step already */
#define CONFIDENT 0.005      /* a slope of the logistic loss that has nothing left to teach */

/* What each head will do about one sample. Their slopes are in work->head_slopes. */
struct plan {
    double steps[MOST_HEADS];
    double steepest;
};

static bool is_classifier(const struct kernel_sgd *sgd)
{
    return sgd->learner.options->task == TASK_CLASSIFY;
}

static bool is_least_squares(const struct kernel_sgd *sgd)
{
    return sgd->tuned && !is_classifier(sgd) && sgd->learner.options->loss == LOSS_SQUARED;
}

static double step_of(const struct kernel_sgd *sgd, enum head head, const struct lesson *lesson,
                      double room)
{
    static const double paces[MOST_HEADS] = {0.7, 0.5, 0.33, 0};
    static const double logistic_paces[MOST_HEADS] = {7, 5.2, 1.7, 0};
    const struct options *options = sgd->learner.options;
    if (!sgd->tuned)
        return lesson->weight *
               options_schedule(options->step, options->step_decay, lesson->number);
    double pace = options->loss == LOSS_LOGISTIC ? logistic_paces[head] : paces[head];
    if (lesson->replayed)
        pace *= head == HEAD_FLEETING ? 0 : REHEARSAL_PACE;
    /* A weight takes no step past the label, allowing for the trend's part. */
    return lesser(lesson->weight * pace, is_classifier(sgd) ? room : greater(0.6 * room, pace));
}

static struct plan plan_steps(const struct kernel_sgd *sgd, const struct lesson *lesson,
                              struct workspace *work)
{
    uint32_t outputs = sgd->learner.outputs;
    struct plan plan = {0};
    for (uint32_t head = 0; head < sgd->blend.heads; head++) {
        for (uint32_t output = 0; output < outputs; output++)
            work->trial_scores[output] = work->opinions[output].heads[head];
        double room = loss_slopes(sgd->learner.options, lesson, work->trial_scores, outputs,
                                  work->head_slopes[head]);
        plan.steps[head] = step_of(sgd, head, lesson, room);
        for (uint32_t output = 0; output < outputs && plan.steps[head] > 0; output++)
            plan.steepest = greater(plan.steepest, fabs(work->head_slopes[head][output]));
    }
    return plan;
}

/* A rare large error is for its own centre to mend, and must not shake the whole function. */
static double calmed(const struct kernel_sgd *sgd, double slope, const struct lesson *lesson)
{
    double most = 10 * lesson->typical_error;
    return sgd->tuned && most > 0 ? clamp(slope, -most, most) : slope;
}

/* If errors become far smaller soon after a feature has come to life, much of what the centres
 * hold is old noise, and steps that were set by the old errors are too short to undo it. */
static void outgrow_errors(struct kernel_sgd *sgd, double slope, const struct simd *simd)
{
    double rate = 1 / ++sgd->power.count;
    sgd->power.remembered += (square(slope) - sgd->power.remembered) * rate;
    sgd->power.recent += (square(slope) + 1e-8 - sgd->power.recent) * greater(rate, 0.02);
    if (sgd->power.count > sgd->power.alert_until ||
        sgd->power.remembered <= 2.5 * sgd->power.recent)
        return;
    sgd->power.remembered /= 2;
    kernel_refresh(&sgd->learner, 0.2);
    kernel_scale_heads(sgd, 0.6, simd);
}

static void follow_wander(struct intercept *wander, double slope, uint64_t number)
{
    wander->tuner.slope += slope * wander->trace;
    intercept_move(wander, wander->tuner.step, slope, slope, 1);
    if (number % TUNER_PERIOD == 0)
        tuner_adjust(&wander->tuner, 1e-5, 0.5);
}

/* The blend, and what the heads have in common. */
static void learn_common(struct kernel_sgd *sgd, const struct row *row, const struct lesson *lesson,
                         const struct plan *plan, struct workspace *work)
{
    const struct options *options = sgd->learner.options;
    bool prompt = lesson->served == work->opinions;
    bool unanimous = is_classifier(sgd) && prompt && plan->steepest < CONFIDENT;
    blend_learn(&sgd->blend, sgd->learner.outputs, lesson, !unanimous, work);
    if (is_least_squares(sgd) && !lesson->replayed) {
        outgrow_errors(sgd, work->slopes[0], work->simd);
        work->slopes[0] = calmed(sgd, work->slopes[0], lesson);
        if (prompt && options->bias)
            follow_wander(&sgd->wander, work->slopes[0], lesson->number);
    }
    double pace = lesser(lesson->weight, 2) * (lesson->replayed ? REHEARSAL_PACE : 1);
    for (uint32_t output = 0; output < sgd->learner.outputs && options->bias; output++) {
        struct bias *bias = &biases_of(sgd)[output];
        bias->energy += sgd->tuned ? (float)square(work->slopes[output]) : 0;
        double step = sgd->tuned ? 0.1 * pace / sqrt(bias->energy + 0.002) : plan->steps[0];
        bias->value -= (float)(step * work->slopes[output]);
    }
    if (sgd->learnt)
        trend_learn(&sgd->trend, shape_of(sgd), row, (float)pace, is_classifier(sgd), lesson, work);
}

static void learn_space(struct kernel_sgd *sgd, const struct lesson *lesson, struct workspace *work)
{
    struct expansion expansion = expansion_of(sgd);
    struct panel coefficients = expansion_coefficients(&expansion);
    double least = is_classifier(sgd) ? CONFIDENT : 1e-6;
    bool pulled = false;
    for (uint32_t output = 0, function = 0; output < expansion.outputs; output++) {
        for (uint32_t head = 0; head < expansion.heads; head++, function++) {
            double factor =
                expansion.shares[head] * calmed(sgd, work->head_slopes[head][output], lesson);
            /* The quick heads are meant to be wrong about the past. */
            bool counts = fabs(factor) > least && !(lesson->replayed && head < HEAD_STEADY);
            work->per_head[function] = counts ? (float)factor : 0;
            pulled |= counts;
        }
    }
    if (!pulled || sgd->dictionary.count <= 4 || expansion.dimensions == 0)
        return;
    work->simd->combine(&coefficients, work->per_head, work->per_centre);
    embedding_learn(&sgd->embedding, &sgd->dictionary, work->per_centre, work);
}

static void penalise(struct kernel_sgd *sgd, const struct plan *plan, const struct lesson *lesson,
                     const struct simd *simd)
{
    struct expansion expansion = expansion_of(sgd);
    double penalty = lesson_penalty(sgd->learner.options, lesson);
    for (uint32_t head = 0; head < expansion.heads; head++) {
        double decay = penalty * plan->steps[head] / lesson->weight;
        expansion_mix(&expansion, head, sgd->tuned ? 1 / (1 + decay) : 1 - decay, head, 0, simd);
    }
}

static void add_centre(struct kernel_sgd *sgd, const struct plan *plan, bool grow,
                       struct workspace *work)
{
    struct expansion expansion = expansion_of(sgd);
    for (uint32_t output = 0, function = 0; output < expansion.outputs; output++)
        for (uint32_t head = 0; head < expansion.heads; head++)
            work->per_head[function++] =
                (float)(-plan->steps[head] * work->head_slopes[head][output]);
    expansion_add(&expansion, grow, sgd->tuned, work);
}

static void keep_up(struct kernel_sgd *sgd, uint64_t age, struct workspace *work)
{
    struct expansion expansion = expansion_of(sgd);
    if (sgd->tuned) {
        /* The average covers the latest fifth of the past, up to a thousand samples or so. */
        double rate = UPKEEP_EVERY / lesser(UPKEEP_EVERY + (double)age / 5, 1250);
        expansion_mix(&expansion, HEAD_AVERAGE, 1 - rate, HEAD_STEADY, rate, work->simd);
        expansion_mix(&expansion, HEAD_FLEETING, exp(-UPKEEP_EVERY * FLEETING_DECAY), HEAD_FLEETING,
                      0, work->simd);
    }
    expansion_weigh(&expansion, work);
}

/* A young model has little to store, so it takes up its budget as samples come: the sooner, the
 * more dimensions and outputs it has. */
static uint32_t centres_allowed(const struct kernel_sgd *sgd, struct trend_shape shape,
                                uint64_t samples)
{
    uint32_t budget = sgd->learner.options->budget;
    if (!sgd->learnt || !sgd->tuned)
        return budget;
    double earned = (double)samples * shape.outputs * shape.dimensions / 200;
    uint32_t wanted = FIRST_CENTRES + (uint32_t)lesser(earned, budget);
    return wanted < budget ? wanted - wanted % CENTRE_BLOCK : budget;
}

bool kernel_prepare(struct learner *learner, const struct row *row, uint32_t outputs,
                    uint64_t number, uint32_t updates)
{
    struct kernel_sgd *sgd = (struct kernel_sgd *)learner;
    struct trend_shape shape = {learner->features,
                                sgd->learnt ? embedding_room(&sgd->embedding, row) : 0, outputs};
    uint32_t count = sgd->dictionary.count, allowed = centres_allowed(sgd, shape, number);
    if (count >= allowed && shape.dimensions == sgd->embedding.dimensions)
        return true;
    return kernel_reserve(sgd, shape, (uint32_t)greater(lesser(count + updates, allowed), count));
}

/* Slopes up to these teach too little to be worth the dearest steps. */
struct gates {
    double space, centre;
};

static struct gates gates_for(const struct kernel_sgd *sgd, const struct lesson *lesson)
{
    double maturity = lesser(1, (double)lesson->age / 1000);
    if (sgd->tuned && is_classifier(sgd))
        return (struct gates){0.02 * maturity, 0.04};
    if (!is_least_squares(sgd))
        return (struct gates){0};
    return (struct gates){1.3 * maturity * lesson->typical_error, 0.6 * lesson->typical_error};
}

bool kernel_update(struct learner *learner, const struct row *row, const struct lesson *lesson,
                   struct workspace *work, struct error *error)
{
    struct kernel_sgd *sgd = (struct kernel_sgd *)learner;
    struct plan plan = plan_steps(sgd, lesson, work);
    /* Squares of slopes and coefficients must fit a float too. */
    if (!(square(plan.steepest * greater(plan.steps[0], 1)) <= DIVERGENCE))
        return FAIL_DIVERGED(error);
    bool growing = sgd->dictionary.count < centres_allowed(sgd, shape_of(sgd), lesson->number);
    struct gates gates = gates_for(sgd, lesson);
    if (has_backbone(sgd, learner->outputs) && !lesson->replayed)
        backbone_learn(&sgd->backbone, learner->options, sgd->embedding.dimensions, lesson, work);
    learn_common(sgd, row, lesson, &plan, work);
    if (sgd->learnt && plan.steepest > gates.space)
        learn_space(sgd, lesson, work);
    if (sgd->learnt && !lesson->replayed &&
        embedding_seat(&sgd->embedding, &sgd->dictionary, row, work))
        kernel_expect_improvement(sgd);
    if (learner->options->penalty > 0)
        penalise(sgd, &plan, lesson, work->simd);
    if (plan.steepest > gates.centre)
        add_centre(sgd, &plan, growing, work);
    if (lesson->number % UPKEEP_EVERY == 0 && !lesson->replayed)
        keep_up(sgd, lesson->age, work);
    return true;
}
