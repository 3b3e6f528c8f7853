/* Reads decimal numbers to the same bits as strtod, and the usual ones several times faster.
 *
 * Nothing here checks a bound: a byte that no number could go on with must follow. */
#pragma once

#include <float.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

enum { DECIMAL_SAFE_DIGITS = 19 }; /* any run of so many fits 64 bits */

static inline const char *decimal_after_sign(const char *at)
{
    return at + ((*at == '-') | (*at == '+'));
}

/* Returns where the digits end. The sum wraps round if there are too many. */
static inline const char *decimal_add_digits(const char *at, uint64_t *sum)
{
    uint64_t total = *sum;
    for (; *at >= '0' && *at <= '9'; at++)
        total = 10 * total + (uint64_t)(*at - '0');
    *sum = total;
    return at;
}

/* Of exact operands, a quotient is rounded rightly. Rounding a wider one again does no harm unless
 * it lies halfway between two doubles, and then this fails. */
static inline bool decimal_divide(uint64_t digits, double power, double *quotient)
{
    if (digits <= (uint64_t)1 << DBL_MANT_DIG) {
        *quotient = (double)digits / power;
        return true;
    }
    long double wide = (long double)digits / power;
    *quotient = (double)wide;
    long double beyond = wide + (wide - *quotient);
    return (LDBL_MANT_DIG == 64 || LDBL_MANT_DIG == 113) &&
           (beyond == wide || beyond != (double)beyond);
}

/* Reads on from `point`, where the digits of the whole part have ended with that sum. Returns where
 * the number ends, or NULL if it has no digit. The locale must be "C". */
static inline const char *decimal_read_rest(const char *start, const char *point, uint64_t sum,
                                            double *number)
{
    static const double tens[DECIMAL_SAFE_DIGITS + 1] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,
                                                         1e7,  1e8,  1e9,  1e10, 1e11, 1e12, 1e13,
                                                         1e14, 1e15, 1e16, 1e17, 1e18, 1e19};
    const char *fraction = point + (*point == '.'), *end = decimal_add_digits(fraction, &sum);
    ptrdiff_t places = end - fraction, count = point - decimal_after_sign(start) + places;
    if (count == 0)
        return NULL;
    if (count > DECIMAL_SAFE_DIGITS || *end == 'e' || *end == 'E' ||
        !decimal_divide(sum, tens[places], number)) {
        char *stop;
        *number = strtod(start, &stop);
        return stop;
    }
    *number *= 1 - 2 * (*start == '-'); /* a branch here would be guessed wrong half the time */
    return end;
}
