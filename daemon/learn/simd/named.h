/* The parts of the named kernels. */
#pragma once

#include "daemon/learn/simd/centres.h"

/* exp(factor * value), or with `root`, exp(factor * sqrt(value)). */
static void add_exp(uint32_t count, const float *values, float factor, bool root, float *sums)
{
    EACH_VECTOR (j, count, FLOATS) {
        floats value = FLOATS_AT(values + j);
        if (root)
            value = sqrt_floats(value);
        FLOATS_AT(sums + j) += exp_floats(factor * value);
    }
}

static void add_power(uint32_t count, const float *values, float offset, uint32_t degree,
                      float *sums)
{
    EACH_VECTOR (j, count, FLOATS) {
        floats power = floats_of(1);
        for (uint32_t n = 0; n < degree; n++)
            power *= offset + FLOATS_AT(values + j);
        FLOATS_AT(sums + j) += power;
    }
}

/* Linear splines with a knot everywhere, growing away from zero on both sides. */
static void add_spline(const struct panel *centres, const float *point, float inverse_width,
                       float *sums)
{
    EACH_VECTOR (j, centres->columns, FLOATS) {
        floats product = floats_of(1);
        for (size_t i = 0; i < centres->rows; i++) {
            floats a = floats_of(point[i] * inverse_width);
            floats b = *strip_at(centres, i, j) * inverse_width;
            floats near = min_floats(abs_floats(a), abs_floats(b));
            floats far = max_floats(abs_floats(a), abs_floats(b));
            floats knots = near * near * (3 * far - near) * (1.f / 6);
            product *= 1 + a * b + choose_floats(a * b > 0, knots, floats_of(0));
        }
        FLOATS_AT(sums + j) += product;
    }
}

/* A one-dimensional Gaussian for each feature. */
static void add_additive(const struct panel *centres, const float *point, float inverse_width,
                         float *sums)
{
    EACH_VECTOR (j, centres->columns, FLOATS) {
        floats sum = {0};
        for (size_t i = 0; i < centres->rows; i++) {
            floats gap = (point[i] - *strip_at(centres, i, j)) * inverse_width;
            sum += exp_floats(-0.5f * gap * gap);
        }
        FLOATS_AT(sums + j) += sum;
    }
}
