/* A test on one field of a record, such as rpm>100 or state=running. */
#pragma once

#include "proto/text.h"

#include <msgpack.h>

struct condition {
    struct text field, value;
    double number;     /* the value, or NaN if it is a word */
    unsigned outcomes; /* of comparing the field with the value, that pass */
};

/* A NUL must follow `text`. False if it is no condition. */
bool condition_read(struct text text, struct condition *condition);

/* A field that is NULL or missing passes no test. */
bool condition_holds(const struct condition *condition, const msgpack_object *field);
