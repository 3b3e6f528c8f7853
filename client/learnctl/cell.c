#include "client/learnctl/cell.h"

#include <errno.h>
#include <stdlib.h>
#include <strings.h>
#include <unicase.h>

#define DIGITS "0123456789"

static bool is_made_of(struct text text, const char *characters)
{
    return strspn(text.bytes, characters) >= text.size;
}

static bool read_integer(struct text text, msgpack_object *value)
{
    char *end;
    errno = 0;
    *value = cell_of_integer(strtoll(text.bytes, &end, 10));
    return errno == 0 && end == text.bytes + text.size;
}

/* strtod follows the locale, which learnctl leaves at "C". */
static bool read_decimal(struct text text, msgpack_object *value)
{
    char *end;
    *value = (msgpack_object){MSGPACK_OBJECT_FLOAT64, {.f64 = strtod(text.bytes, &end)}};
    return end == text.bytes + text.size;
}

static size_t add_digits(const char **at, const char *end, uint64_t *digits)
{
    const char *first = *at;
    for (; *at < end && cell_is_digit(**at); ++*at)
        *digits = 10 * *digits + (uint64_t)(**at - '0');
    return (size_t)(*at - first);
}

/* Up to 15 digits and their power of ten are exact as doubles, so the quotient is strtod's. */
static bool read_short_number(struct text text, msgpack_object *value)
{
    static const double powers[] = {1,   1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                    1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
    const char *at = text.bytes, *end = at + text.size;
    bool negative = *at == '-';
    uint64_t digits = 0;
    at += negative;
    size_t whole = add_digits(&at, end, &digits);
    bool has_point = at < end && *at == '.';
    at += has_point;
    size_t places = add_digits(&at, end, &digits);
    if (at < end || whole == 0 || whole + places >= COUNT_OF(powers))
        return false;
    if (has_point) {
        value->type = MSGPACK_OBJECT_FLOAT64;
        value->via.f64 = (double)(int64_t)digits / powers[places] * (1 - 2 * negative);
    } else {
        value->via.i64 = negative ? -(int64_t)digits : (int64_t)digits;
        value->type = cell_of_integer(value->via.i64).type;
    }
    return true;
}

/* The alphabet keeps out what else strtod takes: hexadecimal, "inf", "nan". */
bool cell_read_number(struct text text, msgpack_object *value)
{
    return text.size > 0 && (read_short_number(text, value) ||
                             (is_made_of(text, DIGITS "+-") && read_integer(text, value)) ||
                             (is_made_of(text, DIGITS "+-.eE") && read_decimal(text, value)));
}

static bool is_missing(struct text text)
{
    static const struct text spellings[] = {
        TEXT(""),    TEXT("NA"),  TEXT("N/A"),  TEXT("n/a"),  TEXT("#N/A"),
        TEXT("NaN"), TEXT("nan"), TEXT("NULL"), TEXT("null"),
    };
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        if (text_equal(text, spellings[i]))
            return true;
    return false;
}

bool cell_is_word(struct text text, const char *word)
{
    return text.size == strlen(word) && strncasecmp(text.bytes, word, text.size) == 0;
}

msgpack_object cell_read(struct text text)
{
    msgpack_object number;
    if (cell_read_number(text, &number))
        return number;
    if (is_missing(text))
        return (msgpack_object){.type = MSGPACK_OBJECT_NIL};
    if (cell_is_word(text, "true") || cell_is_word(text, "false"))
        return (msgpack_object){MSGPACK_OBJECT_BOOLEAN, {.boolean = cell_is_word(text, "true")}};
    return cell_of_text(text);
}

bool cell_equal(const msgpack_object *a, const msgpack_object *b)
{
    double x, y;
    return value_number(a, &x) && value_number(b, &y) ? x == y : msgpack_object_equal(*a, *b);
}

bool cell_is_alike(struct text a, struct text b)
{
    int order;
    return u8_casecmp((const uint8_t *)a.bytes, a.size, (const uint8_t *)b.bytes, b.size, NULL,
                      UNINORM_NFD, &order) == 0 &&
           order == 0;
}

size_t cell_count_digits(struct text text)
{
    size_t count = 0;
    for (size_t i = 0; i < text.size; i++)
        count += cell_is_digit(text.bytes[i]);
    return count;
}

msgpack_object cell_read_id(struct text text)
{
    char printed[32];
    msgpack_object value = cell_read(text);
    if (value.type != MSGPACK_OBJECT_POSITIVE_INTEGER &&
        value.type != MSGPACK_OBJECT_NEGATIVE_INTEGER)
        return cell_of_text(text);
    msgpack_object_print_buffer(printed, sizeof printed, value);
    return text_is(text, printed) ? value : cell_of_text(text);
}
