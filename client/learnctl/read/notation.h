/* The ways to read a cell that could mean two things, as 1,234 and 01/02/2024 could. A column has a
 * set of them, which its other cells narrow. What is then still in doubt is never guessed. */
#pragma once

#include "client/learnctl/read/date.h"
#include "proto/errors.h"
#include "proto/value.h"

enum notation {
    NOTATION_DAY_FIRST = DATE_DAY_FIRST,
    NOTATION_MONTH_FIRST = DATE_MONTH_FIRST,
    NOTATION_CLOCK = DATE_CLOCK,
    NOTATION_POINT,
    NOTATION_COMMA,
    NOTATION_COUNT,
};

/* Sets of them. */
enum {
    BY_DAY = 1 << NOTATION_DAY_FIRST,
    BY_MONTH = 1 << NOTATION_MONTH_FIRST,
    BY_CLOCK = 1 << NOTATION_CLOCK,
    BY_POINT = 1 << NOTATION_POINT,
    BY_COMMA = 1 << NOTATION_COMMA,
    BY_ORDER = BY_DAY | BY_MONTH,
    BY_DATE = BY_ORDER | BY_CLOCK,
    BY_NUMBER = BY_POINT | BY_COMMA,
    BY_ANY = BY_DATE | BY_NUMBER,
};

/* A date's value points into `dates`. */
struct readings {
    unsigned found; /* the notations in which the text means something */
    msgpack_object values[NOTATION_COUNT];
    struct iso dates[NOTATION_COUNT];
};

/* Returns `readings->found`, out of the `notations` given. */
unsigned notation_read(struct text text, unsigned notations, struct readings *readings);

/* The value on which all that were found agree, or NULL. */
const msgpack_object *notation_agreed(const struct readings *readings);

/* Keeps, of the `family`, only those that are `chosen`, unless that would leave none. */
static inline unsigned notation_narrow(unsigned notations, unsigned family, unsigned chosen)
{
    return notations & family & chosen ? notations & (~family | chosen) : notations;
}

/* For a cell that the notations `found` read in different ways. */
void notation_ask(struct text column, struct text cell, unsigned found, struct error *error);

/* Of the first in the set: "decimal commas". */
const char *notation_name(unsigned notations);

static inline struct text notation_date(const msgpack_object *value)
{
    return (struct text){value->via.ext.ptr, value->via.ext.size};
}
