/* The time of a record, as devices write it in JSON. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

/* Reads RFC 3339, in UTC if it has no zone, or a count since 1970 whose unit follows from its size.
 * False unless it is one of those, and fits. */
bool timestamp_read(const json_t *value, int64_t *nanoseconds);
