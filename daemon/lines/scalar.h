/* The numbers and booleans of line protocol.
 *
 * Each function reads from `at`, and returns where it stopped, or NULL if there is no such value.
 * None checks a bound: a newline must follow somewhere. */
#pragma once

#include <msgpack.h>

/* 1.5, -2e3, 7i, 7u, t, false. */
const char *scalar_read(const char *at, msgpack_object *value);

/* With no suffix. */
const char *scalar_read_integer(const char *at, int64_t *integer);
