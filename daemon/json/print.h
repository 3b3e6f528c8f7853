/* JSON as text. Printing numbers through printf was most of the cost of a batch of predictions, so
 * the usual numbers and strings are written here, and only the rest by jansson. */
#pragma once

#include "proto/buffer.h"

#include <jansson.h>

void print_json(struct buffer *out, json_t *value);

/* In up to 15 digits if they read back as the same number, and else in 17, which always do. False,
 * with nothing written, for a number that wants an exponent. */
bool print_decimal(struct buffer *out, double number);
