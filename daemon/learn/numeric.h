/* Unlike fmin and fmax, these are one instruction each. */
#pragma once

#include <math.h>
#include <stdint.h>

static inline double lesser(double a, double b)
{
    return a < b ? a : b;
}

static inline double greater(double a, double b)
{
    return a > b ? a : b;
}

/* NaN stays NaN. */
static inline double clamp(double value, double low, double high)
{
    return lesser(high, greater(low, value));
}

static inline double square(double value)
{
    return value * value;
}

/* For a small x. */
static inline double near_exp(double x)
{
    return (2 + x) / (2 - x);
}

static inline uint32_t round_up(uint32_t count, uint32_t unit)
{
    return (count + unit - 1) / unit * unit;
}
