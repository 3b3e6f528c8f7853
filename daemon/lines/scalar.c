#include "daemon/lines/scalar.h"

#include "proto/text.h"

#include <ctype.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>

enum { SAFE_DIGITS = 19 }; /* any run of so many fits 64 bits */

#define MOST_EXACT ((uint64_t)1 << 53)
#define WIDE_IS_EXACT (LDBL_MANT_DIG == 64 || LDBL_MANT_DIG == 113)

static bool is_digit(char byte)
{
    return byte >= '0' && byte <= '9';
}

static const char *after_sign(const char *at)
{
    return at + ((*at == '-') | (*at == '+'));
}

/* The sum wraps round if there are too many. */
static const char *add_digits(const char *at, uint64_t *sum)
{
    uint64_t total = *sum;
    for (; is_digit(*at); at++)
        total = 10 * total + (uint64_t)(*at - '0');
    *sum = total;
    return at;
}

static const char *read_count(const char *start, uint64_t *count)
{
    *count = 0;
    const char *end = add_digits(start, count);
    if (end - start <= SAFE_DIGITS)
        return end > start ? end : NULL;
    *count = 0;
    for (const char *at = start; at < end; at++)
        if (__builtin_mul_overflow(*count, 10, count) ||
            __builtin_add_overflow(*count, *at - '0', count))
            return NULL;
    return end;
}

const char *scalar_read_integer(const char *at, int64_t *integer)
{
    uint64_t count;
    const char *end = read_count(after_sign(at), &count);
    return __builtin_mul_overflow(count, *at == '-' ? -1 : 1, integer) ? NULL : end;
}

static const char *read_signed(const char *at, msgpack_object *value)
{
    const char *suffix = scalar_read_integer(at, &value->via.i64);
    value->type =
        value->via.i64 < 0 ? MSGPACK_OBJECT_NEGATIVE_INTEGER : MSGPACK_OBJECT_POSITIVE_INTEGER;
    return suffix ? suffix + 1 : NULL;
}

static const char *read_unsigned(const char *at, msgpack_object *value)
{
    const char *suffix = read_count(at, &value->via.u64);
    value->type = MSGPACK_OBJECT_POSITIVE_INTEGER;
    return suffix ? suffix + 1 : NULL;
}

static const char *read_any_float(const char *at, double *number)
{
    char *end;
    *number = strtod(at, &end);
    return isfinite(*number) ? end : NULL;
}

/* Of exact operands, a quotient is rounded rightly. Rounding a wider one again does no harm unless
 * it lies halfway between two doubles, and then this fails. */
static bool divide(uint64_t digits, double power, double *quotient)
{
    if (digits <= MOST_EXACT) {
        *quotient = (double)digits / power;
        return true;
    }
    long double wide = (long double)digits / power;
    *quotient = (double)wide;
    long double beyond = wide + (wide - *quotient);
    return WIDE_IS_EXACT && (beyond == wide || beyond != (double)beyond);
}

static const char *read_float(const char *start, const char *point, uint64_t digits, double *number)
{
    static const double tens[SAFE_DIGITS + 1] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,
                                                 1e7,  1e8,  1e9,  1e10, 1e11, 1e12, 1e13,
                                                 1e14, 1e15, 1e16, 1e17, 1e18, 1e19};
    const char *fraction = point + (*point == '.'), *end = add_digits(fraction, &digits);
    ptrdiff_t places = end - fraction, count = point - after_sign(start) + places;
    if (count == 0)
        return NULL;
    if (count > SAFE_DIGITS || *end == 'e' || *end == 'E' || !divide(digits, tens[places], number))
        return read_any_float(start, number);
    *number *= 1 - 2 * (*start == '-'); /* a branch here would be guessed wrong half the time */
    return end;
}

static const char *read_boolean(const char *at, msgpack_object *value)
{
    static const struct text spellings[] = {
        TEXT("t"), TEXT("T"), TEXT("true"),  TEXT("True"),  TEXT("TRUE"),
        TEXT("f"), TEXT("F"), TEXT("false"), TEXT("False"), TEXT("FALSE")};
    struct text word = {at, 0};
    while (isalpha((unsigned char)at[word.size]))
        word.size++;
    *value = (msgpack_object){MSGPACK_OBJECT_BOOLEAN, {.boolean = *at == 't' || *at == 'T'}};
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        if (text_equal(word, spellings[i]))
            return at + word.size;
    return NULL;
}

const char *scalar_read(const char *at, msgpack_object *value)
{
    uint64_t whole = 0;
    const char *next = add_digits(after_sign(at), &whole);
    if (*next == 'i')
        return read_signed(at, value);
    if (*next == 'u')
        return read_unsigned(at, value);
    if (next == at && *next != '.')
        return read_boolean(at, value);
    value->type = MSGPACK_OBJECT_FLOAT64;
    return read_float(at, next, whole, &value->via.f64);
}
