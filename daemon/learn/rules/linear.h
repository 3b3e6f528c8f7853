/* The linear rules: SGD, Kaczmarz and linearized Bregman.
 *
 * All three move the weights against the loss's slope along some direction. They differ in how a
 * step is normalised, and Bregman in passing it through a threshold.
 *
 * To tune a step, each weight carries a trace: its derivative with respect to the step's logarithm.
 * That gives the loss's own derivative, which a tuner descends. The bias has a step of its own, so
 * it can follow a wandering level while the weights stay calm. */
#pragma once

#include "daemon/learn/rules/learner.h"
#include "daemon/learn/rules/tuner.h"

struct output {
    struct intercept bias;
    double slope_power; /* the recent mean of its square */
    struct tuner weights_tuner;
};

/* A number for each feature. There is one plane of how much each feature's pace has slowed, and
 * each output has its own of the others: see struct dual. */
enum plane { PLANE_SLOWED, PLANE_WEIGHTS, PLANE_TRACES, PLANE_SLACK, PLANE_NOISE, PLANE_KINDS };

struct linear {
    struct learner learner;
    struct grid planes; /* those that the options need, output after output */
    bool has[PLANE_KINDS];
    uint8_t first_rows[PLANE_KINDS], rows_per_output;
    struct grid outputs; /* one row of struct output */
    struct {
        double shrink; /* true weights are stored ones times this, so a penalty costs O(1) */
        double mean_norm, relaxation;
    } state;
};

static inline struct output *output_at(const struct linear *linear, uint32_t output)
{
    return (struct output *)grid_row(&linear->outputs, 0) + output;
}

/* NULL if the options do not need it. */
static inline double *plane_at(const struct linear *linear, enum plane plane, uint32_t output)
{
    uint32_t row = linear->first_rows[plane] + output * linear->rows_per_output;
    return plane == PLANE_WEIGHTS || linear->has[plane] ? grid_doubles(&linear->planes, row) : NULL;
}

/* linear.c */
void linear_scale_plane(struct linear *linear, enum plane plane, double factor);

/* linear_update.c */
bool linear_update(struct learner *learner, const struct row *row, const struct lesson *lesson,
                   struct workspace *work, struct error *error);
