#include "daemon/learn/records/condition.h"

#include "proto/value.h"

#include <math.h>
#include <stdlib.h>

enum { LESS = 1, EQUAL = 2, GREATER = 4, UNEQUAL = LESS | GREATER };

static const struct {
    const char *sign;
    unsigned outcomes;
} comparisons[] = {
    {"<=", LESS | EQUAL}, {">=", GREATER | EQUAL}, {"!=", UNEQUAL}, {"==", EQUAL},
    {"<", LESS},          {">", GREATER},          {"=", EQUAL},
};

static double number_in(struct text text)
{
    char *end;
    if (text_is(text, "true") || text_is(text, "false"))
        return text_is(text, "true");
    double number = strtod(text.bytes, &end);
    return end == text.bytes + text.size ? number : NAN;
}

bool condition_read(struct text text, struct condition *condition)
{
    size_t at = strcspn(text.bytes, "<>=!");
    struct text rest = {text.bytes + at, text.size - at};
    *condition = (struct condition){.field = text_trim((struct text){text.bytes, at})};
    for (size_t i = 0; i < COUNT_OF(comparisons) && !condition->outcomes; i++)
        if (text_take(&rest, comparisons[i].sign))
            condition->outcomes = comparisons[i].outcomes;
    condition->value = text_trim(rest);
    condition->number = number_in(condition->value);
    bool needs_order = condition->outcomes != EQUAL && condition->outcomes != UNEQUAL;
    return condition->field.size > 0 && condition->outcomes && condition->value.size > 0 &&
           !strpbrk(condition->value.bytes, "<>=") && !(needs_order && isnan(condition->number));
}

bool condition_holds(const struct condition *condition, const msgpack_object *field)
{
    double number = NAN;
    if (!field)
        return false;
    if (field->type == MSGPACK_OBJECT_STR && text_equal(value_text(field), condition->value))
        return condition->outcomes & EQUAL;
    if (field->type == MSGPACK_OBJECT_STR)
        return condition->outcomes == UNEQUAL;
    if (field->type == MSGPACK_OBJECT_BOOLEAN)
        number = field->via.boolean;
    else if (!value_number(field, &number) || isnan(number))
        return false;
    if (number == condition->number)
        return condition->outcomes & EQUAL;
    return condition->outcomes & (number < condition->number ? LESS : GREATER);
}
