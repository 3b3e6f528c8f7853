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

struct linear {
    struct learner learner;
    struct grid weights, traces, slack, noise; /* a row for each output; see struct dual */
    struct grid slowed;                        /* one row: by how much each feature's pace has */
    struct grid outputs;                       /* one row of struct output */
    struct {
        double shrink; /* true weights are stored ones times this, so a penalty costs O(1) */
        double mean_norm, relaxation;
    } state;
};

static inline struct output *output_at(const struct linear *linear, uint32_t output)
{
    return (struct output *)grid_row(&linear->outputs, 0) + output;
}

static inline bool is_preconditioned(const struct options *options)
{
    return options_self_tuning(options) && options->rule != RULE_KACZMARZ;
}

/* linear.c */
void linear_scale_plane(struct linear *linear, struct grid *plane, double factor);

/* linear_update.c */
bool linear_update(struct learner *learner, const struct row *row, const struct lesson *lesson,
                   struct workspace *work, struct error *error);
