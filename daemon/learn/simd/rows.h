/* From a row's raw values to the standardised ones that rules learn from. */
#pragma once

#include "daemon/learn/simd/functions.h"

/* Returns false if a value is infinite. Pads `values` with NaN. */
static bool widen(const char *packed, uint32_t count, double *values)
{
    double_bits infinite = {0};
    size_t whole = count - count % DOUBLES;
    EACH_VECTOR (i, whole, DOUBLES) {
        half_floats given;
        memcpy(&given, packed + i * sizeof(float), sizeof given);
        doubles wide = DOUBLES_AT(values + i) = widen_floats(given);
        infinite |= wide * wide == INFINITY;
    }
    if (whole < count) {
        half_floats given;
        for (size_t lane = 0; lane < DOUBLES; lane++) {
            float value = NAN;
            if (whole + lane < count)
                memcpy(&value, packed + (whole + lane) * sizeof value, sizeof value);
            given[lane] = value;
        }
        doubles wide = DOUBLES_AT(values + whole) = widen_floats(given);
        infinite |= wide * wide == INFINITY;
    }
    return !any(infinite);
}

INLINE double_bits is_number(doubles x)
{
    return x >= -INFINITY;
}

static void zero_missing(const struct row *row, double *z)
{
    const struct row r = *row;
    EACH_VECTOR (i, r.count, DOUBLES)
        DOUBLES_AT(z + i) =
            where(is_number(LOOSE_DOUBLES_AT(r.values + i)), LOOSE_DOUBLES_AT(r.values + i));
}

static void standardise(const struct row *row, const struct scaling *scaling, double *z)
{
    const struct row r = *row;
    const double *centre = scaling->centre, *inverse = scaling->inverse, *reach = scaling->reach;
    EACH_VECTOR (i, r.count, DOUBLES) {
        doubles x = LOOSE_DOUBLES_AT(r.values + i);
        doubles scaled =
            (x - gather_doubles(centre, r.slots, i)) * gather_doubles(inverse, r.slots, i);
        DOUBLES_AT(z + i) =
            where(is_number(x), clip_doubles(scaled, gather_doubles(reach, r.slots, i)));
    }
}

/* Adds the row to each feature's block. True if a block is full or a value was out of bounds. */
static bool observe(const struct row *row, const struct scaling *scaling)
{
    const struct row r = *row;
    const struct scaling s = *scaling;
    double_bits due = {0};
    EACH_VECTOR (i, r.count, DOUBLES) {
        doubles x = LOOSE_DOUBLES_AT(r.values + i);
        double_bits present = is_number(x) & (x != s.absent);
        doubles deviation = where(present, x - gather_doubles(s.mean, r.slots, i));
        doubles bounded = clip_doubles(deviation, gather_doubles(s.bound, r.slots, i));
        accumulate(s.sum, r.slots, i, bounded);
        accumulate(s.squares, r.slots, i, bounded * bounded);
        doubles left = accumulate(s.left, r.slots, i, where(present, doubles_of(-1)));
        due |= (present & (left <= 0)) | (bounded != deviation);
    }
    return any(due);
}

/* The floats for position `i` on, zero past the row's padding. */
INLINE floats narrow_at(uint32_t count, const double *z, size_t i, float bound)
{
    doubles second = i + DOUBLES < count ? DOUBLES_AT(z + i + DOUBLES) : doubles_of(0);
    return clip_floats(narrow_doubles(DOUBLES_AT(z + i), second), bound);
}

/* Tames heavy tails: linear near zero and logarithmic far out. */
static void squash(uint32_t count, const double *z, float *squashed)
{
    const float knee = 0.65f;
    EACH_VECTOR (i, count, FLOATS)
        FLOATS_AT(squashed + i) = asinh_floats(narrow_at(count, z, i, 1e18f) * knee) * (1 / knee);
}

static void narrow(uint32_t count, const double *z, float bound, float *bounded)
{
    EACH_VECTOR (i, count, FLOATS)
        FLOATS_AT(bounded + i) = narrow_at(count, z, i, bound);
}
