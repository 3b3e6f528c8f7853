#include "daemon/learn/rules/loss.h"

#include "daemon/learn/numeric.h"

/* The logistic loss never reaches its label; a step of this many slopes is the boldest useful. */
#define LOGISTIC_ROOM 6.0

/* A parameter that is given is in the caller's units; the default is in the learner's. */
static double parameter(double given, double otherwise, const struct lesson *lesson)
{
    return isnan(given) ? otherwise : given * lesson->label_unit;
}

/* A slope that ignores the errors' size would never let self-tuned steps settle. */
static double unit_slope(const struct options *options, const struct lesson *lesson)
{
    return options_self_tuning(options) ? 2 * lesson->typical_error : 1;
}

/* Stopping at the label would pull a quantile towards the mean, so the room takes no note of it. */
static double quantile_slopes(const struct options *options, const struct lesson *lesson,
                              const double *scores, double *slopes)
{
    for (uint32_t i = 0; i < options->quantiles.count; i++)
        slopes[i] = unit_slope(options, lesson) *
                    ((scores[i] > lesson->target) - quantile_level(&options->quantiles, i));
    return 1;
}

static double regression_slope(const struct options *options, const struct lesson *lesson,
                               double score, double *slope)
{
    double residual = score - lesson->target, distance = fabs(residual);
    switch (options->loss) {
    case LOSS_HUBER:
        *slope = copysign(lesser(distance, parameter(options->delta, 1, lesson)), residual);
        break;
    case LOSS_EPSILON:
        distance -= parameter(options->epsilon, 0.1, lesson);
        *slope = distance > 0 ? copysign(unit_slope(options, lesson), residual) : 0;
        break;
    default:
        *slope = residual;
        return 1;
    }
    return *slope == 0 ? 1 : distance / fabs(*slope);
}

/* For the losses that look only at the margin: how hard it is pushed up, and the room. */
static double margin_push(const struct options *options, double margin, double *push)
{
    if (options->loss == LOSS_HINGE) {
        *push = margin <= 1;
        return greater(1 - margin, 0);
    }
    /* Self-tuned steps would never recover from the full force of one bad mistake. */
    *push = exp(lesser(-margin, options_self_tuning(options) ? 1 : 60));
    return lesser(1 / *push, LOGISTIC_ROOM / 4);
}

static double margin_slopes(const struct options *options, uint32_t class, const double *scores,
                            uint32_t outputs, double *slopes)
{
    double push, room;
    if (outputs == 1) {
        double sign = class == 0 ? 1 : -1;
        room = margin_push(options, sign * scores[0], &push);
        slopes[0] = -sign * push;
        return room;
    }
    uint32_t rival = class == 0;
    for (uint32_t other = 0; other < outputs; other++) {
        rival = other != class && scores[other] > scores[rival] ? other : rival;
        slopes[other] = 0;
    }
    room = margin_push(options, scores[class] - scores[rival], &push);
    slopes[class] = -push;
    slopes[rival] = push;
    return room / 2;
}

void loss_softmax(const double *scores, uint32_t outputs, double sharpness, double *shares)
{
    if (outputs == 1) {
        shares[0] = 1 / (1 + exp(-sharpness * scores[0]));
        return;
    }
    double top = scores[0], sum = 0;
    for (uint32_t k = 1; k < outputs; k++)
        top = greater(top, scores[k]);
    for (uint32_t k = 0; k < outputs; k++)
        sum += shares[k] = exp(sharpness * (scores[k] - top));
    for (uint32_t k = 0; k < outputs; k++)
        shares[k] /= sum;
}

/* Whether the label leads by so much that its slopes would be lost in any self-tuned step. */
static bool is_certain(uint32_t class, const double *scores, uint32_t outputs)
{
    const double lead = 7;
    if (outputs == 1)
        return (class == 0 ? scores[0] : -scores[0]) > lead;
    uint32_t close = 0;
    for (uint32_t k = 0; k < outputs; k++)
        close += scores[k] > scores[class] - lead;
    return close == 1;
}

double loss_slopes(const struct options *options, const struct lesson *lesson, const double *scores,
                   uint32_t outputs, double *slopes)
{
    if (options->loss == LOSS_QUANTILE)
        return quantile_slopes(options, lesson, scores, slopes);
    if (options->task == TASK_REGRESS)
        return regression_slope(options, lesson, scores[0], slopes);
    switch (options->loss) {
    case LOSS_LOGISTIC:
        if (options_self_tuning(options) && is_certain(lesson->class, scores, outputs)) {
            memset(slopes, 0, outputs * sizeof *slopes);
            return LOGISTIC_ROOM;
        }
        loss_softmax(scores, outputs, 1, slopes);
        if (lesson->class < outputs)
            slopes[lesson->class] -= 1;
        return LOGISTIC_ROOM;
    case LOSS_SQUARED:
        for (uint32_t k = 0; k < outputs; k++)
            slopes[k] = scores[k] - (k == lesson->class ? 1 : -1);
        return 1;
    default:
        return margin_slopes(options, lesson->class, scores, outputs, slopes);
    }
}
