/* Online kernel SGD under a budget: f <- (1 - step * penalty) f - step * slope * K(x, .).
 *
 * Each sample with a slope becomes a centre (expansion.h). Without a given step, several heads
 * learn at different paces on the same centres, and are blended (blend.h). The learnt kernel also
 * learns its space (embedding.h) and a trend (trend.h), and leans on a line where a class is rare
 * (backbone.h). */
#pragma once

#include "daemon/learn/rules/backbone.h"
#include "daemon/learn/rules/blend.h"
#include "daemon/learn/rules/expansion.h"
#include "daemon/learn/rules/learner.h"
#include "daemon/learn/rules/trend.h"
#include "daemon/learn/rules/tuner.h"

enum head {
    HEAD_FLEETING, /* long steps, soon forgotten: it follows a stream that changes by the row */
    HEAD_BRISK,
    HEAD_STEADY,
    HEAD_AVERAGE, /* of the steady head over time: the best where nothing changes */
};

struct bias {
    float value, energy;
};

struct kernel_sgd {
    struct learner learner;
    bool learnt, tuned;
    struct dictionary dictionary;
    struct blend blend;
    struct grid biases;      /* one row of struct bias, by output */
    struct intercept wander; /* so that the centres need not chase a level that does */
    struct embedding embedding;
    struct trend trend;
    struct backbone backbone;

    /* The mean squared slope that the steps' energies stand for, and its recent value. */
    struct {
        double count, remembered, recent;
        double alert_until; /* a count */
    } power;
};

static inline struct expansion expansion_of(const struct kernel_sgd *sgd)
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

static inline struct trend_shape shape_of(const struct kernel_sgd *sgd)
{
    return (struct trend_shape){sgd->learner.features, sgd->embedding.dimensions,
                                sgd->learner.outputs};
}

static inline bool has_backbone(const struct kernel_sgd *sgd, uint32_t outputs)
{
    return sgd->learnt && sgd->tuned && sgd->learner.options->loss == LOSS_LOGISTIC && outputs <= 1;
}

static inline struct bias *biases_of(const struct kernel_sgd *sgd)
{
    return grid_row(&sgd->biases, 0);
}

/* kernel_sgd.c */
bool kernel_reserve(struct kernel_sgd *sgd, struct trend_shape shape, uint32_t centres);
void kernel_refresh(struct learner *learner, double keep);
void kernel_scale_heads(struct kernel_sgd *sgd, double factor, const struct simd *simd);

/* A feature has come to life, and may explain what was taken for noise. */
void kernel_expect_improvement(struct kernel_sgd *sgd);

/* kernel_update.c */
bool kernel_prepare(struct learner *learner, const struct row *row, uint32_t outputs,
                    uint64_t number, uint32_t updates);
bool kernel_update(struct learner *learner, const struct row *row, const struct lesson *lesson,
                   struct workspace *work, struct error *error);
