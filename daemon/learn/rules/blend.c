#include "daemon/learn/rules/blend.h"

#include "daemon/learn/numeric.h"

enum { TERMS = CORRECTION_TERMS, SOLVE_EVERY = 16 };

void blend_start(struct blend *blend, const struct options *options, uint32_t heads)
{
    blend->options = options;
    blend->heads = heads;
    for (uint32_t head = 0; head < heads; head++)
        blend->state.shares[head] = 1.0 / heads;
}

bool blend_reserve(struct blend *blend, uint32_t outputs)
{
    return grid_reserve_list(&blend->levels, (size_t)outputs * LEVELS * sizeof(float));
}

static float *levels_of(const struct blend *blend, uint32_t output)
{
    return grid_floats(&blend->levels, 0) + (size_t)output * LEVELS;
}

/* Newton's method needs a loss with a known curvature. */
static bool is_corrected(const struct blend *blend)
{
    enum loss smooth = blend->options->task == TASK_CLASSIFY ? LOSS_LOGISTIC : LOSS_SQUARED;
    return blend->heads > 1 && blend->options->loss == smooth;
}

static double mixed(const struct blend *blend, const struct opinions *opinions)
{
    double sum = 0;
    for (int head = 0; head < MOST_HEADS; head++)
        sum += blend->state.shares[head] * opinions->heads[head];
    return sum;
}

static void find_terms(const struct blend *blend, const struct opinions *opinions,
                       double terms[TERMS])
{
    double score = terms[MOST_HEADS] = mixed(blend, opinions);
    for (int head = 0; head < MOST_HEADS; head++)
        terms[head] = opinions->heads[head] - score;
    for (int level = 0; level < LEVELS; level++)
        terms[MOST_HEADS + 1 + level] = opinions->levels[level];
}

/* The blend plus each term times its weight, multiplied out. */
static void correct(const struct blend *blend, const struct opinions *opinions, uint32_t outputs,
                    double *scores)
{
    const double *weights = blend->state.weights, *by_level = weights + MOST_HEADS + 1;
    double of_blend = 1 + weights[MOST_HEADS], by_head[MOST_HEADS];
    for (int head = 0; head < MOST_HEADS; head++)
        of_blend -= weights[head];
    for (int head = 0; head < MOST_HEADS; head++)
        by_head[head] = weights[head] + of_blend * blend->state.shares[head];
    for (uint32_t output = 0; output < outputs; output++) {
        double heads = 0, levels = 0;
        for (int head = 0; head < MOST_HEADS; head++)
            heads += by_head[head] * opinions[output].heads[head];
        for (int level = 0; level < LEVELS; level++)
            levels += by_level[level] * opinions[output].levels[level];
        scores[output] = heads + levels;
    }
    /* The weights are fitted to ordinary rows, and could do anything to a rare large score. */
    if (blend->options->task == TASK_REGRESS && is_corrected(blend)) {
        double plain = mixed(blend, opinions), most = 4 * blend->state.plain_error;
        scores[0] = clamp(scores[0], plain - most, plain + most);
    }
}

void blend_score(const struct blend *blend, uint32_t outputs, struct workspace *work)
{
    for (uint32_t output = 0; output < outputs; output++)
        for (int level = 0; level < LEVELS; level++)
            work->opinions[output].levels[level] = levels_of(blend, output)[level];
    correct(blend, work->opinions, outputs, work->scores);
}

static void add_curvature(struct blend *blend, const double terms[TERMS], double amount)
{
    for (int i = 0; i < TERMS; i++)
        for (int j = 0; j < TERMS; j++)
            blend->state.curvature[i][j] += amount * terms[i] * terms[j];
}

/* One over the recent squared error, and less for an outlier. */
static double precision_of(struct blend *blend, double error)
{
    double *power = &blend->state.error_power;
    double counted = *power > 0 ? lesser(square(error), 100 * *power) : 1;
    *power += (counted - *power) * (*power > 0 ? 0.01 : 1);
    *power = greater(*power, 1e-12);
    return lesser(1, counted / (square(error) + 1e-30)) / *power;
}

static void gather_correction(struct blend *blend, uint32_t outputs, const struct lesson *lesson,
                              struct workspace *work)
{
    bool classify = blend->options->task == TASK_CLASSIFY;
    if (options_scale_label(blend->options) && fabs(lesson->target) > 4)
        return; /* a few such rows would decide the fit */
    double terms[TERMS], expected[TERMS] = {0};
    correct(blend, lesson->served, outputs, work->trial_scores);
    loss_slopes(blend->options, lesson, work->trial_scores, outputs, work->slopes);
    double precision = classify ? 1 : precision_of(blend, work->slopes[0]);

    for (uint32_t output = 0; output < outputs; output++) {
        double slope = work->slopes[output], curvature = precision;
        double probability = slope + (output == lesson->class);
        if (outputs > 1 && probability < 0.01 && output != lesson->class)
            continue;
        find_terms(blend, &lesson->served[output], terms);
        if (classify) /* the slope's square keeps a confident mistake from causing a leap */
            curvature = probability * (outputs > 1 ? 1 : 1 - probability) + 0.15 * square(slope);
        add_curvature(blend, terms, curvature);
        for (int i = 0; i < TERMS; i++) {
            blend->state.gradient[i] += precision * slope * terms[i];
            expected[i] += probability * terms[i];
        }
    }
    if (outputs > 1)
        add_curvature(blend, expected, -1);
}

