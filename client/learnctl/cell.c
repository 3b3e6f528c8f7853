#include "client/learnctl/cell.h"

#include <errno.h>
#include <stdlib.h>
#include <strings.h>

#define DIGITS "0123456789"

static bool is_made_of(struct text text, const char *characters)
{
    return strspn(text.bytes, characters) >= text.size;
}

static bool read_integer(struct text text, msgpack_object *value)
{
    char *end;
    errno = 0;
    value->via.i64 = strtoll(text.bytes, &end, 10);
    value->type =
        value->via.i64 < 0 ? MSGPACK_OBJECT_NEGATIVE_INTEGER : MSGPACK_OBJECT_POSITIVE_INTEGER;
    return errno == 0 && end == text.bytes + text.size;
}

/* strtod follows the locale, which learnctl leaves at "C". */
static bool read_decimal(struct text text, msgpack_object *value)
{
    char *end;
    *value = (msgpack_object){MSGPACK_OBJECT_FLOAT64, {.f64 = strtod(text.bytes, &end)}};
    return end == text.bytes + text.size;
}

/* The alphabet keeps out what else strtod takes: hexadecimal, "inf", "nan". */
static bool read_number(struct text text, msgpack_object *value)
{
    return text.size > 0 && ((is_made_of(text, DIGITS "+-") && read_integer(text, value)) ||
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

static bool is_word(struct text text, const char *word)
{
    return text.size == strlen(word) && strncasecmp(text.bytes, word, text.size) == 0;
}

msgpack_object cell_read(struct text text)
{
    msgpack_object number;
    if (read_number(text, &number))
        return number;
    if (is_missing(text))
        return (msgpack_object){.type = MSGPACK_OBJECT_NIL};
    if (is_word(text, "true") || is_word(text, "false"))
        return (msgpack_object){MSGPACK_OBJECT_BOOLEAN, {.boolean = is_word(text, "true")}};
    return cell_of_text(text);
}

static bool is_padding(char byte)
{
    return byte == ' ' || byte == '\t' || byte == '\r' || byte == '\n';
}

struct text cell_trim(struct text text)
{
    while (text.size > 0 && is_padding(text.bytes[0]))
        text = (struct text){text.bytes + 1, text.size - 1};
    while (text.size > 0 && is_padding(text.bytes[text.size - 1]))
        text.size--;
    return text;
}

bool cell_equal(const msgpack_object *a, const msgpack_object *b)
{
    double x, y;
    return value_number(a, &x) && value_number(b, &y) ? x == y : msgpack_object_equal(*a, *b);
}

bool cell_is_local_number(struct text text)
{
    return memchr(text.bytes, ',', text.size) && is_made_of(text, DIGITS "+-.,eE") &&
           strchr(DIGITS, text.bytes[text.size - 1]);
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
