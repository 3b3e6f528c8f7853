#include "daemon/lines/scalar.h"

#include "proto/decimal.h"
#include "proto/text.h"

#include <ctype.h>
#include <math.h>

static const char *read_count(const char *start, uint64_t *count)
{
    *count = 0;
    const char *end = decimal_add_digits(start, count);
    if (end - start <= DECIMAL_SAFE_DIGITS)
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
    const char *end = read_count(decimal_after_sign(at), &count);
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
    const char *next = decimal_add_digits(decimal_after_sign(at), &whole);
    if (*next == 'i')
        return read_signed(at, value);
    if (*next == 'u')
        return read_unsigned(at, value);
    if (next == at && *next != '.')
        return read_boolean(at, value);
    value->type = MSGPACK_OBJECT_FLOAT64;
    next = decimal_read_rest(at, next, whole, &value->via.f64);
    return next && isfinite(value->via.f64) ? next : NULL;
}
