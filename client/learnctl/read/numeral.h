/* Numbers as people write them: 1.234,5 and 1 234.5, (12) and 12- for -12, $3 and 45%. */
#pragma once

#include "proto/value.h"

/* `mark` is the decimal one: a point or a comma. The other may stand between thousands. */
bool numeral_read(struct text text, char mark, msgpack_object *value);

/* Whether text is a number and then a unit, as 12.5 kW is. */
bool numeral_has_unit(struct text text);
