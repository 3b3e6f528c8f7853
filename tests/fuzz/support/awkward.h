/* Numbers at the edges, for mutators. */
#pragma once

#include "daemon/learn/random.h"
#include "proto/text.h"

#include <float.h>
#include <math.h>

static inline double awkward_number(uint64_t *random)
{
    static const double numbers[] = {NAN,  INFINITY, DBL_MAX, 1e100, FLT_MAX, 0x1p64,  1e18, 1e6,
                                     1024, 3,        1,       0.5,   1e-30,   DBL_MIN, 0};
    double number = numbers[random_bits(random) % COUNT_OF(numbers)];
    return random_bits(random) % 4 == 0 ? -number : number;
}