/* A Newton step on the loss of the last few thousand samples, held towards no correction. */
static void solve_correction(struct blend *blend)
{
    double prior = blend->options->task == TASK_CLASSIFY ? 7 : 15;
    double forget = SOLVE_EVERY / 7000.0, system[TERMS][TERMS + 1];
    for (int i = 0; i < TERMS; i++) {
        for (int j = 0; j < TERMS; j++) {
            system[i][j] = blend->state.curvature[i][j];
            blend->state.curvature[i][j] *= fabs(system[i][j]) > 1e-100 ? 1 - forget : 0;
        }
        system[i][i] += prior + 1e-9 * system[i][i];
        system[i][TERMS] = blend->state.gradient[i] + forget * prior * blend->state.weights[i];
        blend->state.gradient[i] = 0;
    }
    for (int pivot = 0; pivot < TERMS; pivot++) {
        double inverse = 1 / system[pivot][pivot];
        for (int i = 0; i < TERMS; i++) {
            double factor = i == pivot ? 0 : system[i][pivot] * inverse;
            for (int j = pivot + 1; j <= TERMS; j++)
                system[i][j] -= factor * system[pivot][j];
        }
    }
    for (int i = 0; i < TERMS; i++)
        blend->state.weights[i] =
            clamp(blend->state.weights[i] - system[i][TERMS] / system[i][i], -8, 8);
}

/* Leaves the blended scores in work->trial_scores, and their slopes in work->slopes. */
static void find_slopes(const struct blend *blend, const struct opinions *opinions,
                        uint32_t outputs, const struct lesson *lesson, struct workspace *work)
{
    for (uint32_t output = 0; output < outputs; output++)
        work->trial_scores[output] = mixed(blend, &opinions[output]);
    loss_slopes(blend->options, lesson, work->trial_scores, outputs, work->slopes);
}

static void learn_shares(struct blend *blend, uint32_t outputs, const struct opinions *served,
                         const struct workspace *work)
{
    double *shares = blend->state.shares, *energies = blend->state.share_energies, total = 0;
    double slopes[MOST_HEADS] = {0};
    for (uint32_t output = 0; output < outputs; output++)
        for (int head = 0; head < MOST_HEADS; head++)
            slopes[head] +=
                work->slopes[output] * (served[output].heads[head] - work->trial_scores[output]);
    for (int head = 0; head < MOST_HEADS; head++) {
        energies[head] = 0.9995 * energies[head] + square(slopes[head]) + 1e-100;
        double move = 0.05 * slopes[head] / sqrt(energies[head] + 0.0017);
        total += shares[head] = greater(0, shares[head] - move);
    }
    for (int head = 0; head < MOST_HEADS; head++)
        shares[head] *= 1 / total;
}

static void learn_levels(struct blend *blend, uint32_t outputs, const struct workspace *work)
{
    const double rates[LEVELS] = {1, 0.3, 0.02};
    double unit = blend->options->task == TASK_CLASSIFY ? 6 : 1;
    for (uint32_t output = 0; output < outputs; output++) {
        float *levels = levels_of(blend, output);
        for (int level = 0; level < LEVELS; level++) {
            double moved =
                levels[level] + rates[level] * (-unit * work->slopes[output] - levels[level]);
            levels[level] = fabs(moved) > 1e-18 ? (float)moved : 0;
        }
    }
}

void blend_learn(struct blend *blend, uint32_t outputs, const struct lesson *lesson, bool telling,
                 struct workspace *work)
{
    bool judged = telling && blend->heads > 1 && lesson->served;
    if (judged) {
        struct lesson then = *lesson;
        then.target = lesson->served_target;
        if (is_corrected(blend) && lesson->number > 4) {
            gather_correction(blend, outputs, &then, work);
            if ((uint64_t)++blend->state.count % SOLVE_EVERY == 0)
                solve_correction(blend);
        }
        find_slopes(blend, lesson->served, outputs, &then, work);
        blend->state.plain_error += (fabs(work->slopes[0]) - blend->state.plain_error) * 0.05;
        learn_shares(blend, outputs, lesson->served, work);
    }
    if (!judged || lesson->served != work->opinions)
        find_slopes(blend, work->opinions, outputs, lesson, work);
    if (is_corrected(blend) && blend->options->bias && !lesson->replayed)
        learn_levels(blend, outputs, work);
}

void blend_archive(struct blend *blend, uint32_t outputs, struct archive *archive)
{
    grid_archive(&blend->levels, 1, (size_t)outputs * LEVELS * sizeof(float), archive);
    ARCHIVE(archive, blend->state);
    archive_below(archive, blend->state.count, 0x1p63); /* adding one has no effect past 2^53 */
}

void blend_free(struct blend *blend)
{
    grid_free(&blend->levels);
}
