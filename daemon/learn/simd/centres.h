/* Passes over a dictionary's centres. Each keeps several vectors of centres in registers while it
 * runs through the rows of a panel. */
#pragma once

#include "daemon/learn/simd/functions.h"

enum { UNROLL = 4, STRIP = UNROLL * FLOATS };
_Static_assert(CENTRE_BLOCK % STRIP == 0, "a strip stays within the padding");

#define EACH_PART(part) _Pragma("GCC unroll 4") for (size_t part = 0; part < UNROLL; part++)

INLINE floats *strip_at(const struct panel *panel, size_t row, size_t column)
{
    return (floats *)(panel->cells + row * panel->stride + column);
}

/* sum over i of (roots[i] * (point[i] - centre[i]))^2; NULL roots are all 1. */
static void distances(const struct panel *centres, const float *point, const float *roots,
                      float *squared)
{
    const struct panel c = *centres;
    EACH_VECTOR (j, c.columns, STRIP) {
        floats sums[UNROLL] = {0};
        for (size_t i = 0; i < c.rows; i++) {
            float root = roots ? roots[i] : 1, at = root * point[i];
            EACH_PART(part)
            {
                floats gap = at - root * strip_at(&c, i, j)[part];
                sums[part] += gap * gap;
            }
        }
        memcpy(squared + j, sums, sizeof sums);
    }
}

INLINE void combine_rows(const struct panel *panel, const float *factors, bool squares, float *out)
{
    const struct panel p = *panel;
    EACH_VECTOR (j, p.columns, STRIP) {
        floats sums[UNROLL] = {0};
        for (size_t i = 0; i < p.rows; i++) {
            if (factors[i] == 0)
                continue;
            EACH_PART(part)
            {
                floats cell = strip_at(&p, i, j)[part];
                if (squares)
                    cell *= cell;
                sums[part] += factors[i] * cell;
            }
        }
        memcpy(out + j, sums, sizeof sums);
    }
}

/* The panel's rows, added up with these factors. */
static void combine(const struct panel *panel, const float *factors, float *sums)
{
    combine_rows(panel, factors, false, sums);
}

static void combine_squares(const struct panel *panel, const float *factors, float *sums)
{
    combine_rows(panel, factors, true, sums);
}

/* Each row's dot product with `onto`. */
static void project(const struct panel *panel, const float *onto, float *products)
{
    const struct panel p = *panel;
    for (size_t i = 0; i < p.rows; i++) {
        floats sums[UNROLL] = {0};
        EACH_VECTOR (j, p.columns, STRIP)
            EACH_PART(part)
        sums[part] += strip_at(&p, i, j)[part] * FLOATS_AT(onto + j + part * FLOATS);
        products[i] = sum_floats((sums[0] + sums[1]) + (sums[2] + sums[3]));
    }
}

/* The position of the least value; among equals, of the first. */
static uint32_t smallest(uint32_t count, const float *values)
{
    floats lows = FLOATS_AT(values);
    float_bits starts = {0};
    EACH_VECTOR (j, count, FLOATS) {
        float_bits lower = FLOATS_AT(values + j) < lows;
        starts = (lower & (int32_t)j) | (~lower & starts);
        lows = min_floats(lows, FLOATS_AT(values + j));
    }
    /* The values are not negative, so their bits sort as they do. */
    uint64_t best = UINT64_MAX;
    for (uint32_t lane = 0; lane < FLOATS; lane++) {
        uint64_t key = (uint64_t)((float_bits)lows)[lane] << 32 | ((uint32_t)starts[lane] + lane);
        best = key < best ? key : best;
    }
    return (uint32_t)best;
}

/* Turns squared distances r^2 into exp(-r), and gives -dK/d(r^2), softened at r = 0. */
static void learnt_kernel(uint32_t count, float *values, float *slopes)
{
    const float farthest = 20; /* keeps later products clear of denormals */
    EACH_VECTOR (j, count, FLOATS) {
        floats r = min_floats(sqrt_floats(FLOATS_AT(values + j)), floats_of(farthest));
        floats kernel = exp_floats(-r);
        FLOATS_AT(values + j) = kernel;
        FLOATS_AT(slopes + j) = 0.5f * kernel / (r + 0.02f);
    }
}

/* `pulls` is dloss/dK for each centre. Moves the centres a little down that gradient, and gives
 * -dloss/dm for each dimension's weight m in the metric. Uses up `pulls` and `slopes`. */
static void move_centres(const struct panel *centres, const float *point, float *pulls,
                         float *slopes, float *energies, float *gradient)
{
    const struct panel c = *centres;
    float *moves = slopes;
    EACH_VECTOR (j, c.columns, FLOATS) {
        floats pull = FLOATS_AT(pulls + j) * FLOATS_AT(slopes + j);
        floats energy = 0.999f * FLOATS_AT(energies + j) + pull * pull;
        FLOATS_AT(pulls + j) = pull;
        FLOATS_AT(energies + j) = energy;
        FLOATS_AT(moves + j) = 0.02f * pull * rough_rsqrt_floats(energy + 1e-6f);
    }
    for (size_t i = 0; i < c.rows; i++) {
        floats sums[UNROLL] = {0}, at = floats_of(point[i]);
        EACH_VECTOR (j, c.columns, STRIP) {
            EACH_PART(part)
            {
                floats *centre = strip_at(&c, i, j) + part, gap = at - *centre;
                sums[part] += FLOATS_AT(pulls + j + part * FLOATS) * gap * gap;
                *centre -= FLOATS_AT(moves + j + part * FLOATS) * gap;
            }
        }
        gradient[i] = sum_floats((sums[0] + sums[1]) + (sums[2] + sums[3]));
    }
}

/* AdaGrad on each log m, where m = base * exp(log); `roots` are the square roots of m. */
static void step_metric(uint32_t count, const float *gradient, float *logs, float *energies,
                        float base, float *roots)
{
    EACH_VECTOR (i, count, FLOATS) {
        floats rise = FLOATS_AT(gradient + i) * FLOATS_AT(roots + i) * FLOATS_AT(roots + i);
        FLOATS_AT(energies + i) += rise * rise;
        floats move = 0.6f * rise * rough_rsqrt_floats(FLOATS_AT(energies + i) + 0.01f);
        FLOATS_AT(logs + i) = clip_floats(FLOATS_AT(logs + i) + move, 6);
        FLOATS_AT(roots + i) = sqrtf(base) * exp_floats(0.5f * FLOATS_AT(logs + i));
    }
}
