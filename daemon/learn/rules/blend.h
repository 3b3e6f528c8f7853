/* Turns the opinions of several heads into one score.
 *
 * The heads get shares by how well each has done. A correction is then fitted by Newton's method:
 * it may overweight a head, sharpen or soften the score, and add the level that the residuals have
 * lately kept. Both are judged by the prediction that was served, so a late label does not reward
 * chasing the last one. */
#pragma once

#include "daemon/learn/rules/loss.h"
#include "daemon/learn/workspace.h"

enum { CORRECTION_TERMS = MOST_HEADS + 1 + LEVELS };

struct blend {
    const struct options *options;
    uint32_t heads;
    struct grid levels; /* one row: LEVELS floats for each output */
    struct {
        double shares[MOST_HEADS], share_energies[MOST_HEADS];
        double weights[CORRECTION_TERMS], gradient[CORRECTION_TERMS];
        double curvature[CORRECTION_TERMS][CORRECTION_TERMS];
        double error_power, plain_error, count; /* plain: the mean size of the uncorrected error */
    } state;
};

void blend_start(struct blend *blend, const struct options *options, uint32_t heads);
bool blend_reserve(struct blend *blend, uint32_t outputs);

/* From the heads in work->opinions to work->scores; it fills in the levels. */
void blend_score(const struct blend *blend, uint32_t outputs, struct workspace *work);

/* Follows blend_score. Leaves the slopes of the uncorrected blend in work->slopes. A
 * sample that every head got right is not `telling`, and judges nothing. */
void blend_learn(struct blend *blend, uint32_t outputs, const struct lesson *lesson, bool telling,
                 struct workspace *work);

void blend_archive(struct blend *blend, uint32_t outputs, struct archive *archive);
void blend_free(struct blend *blend);
