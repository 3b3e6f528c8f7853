/* Passes over a dictionary's centres. Each keeps several vectors of centres in registers while it
 * runs through the rows of a panel. */
#pragma once

#include "daemon/learn/simd/functions.h"
#include "proto/limits.h"

enum { UNROLL = 4, STRIP = UNROLL * FLOATS };
_Static_assert(CENTRE_BLOCK % STRIP == 0, "a strip stays within the padding");

#define EACH_PART(part) _Pragma("GCC unroll 4") for (size_t part = 0; part < UNROLL; part++)

INLINE floats *strip_at(const struct panel *panel, size_t row, size_t column)
{
    return (floats *)(panel->cells + row * panel->stride + column);
}

static void distances(const struct panel *centres, const float *point, float *squared)
{
    const struct panel c = *centres;
    EACH_VECTOR (j, c.columns, STRIP) {
        floats sums[UNROLL] = {0};
        for (size_t i = 0; i < c.rows; i++) {
            EACH_PART(part)
            {
                floats gap = point[i] - strip_at(&c, i, j)[part];
                sums[part] += gap * gap;
            }
        }
        EACH_PART(part)
        FLOATS_AT(squared + j + part * FLOATS) = sums[part];
    }
}

static void coarse_distances(const struct coarse_panel *centres, const float *point, float *squared)
{
    const struct coarse_panel c = *centres;
    const float per_unit = 1 / c.unit;
    EACH_VECTOR (j, c.columns, STRIP) {
        floats sums[UNROLL] = {0};
        for (size_t i = 0; i < c.rows; i++) {
            EACH_PART(part)
            {
                floats gap =
                    point[i] * per_unit - widen_bytes(c.cells + i * c.stride + j + part * FLOATS);
                sums[part] += gap * gap;
            }
        }
        EACH_PART(part)
        FLOATS_AT(squared + j + part * FLOATS) = sums[part] * (c.unit * c.unit);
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
        EACH_PART(part)
        FLOATS_AT(out + j + part * FLOATS) = sums[part];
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

/* cells = keep * cells + take * others. What fades to nearly nothing becomes zero, not denormal. */
static void mix(uint32_t count, float *cells, float keep, const float *others, float take)
{
    EACH_VECTOR (j, count, FLOATS) {
        floats mixed = keep * FLOATS_AT(cells + j) + take * FLOATS_AT(others + j);
        FLOATS_AT(cells + j) = choose_floats(abs_floats(mixed) > 1e-18f, mixed, floats_of(0));
    }
}

/* The position of the least value, to nine bits. The values are not negative, so their bits sort as
 * they do, and the lowest bits can carry the position. */
static uint32_t smallest(uint32_t count, const float *values)
{
    _Static_assert(LIMIT_BUDGET <= 1 << 14, "a position fits");
    const int32_t position_mask = (1 << 14) - 1, largest_finite = 0x7f7fffff;
    floats lows[UNROLL];
    float_bits positions;
    for (int lane = 0; lane < FLOATS; lane++)
        positions[lane] = lane;
    EACH_PART(part)
    lows[part] = (floats)(largest_finite + (float_bits){0});
    EACH_VECTOR (j, count, STRIP) {
        EACH_PART(part)
        {
            floats value =
                min_floats(FLOATS_AT(values + j + part * FLOATS) + 1e-30f, floats_of(1e38f));
            lows[part] =
                min_floats(lows[part], (floats)(((float_bits)value & ~position_mask) | positions));
            positions += FLOATS;
        }
    }
    floats low = floats_of(
        least_float(min_floats(min_floats(lows[0], lows[1]), min_floats(lows[2], lows[3]))));
    return (uint32_t)(((float_bits)low)[0] & position_mask);
}

/* A squared distance is kept from zero, where the kernel has a corner, and from where later
 * products would be denormal. */
INLINE floats bounded_square(const float *squared)
{
    return min_floats(FLOATS_AT(squared) + 1e-12f, floats_of(400));
}

/* From squared distances r^2, exp(-r). */
static void learnt_kernel(uint32_t count, const float *squared, float *values)
{
    EACH_VECTOR (j, count, FLOATS) {
        floats r2 = bounded_square(squared + j);
        FLOATS_AT(values + j) = rough_exp_floats(-r2 * rsqrt_floats(r2));
    }
}

/* Multiplies each pull by the learnt kernel's -dK/d(r^2), softened at r = 0. */
static void learnt_slopes(uint32_t count, const float *squared, const float *values, float *pulls)
{
    EACH_VECTOR (j, count, FLOATS)
        FLOATS_AT(pulls + j) *=
            0.5f * FLOATS_AT(values + j) * rsqrt_floats(bounded_square(squared + j) + 1e-3f);
}

/* For each dimension, the sums over centres of pull * gap and pull * gap^2, where the gap is from
 * the centre to the point. */
static void pull(const struct panel *centres, const float *point, const float *pulls, float *firsts,
                 float *seconds)
{
    const struct panel c = *centres;
    for (size_t i = 0; i < c.rows; i++) {
        floats first[UNROLL] = {0}, second[UNROLL] = {0};
        EACH_VECTOR (j, c.columns, STRIP) {
            EACH_PART(part)
            {
                floats gap = point[i] - strip_at(&c, i, j)[part];
                floats pulled = FLOATS_AT(pulls + j + part * FLOATS) * gap;
                first[part] += pulled;
                second[part] += pulled * gap;
            }
        }
        firsts[i] = sum_floats((first[0] + first[1]) + (first[2] + first[3]));
        seconds[i] = sum_floats((second[0] + second[1]) + (second[2] + second[3]));
    }
}

/* Keeps each centre's nearest neighbour roughly up to date, without a search: those who lost theirs
 * turn to its heir, and all who are closer to the newcomer turn to that. */
static void befriend(uint32_t count, const float *similarity, struct newcomer newcomer,
                     float *neighbours, float *closeness)
{
    EACH_VECTOR (j, count, FLOATS) {
        floats neighbour = FLOATS_AT(neighbours + j), close = FLOATS_AT(closeness + j);
        float_bits bereft = neighbour == newcomer.place;
        neighbour = choose_floats(bereft, floats_of(newcomer.heir), neighbour);
        close = choose_floats(bereft, close * newcomer.overlap, close);
        float_bits closer = FLOATS_AT(similarity + j) > close;
        FLOATS_AT(neighbours + j) = choose_floats(closer, floats_of(newcomer.place), neighbour);
        FLOATS_AT(closeness + j) = max_floats(close, FLOATS_AT(similarity + j));
    }
}
