#include "client/learnctl/read/notation.h"

#include "client/learnctl/read/cell.h"
#include "client/learnctl/read/numeral.h"
#include "proto/calendar.h"

static bool read_as(struct text text, enum notation notation, msgpack_object *value,
                    struct iso *iso)
{
    if (1U << notation & BY_NUMBER)
        return numeral_read(text, notation == NOTATION_POINT ? '.' : ',', value);
    if (!date_normalise(text, (enum date_style)notation, iso))
        return false;
    *value = (msgpack_object){MSGPACK_OBJECT_EXT,
                              {.ext = {EXTENSION_DATE, (uint32_t)iso->size, iso->bytes}}};
    return true;
}

unsigned notation_read(struct text text, unsigned notations, struct readings *readings)
{
    readings->found = 0;
    if (cell_count_digits(text) == 0)
        return 0;
    for (enum notation i = 0; i < NOTATION_COUNT; i++)
        if (notations & 1U << i && read_as(text, i, &readings->values[i], &readings->dates[i]))
            readings->found |= 1U << i;
    return readings->found;
}

const msgpack_object *notation_agreed(const struct readings *readings)
{
    const msgpack_object *agreed = NULL;
    for (enum notation i = 0; i < NOTATION_COUNT; i++) {
        if (!(readings->found & 1U << i))
            continue;
        if (agreed && !cell_equal(agreed, &readings->values[i]))
            return NULL;
        agreed = &readings->values[i];
    }
    return agreed;
}

void notation_ask(struct text column, struct text cell, unsigned found, struct error *error)
{
    const char *doubt = found & BY_NUMBER ? "its mark may be a decimal one or stand between "
                                            "thousands; give --decimal point or --decimal comma"
                        : found & BY_CLOCK
                            ? "it may be a date or a time; give --dates day-first or "
                              "--dates month-first, or write times with colons"
                            : "the day or the month may come first; give --dates "
                              "day-first or --dates month-first";
    error_set(error, ERROR_BAD_OPTION, "%s is %s, and %s", QUOTE(column), QUOTE(cell), doubt);
}

const char *notation_name(unsigned notations)
{
    static const char *const names[] = {
        [NOTATION_DAY_FIRST] = "day-first dates", [NOTATION_MONTH_FIRST] = "month-first dates",
        [NOTATION_CLOCK] = "times of day",        [NOTATION_POINT] = "decimal points",
        [NOTATION_COMMA] = "decimal commas",
    };
    return names[__builtin_ctz(notations)];
}
