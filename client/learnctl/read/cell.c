#include "client/learnctl/read/cell.h"

#include "proto/decimal.h"

#include <errno.h>
#include <stdlib.h>
#include <strings.h>
#include <unicase.h>

static bool read_integer(struct text text, msgpack_object *value)
{
    char *end;
    errno = 0;
    *value = value_of_integer(strtoll(text.bytes, &end, 10));
    return errno == 0 && end == text.bytes + text.size;
}

bool cell_read_number(struct text text, msgpack_object *value)
{
    if (text.size == 0)
        return false;
    uint64_t whole = 0;
    const char *digits = decimal_after_sign(text.bytes), *end = text.bytes + text.size;
    const char *point = decimal_add_digits(digits, &whole);
    if (point == end && point > digits && point - digits < DECIMAL_SAFE_DIGITS) {
        *value = value_of_integer(*text.bytes == '-' ? -(int64_t)whole : (int64_t)whole);
        return true;
    }
    if (point == end && read_integer(text, value))
        return true;
    value->type = MSGPACK_OBJECT_FLOAT64;
    return decimal_read_rest(text.bytes, point, whole, &value->via.f64) == end;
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
    return value_of_text(text);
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
        return value_of_text(text);
    msgpack_object_print_buffer(printed, sizeof printed, value);
    return text_is(text, printed) ? value : value_of_text(text);
}
