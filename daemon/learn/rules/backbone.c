#include "daemon/learn/rules/backbone.h"

#include "daemon/learn/panel.h"

#define BIAS_INPUT 8 /* so large that the bias is nearly free */
#define PRIOR 0.2    /* the variance of a weight before any evidence */
#define WANDER 2e-7  /* what that gains for each rare row, so that it can follow a drift */
#define BIAS_WANDER (8 * WANDER)
#define QUANTUM 0.02 /* rows with smaller slopes are sampled, and stand for that much */

static uint32_t terms_for(uint32_t dimensions)
{
    return dimensions < MOST_DIMENSIONS ? dimensions + 1 : MOST_DIMENSIONS;
}

static struct panel covariance_of(const struct backbone *backbone, uint32_t terms)
{
    return grid_panel(&backbone->covariance, terms, round_up(terms, CENTRE_BLOCK));
}

bool backbone_reserve(struct backbone *backbone, uint32_t dimensions)
{
    uint32_t terms = terms_for(dimensions);
    size_t row_bytes = round_up(terms, CENTRE_BLOCK) * sizeof(float);
    return grid_reserve(&backbone->weights, 1, row_bytes) &&
           grid_reserve(&backbone->covariance, terms, row_bytes);
}

/* Leaves its inputs in work->per_dimension[0]. */
static double own_score(const struct backbone *backbone, const struct options *options,
                        uint32_t terms, struct workspace *work)
{
    float *inputs = work->per_dimension[0];
    inputs[0] = options->bias ? (float)BIAS_INPUT : 0;
    memcpy(inputs + 1, work->plain, (round_up(terms, CENTRE_BLOCK) - 1) * sizeof(float));
    return work->simd->dot_float(&(struct row){.count = terms}, grid_floats(&backbone->weights, 0),
                                 inputs);
}

void backbone_score(const struct backbone *backbone, const struct options *options,
                    uint32_t dimensions, struct workspace *work)
{
    work->kernel_score = work->scores[0];
    if (backbone->state.trust > 0)
        work->scores[0] +=
            backbone->state.trust *
            (own_score(backbone, options, terms_for(dimensions), work) - work->kernel_score);
}

static double chance_at(double score)
{
    return 1 / (1 + exp(-score));
}

/* A Newton step on the loss of the last few hundred rare rows. */
static void learn_trust(struct backbone *backbone, double own, double kernels,
                        const struct lesson *lesson)
{
    double *trust = &backbone->state.trust, *curvature = &backbone->state.trust_curvature;
    if (*curvature == 0)
        *trust = 1;
    double gap = clamp(own - kernels, -8, 8),
           chance = chance_at(kernels + *trust * (own - kernels));
    double slope = chance - (lesson->class == 0);
    *curvature *= 1 - lesson->rarity / 300;
    *curvature += square(gap) * (chance * (1 - chance) + square(slope)) / 2 + 1e-9;
    *trust = clamp(*trust - slope * gap / (*curvature + 3), 0, 1);
}

/* A term that is new starts at the prior. Losing to the kernel is a sign that the truth has moved.
 */
static void loosen(const struct panel *covariance, double evidence, double trust)
{
    double doubt = 2e-3 * square(square(1 - trust));
    for (uint32_t i = 0; i < covariance->rows; i++) {
        float *variance = panel_cell(covariance, i, i);
        double gain = evidence * (i > 0 ? WANDER + doubt : BIAS_WANDER);
        *variance = (float)(*variance > 0 ? *variance + gain : PRIOR);
    }
}

/* The curvature is that of halfway along the step, which keeps a surprise from causing a leap. */
static void take_step(struct backbone *backbone, uint32_t terms, double score, double slope,
                      double weight, struct workspace *work)
{
    struct panel covariance = covariance_of(backbone, terms);
    float *inputs = work->per_dimension[0], *direction = work->per_dimension[1];
    loosen(&covariance, fabs(slope) * weight / 2, backbone->state.trust);
    work->simd->combine(&covariance, inputs, direction);
    double reach = work->simd->dot_float(&(struct row){.count = terms}, direction, inputs);
    if (!(reach >= 0)) { /* rounding has spoilt the covariance */
        grid_clear(&backbone->covariance);
        return;
    }
    double chance = chance_at(score - 0.5 * clamp(reach * weight * slope, -4, 4));
    double curvature = weight * chance * (1 - chance), damping = 1 / (1 + curvature * reach);
    work->simd->mix(terms, grid_floats(&backbone->weights, 0), 1, direction,
                    (float)(-weight * slope * damping));
    work->simd->mix(terms, direction, (float)sqrt(curvature * damping), direction, 0);
    memcpy(inputs, direction, covariance.columns * sizeof(float));
    work->simd->mix(terms, inputs, -1, inputs, 0);
    work->simd->add_outer(&covariance, direction, inputs);
}

void backbone_learn(struct backbone *backbone, const struct options *options, uint32_t dimensions,
                    const struct lesson *lesson, struct workspace *work)
{
    if (lesson->rarity >= RARE) {
        backbone->state.trust = backbone->state.trust_curvature = 0;
        return;
    }
    uint32_t terms = terms_for(dimensions);
    double score = own_score(backbone, options, terms, work);
    double slope = chance_at(score) - (lesson->class == 0), weight = lesson->weight;
    learn_trust(backbone, score, work->kernel_score, lesson);
    if (weight * fabs(slope) < QUANTUM) {
        backbone->state.unspent += weight * fabs(slope);
        if (!(backbone->state.unspent >= QUANTUM))
            return;
        backbone->state.unspent -= QUANTUM;
        weight = QUANTUM / fabs(slope);
    }
    take_step(backbone, terms, score, slope, weight, work);
}

void backbone_refresh(struct backbone *backbone, uint32_t dimensions, double keep)
{
    struct panel covariance = covariance_of(backbone, terms_for(dimensions));
    for (uint32_t i = 0; i < covariance.rows; i++) {
        float *variance = panel_cell(&covariance, i, i);
        *variance = (float)greater(*variance, lesser(*variance / keep, PRIOR));
    }
    backbone->state.trust_curvature *= keep;
}

void backbone_archive(struct backbone *backbone, uint32_t dimensions, struct archive *archive)
{
    uint32_t terms = terms_for(dimensions);
    if (!archive_allocated(archive, backbone_reserve(backbone, dimensions)))
        return;
    ARCHIVE(archive, backbone->state);
    grid_archive(&backbone->weights, 1, terms * sizeof(float), archive);
    grid_archive(&backbone->covariance, terms, terms * sizeof(float), archive);
}

void backbone_free(struct backbone *backbone)
{
    grid_free(&backbone->weights);
    grid_free(&backbone->covariance);
}
