/* The small learnt maps that come before and beside the learnt kernel. */
#pragma once

#include "daemon/learn/simd/centres.h"
#include "daemon/learn/simd/rows.h"

static float dot_float(const struct row *row, const float *by_slot, const float *z)
{
    const struct row r = *row;
    floats sum = {0};
    EACH_VECTOR (i, r.count, FLOATS)
        sum += gather_floats(by_slot, r.slots, i) * FLOATS_AT(z + i);
    return sum_floats(sum);
}

INLINE floats adagrad_move(floats gradient, floats *energy, struct adagrad step)
{
    gradient = clip_floats(gradient * step.slope, 1e15f); /* its square must fit a float */
    *energy += gradient * gradient;
    return step.step * gradient * rough_rsqrt_floats(*energy + step.prior);
}

static void adagrad(const struct row *row, float *by_slot, float *energy_by_slot, const float *z,
                    struct adagrad step)
{
    const struct row r = *row;
    EACH_VECTOR (i, r.count, FLOATS) {
        floats energy = gather_floats(energy_by_slot, r.slots, i);
        floats move = adagrad_move(FLOATS_AT(z + i), &energy, step);
        scatter_floats(energy_by_slot, r.slots, i, energy);
        scatter_floats(by_slot, r.slots, i, gather_floats(by_slot, r.slots, i) - move);
    }
}

static float dot_folded(const struct row *row, const struct folded *folded, const double *z)
{
    const struct row r = *row;
    const struct folded f = *folded;
    floats sum = {0};
    EACH_VECTOR (i, r.count, FLOATS) {
        floats value = narrow_at(r.count, z, i, f.bound);
        sum += gather_floats(f.slopes, r.slots, i) * value +
               gather_floats(f.size_slopes, r.slots, i) * abs_floats(value);
    }
    return sum_floats(sum);
}

static void adagrad_folded(const struct row *row, const struct folded *folded, const double *z,
                           struct adagrad step)
{
    const struct row r = *row;
    const struct folded f = *folded;
    EACH_VECTOR (i, r.count, FLOATS) {
        floats value = narrow_at(r.count, z, i, f.bound),
               energy = gather_floats(f.energies, r.slots, i);
        floats move = adagrad_move(value, &energy, step);
        floats size_move = choose_floats(value < 0, -move, move);
        scatter_floats(f.energies, r.slots, i, energy);
        scatter_floats(f.slopes, r.slots, i, gather_floats(f.slopes, r.slots, i) - move);
        scatter_floats(f.size_slopes, r.slots, i,
                       gather_floats(f.size_slopes, r.slots, i) - size_move);
    }
}

/* For each position among the knots, its KNOTS hat functions, times its factor if there are any. */
static void expand(uint32_t count, const float *positions, const float *factors, float *hats)
{
    static const _Alignas(64) float knots[KNOTS] = {0, 1, 2,  3,  4,  5,  6,  7,
                                                    8, 9, 10, 11, 12, 13, 14, 15};
    for (size_t i = 0; i < count; i++) {
        EACH_VECTOR (k, KNOTS, FLOATS) {
            floats hat =
                max_floats(1 - abs_floats(positions[i] - FLOATS_AT(knots + k)), floats_of(0));
            FLOATS_AT(hats + i * KNOTS + k) = hat * (factors ? factors[i] : 1);
        }
    }
}

static void add_outer(const struct panel *panel, const float *by_row, const float *by_column)
{
    const struct panel p = *panel;
    for (size_t i = 0; i < p.rows; i++) {
        float factor = by_row[i];
        EACH_VECTOR (j, p.columns, FLOATS)
            *strip_at(&p, i, j) += factor * FLOATS_AT(by_column + j);
    }
}

/* AdaGrad on bounded logarithms; gives the factor by which each one's square root changed. */
static void step_logs(uint32_t count, const float *gradient, float *logs, float *energies,
                      struct adagrad step, float bound, float *root_ratios)
{
    EACH_VECTOR (i, count, FLOATS) {
        floats before = FLOATS_AT(logs + i);
        floats move = adagrad_move(FLOATS_AT(gradient + i), &FLOATS_AT(energies + i), step);
        FLOATS_AT(logs + i) = clip_floats(before - move, bound);
        FLOATS_AT(root_ratios + i) = exp_floats(0.5f * (FLOATS_AT(logs + i) - before));
    }
}
