/* Logistic regression by Newton's method, for two classes of which one is rare.
 *
 * A few hundred positives pin down a line and little more, and only if each counts as much as it
 * should: steps that suit thousands of them are mostly noise. So this keeps the covariance of its
 * weights, as a Kalman filter does. The kernel is then heeded as far as it has proved to know
 * better. */
#pragma once

#include "daemon/learn/rules/loss.h"
#include "daemon/learn/workspace.h"

struct backbone {
    /* A term for the bias, and then one for each of the kernel's dimensions. */
    struct grid weights, covariance;
    struct {
        double trust; /* its part in the score; zero while no class is rare */
        double trust_curvature;
        double unspent; /* the slopes of the rows passed over */
    } state;
};

bool backbone_reserve(struct backbone *backbone, uint32_t dimensions);

/* Follows the kernel's evaluation, and draws work->scores towards its own. */
void backbone_score(const struct backbone *backbone, const struct options *options,
                    uint32_t dimensions, struct workspace *work);

/* Follows backbone_score. */
void backbone_learn(struct backbone *backbone, const struct options *options, uint32_t dimensions,
                    const struct lesson *lesson, struct workspace *work);

/* See the learner's `refresh`. */
void backbone_refresh(struct backbone *backbone, uint32_t dimensions, double keep);

void backbone_archive(struct backbone *backbone, uint32_t dimensions, struct archive *archive);
void backbone_free(struct backbone *backbone);
