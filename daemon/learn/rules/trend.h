/* What the learnt kernel's heads have in common: a linear term over every feature, and a curve for
 * each dimension. These learn far faster than a kernel what needs no interactions.
 *
 * A young model also takes least-squares steps, which correlated features do not slow down. */
#pragma once

#include "daemon/learn/rules/embedding.h"
#include "daemon/learn/rules/loss.h"

struct trend {
    /* A row for each output, and one for its energies. */
    struct grid linear; /* by slot */
    struct grid curves; /* by dimension and knot */

    struct grid quick;   /* a row for each output, by dimension */
    struct grid inverse; /* of the dimensions' second moments, less the identity */
};

/* The sizes that a trend shares with its learner. */
struct trend_shape {
    uint32_t features, dimensions, outputs;
};

bool trend_reserve(struct trend *trend, struct trend_shape shape);

/* These two follow embedding_locate. Learning takes its slopes from work->slopes. */
float trend_score(const struct trend *trend, uint32_t output, uint32_t dimensions,
                  const struct row *row, const struct workspace *work);
void trend_learn(struct trend *trend, struct trend_shape shape, const struct row *row, float pace,
                 bool classify, const struct lesson *lesson, struct workspace *work);

/* See the learner's `refresh`. */
void trend_refresh(struct trend *trend, struct trend_shape shape, float keep);

void trend_rescale(struct trend *trend, struct trend_shape shape, float gain);
void trend_archive(struct trend *trend, struct trend_shape shape, struct archive *archive);
void trend_free(struct trend *trend);
