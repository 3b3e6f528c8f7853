/* What a piece of text means. That depends on the text alone, never on its neighbours, so a class
 * has the same type whichever row, file or run it comes in. */
#pragma once

#include "proto/value.h"

/* An integer, a decimal number, a boolean, nil for a usual spelling of "missing", or else the text
 * itself. The byte after `text` must be readable, and not one that a number could go on with. */
msgpack_object cell_read(struct text text);

/* An integer if it is written as one would print it, or else the text, so that 007 is not 7. */
msgpack_object cell_read_id(struct text text);

static inline msgpack_object cell_of_text(struct text text)
{
    return (msgpack_object){MSGPACK_OBJECT_STR, {.str = {(uint32_t)text.size, text.bytes}}};
}

/* Without the white space around it. */
struct text cell_trim(struct text text);

/* Numbers are compared by value, so -200 is -200.0. */
bool cell_equal(const msgpack_object *a, const msgpack_object *b);

/* Whether text is a number written another way, as 1,5 and 1,234.5 are. */
bool cell_is_local_number(struct text text);
