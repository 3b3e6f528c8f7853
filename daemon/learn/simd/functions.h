/* Elementary functions on vectors of floats. They are here, and not from a library, because they
 * must inline into the loops that use them. */
#pragma once

#include "daemon/learn/simd/vector.h"

enum { MANTISSA_BITS = 23, ONE_BITS = 127 << MANTISSA_BITS };

#define LN_2 0.69314718f

/* Splits 2^t into 2^whole, which `scale_by` applies, and a fraction within a half of zero. */
INLINE floats fraction_of(floats t, float_bits *whole)
{
    const float rounder = 0x1.8p23f; /* adding it leaves the nearest integer in the low bits */
    floats shifted = t + rounder;
    *whole = (float_bits)shifted - (float_bits)floats_of(rounder);
    return t - (shifted - rounder);
}

INLINE floats scale_by(floats x, float_bits whole)
{
    return (floats)((float_bits)x + whole * (1 << MANTISSA_BITS));
}

/* Relative error under 1e-6 for |x| < 16. The argument is kept where the result is finite and
 * normal. */
INLINE floats exp_floats(floats x)
{
    float_bits whole;
    floats r = fraction_of(clip_floats(x * (1 / LN_2), 125), &whole) * LN_2;
    floats series = 1.f / 120 + r * (1.f / 720);
    series = 1 + r * (1 + r * (1.f / 2 + r * (1.f / 6 + r * (1.f / 24 + r * series))));
    return scale_by(series, whole);
}

/* Within 1e-4, for |x| < 80. */
INLINE floats rough_exp_floats(floats x)
{
    float_bits whole;
    floats f = fraction_of(x * (1 / LN_2), &whole);
    return scale_by(0.99992807f + f * (0.69326099f + f * (0.24261112f + f * 0.05517167f)), whole);
}

/* For x >= 1, by 2 atanh((m - 1) / (m + 1)) on the mantissa m. */
INLINE floats log_floats(floats x)
{
    float_bits power = ((float_bits)(x * 1.41421356f) - ONE_BITS) >> MANTISSA_BITS;
    floats mantissa = (floats)((float_bits)x - (power << MANTISSA_BITS));
    floats s = (mantissa - 1) / (mantissa + 1), s2 = s * s;
    floats series = 2 + s2 * (2.f / 3 + s2 * (2.f / 5 + s2 * (2.f / 7)));
    return s * series + __builtin_convertvector(power, floats) * LN_2;
}

INLINE floats asinh_floats(floats x)
{
    floats size = log_floats(abs_floats(x) + sqrt_floats(x * x + 1));
    return choose_floats(x < 0, -size, size);
}

/* Within 0.2%, which is plenty for a step size, and the same on every processor. */
INLINE floats rough_rsqrt_floats(floats x)
{
    floats guess = (floats)(0x5f3759df - ((float_bits)x >> 1));
    return guess * (1.5f - 0.5f * x * guess * guess);
}

/* Within 1e-4, at a fraction of a square root's cost. */
INLINE floats rsqrt_floats(floats x)
{
#if defined(TARGET_avx512)
    return _mm512_rsqrt14_ps(x);
#else
    floats guess = rough_rsqrt_floats(x);
    return guess * (1.5f - 0.5f * x * guess * guess);
#endif
}
