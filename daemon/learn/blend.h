/* Mixes several heads, which learn the same thing at different paces, by how well each has done. */
#pragma once

#include "daemon/learn/loss.h"
#include "daemon/learn/workspace.h"

struct blend {
    double shares[MOST_HEADS], energies[MOST_HEADS];
};

void blend_start(struct blend *blend, uint32_t heads);

/* From work->head_scores to work->scores. */
void blend_mix(const struct blend *blend, uint32_t heads, uint32_t outputs, struct workspace *work);

/* Follows blend_mix. */
void blend_learn(struct blend *blend, uint32_t heads, uint32_t outputs,
                 const struct options *options, const struct lesson *lesson,
                 struct workspace *work);
