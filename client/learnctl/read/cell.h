/* What a piece of text means by itself, whichever row, file or run it comes in. What depends on its
 * neighbours is left to its column. */
#pragma once

#include "proto/value.h"

/* An integer, a decimal number, a boolean, nil for a usual spelling of "missing", or else the text
 * itself. The byte after `text` must be readable, and not one that a number could go on with. */
msgpack_object cell_read(struct text text);

/* The same, for numbers alone. */
bool cell_read_number(struct text text, msgpack_object *value);

/* An integer if it is written as one would print it, or else the text, so that 007 is not 7. */
msgpack_object cell_read_id(struct text text);

static inline bool cell_is_digit(char byte)
{
    return byte >= '0' && byte <= '9';
}

/* Steps past the digits that the text starts with, and returns them. */
static inline struct text cell_take_digits(struct text *text)
{
    struct text digits = {text->bytes, 0};
    while (digits.size < text->size && cell_is_digit(text->bytes[digits.size]))
        digits.size++;
    *text = (struct text){text->bytes + digits.size, text->size - digits.size};
    return digits;
}

/* Numbers are compared by value, so -200 is -200.0. */
bool cell_equal(const msgpack_object *a, const msgpack_object *b);

/* Equal but for letter case: to an ASCII word, and to a name in any script. */
bool cell_is_word(struct text text, const char *word);
bool cell_is_alike(struct text a, struct text b);

size_t cell_count_digits(struct text text);
