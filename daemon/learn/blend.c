#include "daemon/learn/blend.h"

#include "daemon/learn/numeric.h"

void blend_start(struct blend *blend, uint32_t heads)
{
    for (uint32_t head = 0; head < heads; head++)
        blend->shares[head] = 1.0 / heads;
}

void blend_mix(const struct blend *blend, uint32_t heads, uint32_t outputs, struct workspace *work)
{
    for (uint32_t output = 0; output < outputs; output++) {
        work->scores[output] = 0;
        for (uint32_t head = 0; head < heads; head++)
            work->scores[output] += blend->shares[head] * work->head_scores[head][output];
    }
}

void blend_learn(struct blend *blend, uint32_t heads, uint32_t outputs,
                 const struct options *options, const struct lesson *lesson, struct workspace *work)
{
    double total = 0;
    loss_slopes(options, lesson, work->scores, outputs, work->slopes);
    for (uint32_t head = 0; head < heads; head++) {
        double slope = 0;
        for (uint32_t output = 0; output < outputs; output++)
            slope +=
                work->slopes[output] * (work->head_scores[head][output] - work->scores[output]);
        blend->energies[head] = 0.9995 * blend->energies[head] + square(slope);
        double move = 0.1 * slope / sqrt(blend->energies[head] + 1e-3);
        total += blend->shares[head] = greater(0, blend->shares[head] - move);
    }
    for (uint32_t head = 0; head < heads; head++)
        blend->shares[head] /= total;
}
